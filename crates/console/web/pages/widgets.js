// Parts that several views share.

/** @import { Child } from "./dom.js" */
import { upload } from "./api.js";
import { fill, h, sized } from "./dom.js";
import { bytes, count } from "./format.js";

/** @param {import("./types.js").State} state */
export function badge(state) {
  const name = state.toLowerCase();
  return h("span", `badge ${name}`, state === "PREP" ? "starting" : name);
}

/** @param {number} share */
export function bar(share) {
  return sized(h("div", { className: "bar", role: "progressbar", ariaValueNow: `${Math.round(share * 100)}` }), {
    share,
  });
}

/** @param {unknown} error */
export function problem(error) {
  return h("p", { className: "notice bad", role: "alert" }, error instanceof Error ? error.message : `${error}`);
}

/** @param {string} text */
export const nothing = (text) => h("p", "nothing", text);

/**
 * @param {string} title
 * @param {Child[]} content
 */
export const card = (title, ...content) => h("section", "card", h("h2", {}, title), ...content);

/**
 * A table. A column is its heading, then after a colon its classes: `number` aligns right, `extra` hides on a phone.
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const parts = columns.map((column) => column.split(":"));
  const head = h("tr", {}, ...parts.map(([title, kind]) => h("th", kind, title)));
  const body = rows.map((cells) => h("tr", {}, ...cells.map((cell, n) => h("td", parts[n][1], cell))));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...body));
}

/**
 * A button that waits for its action, and shows the error if that fails.
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [kind]
 */
export function button(label, action, kind = "") {
  const element = h("button", { type: "button", className: kind }, label);
  element.onclick = async () => {
    element.disabled = true;
    try {
      await action();
    } catch (error) {
      void dialog(label, [problem(error)]);
    }
    element.disabled = false;
  };
  return element;
}

/**
 * A modal dialog. It stays open, with the error, if its action fails.
 * @param {string} title
 * @param {Child[]} content
 * @param {{label: string, action: () => unknown, kind?: string}} [confirm]
 * @returns {Promise<void>} Settles when it closes.
 */
export function dialog(title, content, confirm) {
  const failure = h("div");
  const cancel = button(confirm ? "Cancel" : "Close", () => element.close());
  const actions = h("div", "actions", cancel, confirm && h("button", confirm.kind ?? "primary", confirm.label));
  const form = h("form", {}, h("h2", {}, title), ...content, failure, actions);
  const element = h("dialog", {}, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await confirm?.action();
      element.close();
    } catch (error) {
      fill(failure, problem(error));
    }
  };
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => (element.onclose = () => resolve(element.remove())));
}

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [beside]
 */
export function field(label, control, beside) {
  control.ariaLabel = label;
  return h("div", "field", h("label", {}, h("span", {}, label), control), beside);
}

/** @param {Partial<HTMLInputElement>} [properties] */
export function textInput(properties) {
  return h("input", { type: "text", spellcheck: false, autocomplete: "off", autocapitalize: "off", ...properties });
}

/**
 * A row of choices, of which one is on.
 * @template {string} K
 * @param {[K, string][]} choices Each one's value and label.
 * @param {K} first
 * @param {(value: K) => void} chosen
 * @param {string} [kind]
 */
export function tabs(choices, first, chosen, kind = "segments") {
  const buttons = choices.map(([value, label]) => {
    const tab = h("button", { type: "button", role: "tab", ariaSelected: `${value === first}` }, label);
    tab.onclick = () => {
      for (const other of buttons) other.ariaSelected = `${other === tab}`;
      chosen(value);
    };
    return tab;
  });
  return h("div", { className: kind, role: "tablist" }, ...buttons);
}

/**
 * Previous and Next for a long list; nothing for a short one.
 * @param {{offset: number, limit: number}} page
 * @param {number} total
 * @param {(offset: number) => unknown} go
 */
export function pager({ offset, limit }, total, go) {
  if (total <= limit && !offset) return null;
  const previous = button("Previous", () => go(Math.max(offset - limit, 0)));
  const next = button("Next", () => go(offset + limit));
  [previous.disabled, next.disabled] = [!offset, offset + limit >= total];
  const range = `${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`;
  return h("div", "pager", h("span", "muted", range), previous, next);
}

/** @param {string} text */
export function commandLine(text) {
  const code = h("code", {}, text);
  const copy = navigator.clipboard && button("Copy", () => navigator.clipboard.writeText(text), "small");
  return h("div", "command", code, copy);
}

/**
 * Uploads files one after another, and shows the progress or the error in `status`.
 * @param {File[]} files
 * @param {{status: Element, limit: number}} options
 * @param {(file: File) => [string, import("./api.js").Query]} target
 * @returns {Promise<string[]>} The paths of those that arrived.
 */
export async function uploadAll(files, { status, limit }, target) {
  const paths = [];
  try {
    for (const file of files) {
      if (file.size > limit) throw new Error(`${file.name} is larger than the limit of ${bytes(limit)}.`);
      const show = (share = 0) => fill(status, h("p", "muted", `Uploading ${file.name}`), bar(share));
      show();
      paths.push((await upload(...target(file), file, show)).path);
    }
    fill(status);
  } catch (error) {
    fill(status, problem(error));
  }
  return paths;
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
  input.onchange = (event) => {
    event.stopPropagation();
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

/**
 * Wraps a loader so that only the newest call's answer, or error, is shown.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(answer: T) => void} show
 * @param {(error: unknown) => void} fail
 */
export function newest(load, show, fail) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    try {
      const answer = await load();
      if (mine === latest) show(answer);
    } catch (error) {
      if (mine === latest) fail(error);
    }
  };
}

/**
 * Calls `step` until it returns false or `signal` fires. It rests while the page is hidden.
 * @param {AbortSignal} signal
 * @param {number} interval In milliseconds.
 * @param {() => Promise<boolean | void>} step
 */
export async function poll(signal, interval, step) {
  let more = await step();
  while (more !== false) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (signal.aborted) return;
    if (!document.hidden) more = await step();
  }
}

/**
 * A table's schema.
 * @param {{ name: string, type: string }[]} list
 */
export function columns(list) {
  const rows = list.map((column) => [column.name, column.type]);
  const summary = h("summary", {}, list.length === 1 ? "1 column" : `${list.length} columns`);
  return h("details", { className: "schema", open: list.length <= 12 }, summary, table(["Column:", "Type:"], rows));
}
