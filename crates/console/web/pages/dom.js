// Builds elements. Strings only ever become text nodes, so no name or data can turn into markup.

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * An element with the given properties and children.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> | string} [properties] A string is the class name.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/**
 * Tells `update` which element this one stands for, wherever it moves among its siblings.
 * @template {HTMLElement} E
 * @param {string} key
 * @param {E} element
 */
export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/**
 * Makes an element's children look like `children`, and keeps every node that it can. So focus, selection, scrolling
 * and a click that has begun all survive. Of the handlers, only `onclick` is carried over.
 * @param {Element} element
 * @param {Child[]} children
 */
export function update(element, ...children) {
  updateChildren(element, [...h("div", {}, ...children).childNodes]);
}

/** @param {Node} node */
function identity(node) {
  return node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? node.className}` : node.nodeName;
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} wanted
 */
function updateChildren(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const alike = unused.get(identity(node)) ?? [];
    alike.push(node);
    unused.set(identity(node), alike);
  }
  const nodes = [];
  for (const model of wanted) {
    const kept = unused.get(identity(model))?.pop();
    if (kept) updateNode(kept, model);
    nodes.push(kept ?? model);
  }
  // A node loses the focus when it is moved, so those in its way go first.
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {ChildNode} node
 * @param {ChildNode} model
 */
function updateNode(node, model) {
  if (node instanceof Text && model instanceof Text) {
    if (model.data.startsWith(node.data)) node.appendData(model.data.slice(node.length));
    else node.data = model.data;
  } else if (node instanceof HTMLElement && model instanceof HTMLElement) {
    for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
      const value = model.getAttribute(name);
      // The user decides what is open.
      if (name === "open" || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      // The content policy forbids setting this as an attribute.
      else if (name === "style") node.style.cssText = value;
      else node.setAttribute(name, value);
    }
    node.onclick = model.onclick;
    updateChildren(node, [...model.childNodes]);
  }
}

/**
 * Sets CSS custom properties to shares from 0 to 1.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Record<string, number>} shares
 */
export function sized(element, shares) {
  for (const [name, share] of Object.entries(shares)) element.style.setProperty(`--${name}`, `${share * 100}%`);
  return element;
}

/**
 * A part of `index.html`.
 * @param {string} selector
 */
export const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
