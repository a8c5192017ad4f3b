// Parts that several views show. None of them acts.

/** @import { Child } from "./dom.js" */
/** @import { Column, State } from "./types.js" */
import { h, keyed, sized } from "./dom.js";
import { plural } from "./format.js";

/** @param {State} state */
export function badge(state) {
  const name = state.toLowerCase();
  return h("span", `badge ${name}`, state === "PREP" ? "starting" : name);
}

/**
 * @param {string} label
 * @param {number} share
 */
export function bar(label, share) {
  const ariaValueNow = `${Math.floor(share * 100)}`;
  return sized(h("div", { className: "bar", role: "progressbar", ariaLabel: label, ariaValueNow }), { share });
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : `${error}`);

/** @param {unknown} error */
export const problem = (error) => h("p", { className: "notice bad", role: "alert" }, messageOf(error));

/** @param {Child[]} content */
export const nothing = (...content) => h("p", "nothing", ...content);

/** @param {Child[]} content */
export const hint = (...content) => h("p", "hint", ...content);

/**
 * @param {string} title
 * @param {Child[]} content
 */
export const card = (title, ...content) => h("section", "card", h("h2", {}, title), ...content);

/**
 * Text that may scroll, and so can be reached with the keyboard. A NUL, which browsers leave out, gets a symbol.
 * @param {string} className
 * @param {string} text
 */
export const textBlock = (className, text) => h("pre", { className, tabIndex: 0 }, text.replaceAll("\0", "␀"));

/**
 * A file's name, with a symbol for each character that would not be seen.
 * @param {string} name
 */
export function visibleName(name) {
  const element = h("span");
  const pieces = name.split(/(^ +| +$| {2,}|[^\S ]|\p{Cc}|\p{Cf})/u);
  for (const [n, piece] of pieces.entries()) {
    if (n % 2 === 0) {
      element.append(piece);
    } else {
      const code = piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
      element.append(h("span", "unseen", piece.startsWith(" ") ? "␣".repeat(piece.length) : `U+${code}`));
    }
  }
  return element;
}

/**
 * A table. A column is its heading, then after a colon its classes: `number` aligns right, `extra` hides on a phone.
 * @param {string[]} columns
 * @param {Child[][]} rows
 * @param {string[]} [keys] What each row stands for, in a table whose rows come and go.
 */
export function table(columns, rows, keys) {
  const parts = columns.map((column) => column.split(":"));
  const head = h("tr", {}, ...parts.map(([title, kind]) => h("th", kind, title)));
  const body = h("tbody");
  for (const [n, cells] of rows.entries()) {
    const row = h("tr", {}, ...cells.map((cell, column) => h("td", parts[column][1], cell)));
    body.append(keys ? keyed(keys[n], row) : row);
  }
  return h("table", {}, h("thead", {}, head), body);
}

/**
 * The columns of a file that is a table.
 * @param {Column[]} columns
 */
export function schema(columns) {
  const rows = columns.map((column) => [column.name, column.type]);
  const summary = h("summary", {}, plural(columns.length, "column"));
  return h("details", { className: "schema", open: columns.length <= 12 }, summary, table(["Column:", "Type:"], rows));
}
