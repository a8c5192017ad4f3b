// The controls of forms and lists.

/** @import { Child } from "./dom.js" */
import { button } from "./dialog.js";
import { h } from "./dom.js";
import { count } from "./format.js";

let hints = 0;

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {{beside?: Child, hint?: string, below?: Child}} [options]
 */
export function field(label, control, { beside, hint, below } = {}) {
  control.ariaLabel = label;
  const row = h("div", "field", h("label", {}, h("span", {}, label), control), beside);
  const description = hint && h("p", { className: "hint", id: `hint-${++hints}` }, hint);
  if (description) control.setAttribute("aria-describedby", description.id);
  return h("div", "described", row, description, below);
}

/** @param {Partial<HTMLInputElement>} [properties] */
export function textInput(properties) {
  return h("input", { type: "text", spellcheck: false, autocomplete: "off", autocapitalize: "off", ...properties });
}

/**
 * A row of choices, of which one is on.
 * @template {string} K
 * @param {[K, string][]} options Each one's value and label.
 * @param {K} current
 * @param {(value: K) => void} chosen
 * @param {string} [kind]
 */
export function choices(options, current, chosen, kind = "segments") {
  const row = h("div", { className: kind, role: "group" });
  for (const [value, label] of options) {
    const choice = h("button", { type: "button", ariaPressed: `${value === current}` }, label);
    choice.onclick = ({ currentTarget }) => {
      const pressed = /** @type {HTMLElement} */ (currentTarget);
      for (const other of pressed.parentElement?.children ?? []) other.ariaPressed = `${other === pressed}`;
      chosen(value);
    };
    row.append(choice);
  }
  return row;
}

/**
 * Previous and Next for a long list; nothing for a short one.
 * @param {{offset: number, limit: number}} page
 * @param {number} total
 * @param {(offset: number) => unknown} go
 */
export function pager({ offset, limit }, total, go) {
  if (total <= limit && !offset) return null;
  const previous = button("Previous", offset > 0 ? () => go(Math.max(offset - limit, 0)) : null);
  const next = button("Next", offset + limit < total ? () => go(offset + limit) : null);
  const range = `${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`;
  return h("div", "pager", h("span", "muted", range), previous, next);
}

/**
 * Loads a page of a list. If the list has become too short for it, `page` moves to the last one.
 * @template {{total: number}} T
 * @param {{offset: number, limit: number}} page
 * @param {() => Promise<T>} load
 */
export async function loadPage(page, load) {
  const list = await load();
  if (page.offset === 0 || page.offset < list.total) return list;
  page.offset = Math.max(Math.ceil(list.total / page.limit) - 1, 0) * page.limit;
  return load();
}

/**
 * A command, and a button that copies it.
 * @param {string} text
 */
export function commandLine(text) {
  const copy = h("button", { type: "button", className: "small" }, "Copy");
  copy.onclick = ({ currentTarget }) => {
    getSelection()?.selectAllChildren(/** @type {Node} */ (/** @type {Node} */ (currentTarget).previousSibling));
    // `navigator.clipboard` is missing behind a proxy that has no TLS.
    document.execCommand("copy");
  };
  return h("div", "command", h("code", {}, text), copy);
}

/**
 * A hidden file input inside a label that also takes dropped files.
 * @param {string} label
 * @param {string} kind
 * @param {Partial<HTMLInputElement>} properties
 * @param {(files: File[]) => unknown} chosen
 */
export function fileChooser(label, kind, properties, chosen) {
  const input = h("input", { type: "file", ...properties });
  input.onchange = () => {
    chosen([...(input.files ?? [])]);
    input.value = "";
  };
  const element = h("label", `chooser ${kind}`, input, label);
  element.ondragover = (event) => event.preventDefault();
  element.ondrop = (event) => {
    event.preventDefault();
    chosen([...(event.dataTransfer?.files ?? [])]);
  };
  return element;
}
