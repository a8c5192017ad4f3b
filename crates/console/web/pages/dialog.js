// Modal dialogs, and buttons, which show their errors in one.

/** @import { Child } from "./dom.js" */
import { fill, h } from "./dom.js";
import { hint, problem } from "./widgets.js";

/** @type {WeakSet<EventTarget>} The buttons whose action has not ended. */
const busy = new WeakSet();

/**
 * A button that takes no second click until its action has ended, and shows the error if that fails.
 * @param {string} label
 * @param {(() => unknown) | null} action Without one, the button is off. Unlike a disabled one, it keeps the focus.
 * @param {string} [kind]
 */
export function button(label, action, kind = "") {
  const element = h("button", { type: "button", className: kind, ariaDisabled: action ? null : "true" }, label);
  element.onclick = async ({ currentTarget }) => {
    if (!action || !currentTarget || busy.has(currentTarget)) return;
    busy.add(currentTarget);
    try {
      await action();
    } catch (error) {
      void dialog(label, [problem(error)]);
    }
    busy.delete(currentTarget);
  };
  return element;
}

/**
 * @typedef {object} Confirmation
 * @property {string} label
 * @property {(cancelled: AbortSignal) => unknown} action
 * @property {string} [kind]
 * @property {boolean} [isRequired] Whether the dialog has no Cancel.
 */

/**
 * A modal dialog. It stays open, with the error, if its action fails. Closing it ends the action.
 * @param {string} title
 * @param {Child[]} content
 * @param {Confirmation} [confirm]
 * @returns {Promise<void>} Settles when it closes.
 */
export function dialog(title, content, confirm) {
  const closed = new AbortController();
  const status = h("div");
  const element = h("dialog", { ariaLabel: title });
  const cancel = !confirm?.isRequired && button(confirm ? "Cancel" : "Close", () => element.close());
  const accept = h("button", confirm?.kind ?? "primary", confirm?.label);
  const form = h("form", {}, h("h2", {}, title), ...content, status, h("div", "actions", cancel, confirm && accept));
  element.append(form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (accept.ariaDisabled) return;
    accept.ariaDisabled = "true";
    fill(status, hint("Waiting for an answer…"));
    try {
      await confirm?.action(closed.signal);
      element.close();
    } catch (error) {
      fill(status, problem(error));
    }
    accept.ariaDisabled = null;
  };
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.onclose = () => {
      closed.abort();
      element.remove();
      resolve();
    };
  });
}
