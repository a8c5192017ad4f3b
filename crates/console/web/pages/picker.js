// A dialog in which to choose a job's input, one of its files, or the place of its output.

/** @import { Info, Listing } from "./types.js" */
import { dialog } from "./dialog.js";
import { breadcrumbs, directory, loadListing, pageLink, places } from "./directory.js";
import { fill, h } from "./dom.js";
import { field, fileChooser, textInput } from "./fields.js";
import { child } from "./format.js";
import { newest } from "./loading.js";
import { transferList, uploadInto } from "./transfers.js";
import { nothing, problem } from "./widgets.js";

/**
 * @param {Info} info
 * @param {string} title
 * @param {"input" | "file" | "output"} wanted An input is a file or a directory, and an output a new name.
 * @returns {Promise<string | null>}
 */
export async function pick(info, title, wanted) {
  const page = { path: sessionStorage.getItem("picked") ?? info.roots[0], filter: "", offset: 0, limit: 100 };
  /** @type {string | null} */
  let picked = null;
  const closed = new AbortController();
  const { signal } = closed;
  const body = h("div", { className: "stack picker", tabIndex: -1 });
  const name = textInput({ value: "out", required: true });

  /** @type {import("./directory.js").Link} */
  const link = (path, label, entry) => {
    const element = pageLink(path, label);
    element.onclick = (event) => {
      event.preventDefault();
      if (!entry || entry.directory) {
        enter(path);
        body.focus();
      } else if (wanted !== "output") {
        picked = path;
        body.closest("dialog")?.close();
      }
    };
    return element;
  };
  /** @param {Listing} listing */
  const show = (listing) => {
    const { path } = listing;
    sessionStorage.setItem("picked", path);
    const { filter, list } = directory(listing, { ...page }, { signal, link });
    // Enter would submit the dialog's form, and so choose the directory.
    filter.onkeydown = (event) => event.key !== "Enter";
    const upload = fileChooser("Upload", "button", { multiple: true }, (files) => uploadInto(info, files, path));
    const toolbar = h("div", "toolbar", places(info, path, link), filter, wanted === "input" && upload);
    fill(body, toolbar, breadcrumbs(info, path, link), list);
  };
  const load = newest(
    signal,
    (current) => loadListing(page, current),
    show,
    (error) => fill(body, problem(error), link(info.roots[0], "Start again")),
  );
  /** @param {string} path */
  const enter = (path) => {
    page.path = path;
    fill(body, places(info, path, link), nothing(`Reading ${path}…`));
    void load();
  };

  enter(page.path);
  const confirmations = {
    input: { label: "Use this directory", action: () => (picked = page.path) },
    output: { label: "Write here", action: () => (picked = child(page.path, name.value)) },
    file: undefined,
  };
  const extra = wanted === "output" ? field("New directory's name", name) : transferList(signal);
  await dialog(title, [body, extra], confirmations[wanted]);
  closed.abort();
  return picked;
}
