// The token. It is kept in this origin's storage: a cookie would go to every port of the host.

import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { field, textInput } from "./fields.js";

const KEY = "howdah-token";

export const token = () => localStorage.getItem(KEY) ?? "";

/** @param {string} text The token, or an address that ends with it. */
export function setToken(text) {
  localStorage.setItem(KEY, text.trim().replace(/^.*#token=/, ""));
}

/** @type {Promise<unknown> | null} */
let asking = null;

/** Asks for the token over the page, which stays as it is. All who ask meanwhile share one dialog. */
export function askForToken() {
  if (asking) return asking;
  const input = textInput({ type: "password", required: true });
  const why = token() ? "The console does not know this browser's token. It makes a new one each time it starts. " : "";
  const explanation = h("p", {}, `${why}Paste the address that “howdah serve” printed, or the token at its end.`);
  const confirm = { label: "Open", action: () => setToken(input.value), isRequired: true };
  const done = new AbortController();
  // The new address may be opened in another tab.
  addEventListener("storage", () => input.closest("dialog")?.close(), { signal: done.signal });
  asking = dialog("This console needs its token", [explanation, field("Token", input)], confirm).then(() => {
    done.abort();
    asking = null;
  });
  return asking;
}
