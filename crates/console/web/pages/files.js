// The file browser.

/** @import { Entry, Listing, Route } from "./types.js" */
/** @import { DirectoryPage } from "./directory.js" */
import { offsetIn, remember, setTitle } from "./address.js";
import { call, get } from "./api.js";
import { button, dialog } from "./dialog.js";
import { breadcrumbs, directory, loadListing, pageLink, places } from "./directory.js";
import { fill, h } from "./dom.js";
import { field, fileChooser, textInput } from "./fields.js";
import { baseName, bytes, child, time } from "./format.js";
import { newest } from "./loading.js";
import { download, uploadInto } from "./transfers.js";
import { textViewer } from "./viewer.js";
import { hint, messageOf, nothing, problem, visibleName } from "./widgets.js";

/**
 * Asks for a name in a dialog, and acts on it.
 * @param {string} title
 * @param {string} label
 * @param {string} value
 * @param {(name: string, cancelled: AbortSignal) => Promise<unknown>} act
 */
function askName(title, label, value, act) {
  const name = textInput({ value, required: true, pattern: "[^\\/]+", title: "A name without slashes" });
  return dialog(title, [field("Name", name)], { label, action: (cancelled) => act(name.value, cancelled) });
}

/**
 * Says whether a trash would keep the entry, and deletes it if the user agrees.
 * @param {Entry} entry
 * @param {string} path
 */
async function askToDelete(entry, path) {
  const fate = h("div", {}, hint("Looking for a trash…"));
  const closed = new AbortController();
  /** @type {Promise<{trash: string | null}>} */
  const answer = get("files/trash", { path }, closed.signal);
  answer.then(
    ({ trash }) => fill(fate, trash ? `It goes to the trash, ${trash}.` : "There is no trash: this cannot be undone."),
    (error) => fill(fate, hint(`Whether there is a trash is not known: ${messageOf(error)}`)),
  );
  const question = entry.directory ? "Delete this directory and all that is in it?" : "Delete this file?";
  /** @param {AbortSignal} signal */
  const action = (signal) => call("DELETE", "files", { query: { path }, signal });
  await dialog(question, [h("p", "path", visibleName(path)), fate], { label: "Delete", kind: "danger", action });
  closed.abort();
}

/**
 * @param {Route} route
 * @param {Listing} listing
 * @param {DirectoryPage} page
 */
function directoryPage({ info, signal }, listing, page) {
  /**
   * A change that was cancelled too late has been made all the same, so the list is read again however a dialog ends.
   * @param {() => Promise<void>} ask
   */
  const change = (ask) => () => void ask().then(() => reload());
  /**
   * @param {Entry} entry
   * @param {string} path
   */
  const actions = (entry, path) => {
    const rename = change(() =>
      askName("Rename", "Rename", entry.name, (name, signal) =>
        call("POST", "files/rename", { query: { path, to: child(listing.path, name) }, signal }),
      ),
    );
    const remove = change(() => askToDelete(entry, path));
    const save = button("Download", () => download(path), "quiet");
    return h("div", "row-actions", save, button("Rename", rename, "quiet"), button("Delete", remove, "quiet"));
  };
  const shown = () => remember({ filter: page.filter, offset: page.offset });
  const { filter, list, reload } = directory(listing, page, { signal, link: pageLink, actions, shown });
  const create = change(() =>
    askName("New directory", "Create", "", (name, signal) =>
      call("POST", "files/directory", { query: { path: child(listing.path, name) }, signal }),
    ),
  );
  const save = button("Download all", () => download(listing.path));
  const upload = fileChooser("Upload", "button primary", { multiple: true }, (files) =>
    uploadInto(info, files, listing.path),
  );
  return [h("div", "toolbar", filter, button("New directory", create), save, upload), list];
}

/**
 * @param {Route} route
 * @param {Listing} file
 */
function filePage(route, file) {
  const about = h("span", "muted grow", `${bytes(file.size)} · ${file.owner} · ${time(file.modified)}`);
  const save = button("Download", () => download(file.path), "primary");
  return [h("div", "toolbar", about, save), ...textViewer(file.path, route)];
}

/** @param {Route} route */
export function filesView(route) {
  const { info, query, signal } = route;
  const path = query.get("path") ?? info.roots[0];
  setTitle(baseName(path) || path);
  const page = { path, filter: query.get("filter") ?? "", offset: offsetIn(query), limit: 100 };
  const content = h("div", "stack", nothing(`Reading ${path}…`));
  /** @param {Listing} found */
  const show = (found) => {
    const parts = found.directory ? directoryPage(route, found, page) : filePage(route, found);
    fill(content, breadcrumbs(info, found.path, pageLink), ...parts);
  };
  const load = newest(
    signal,
    (current) => loadListing(page, current),
    show,
    (error) => fill(content, problem(error), h("div", {}, button("Try again", load))),
  );
  void load();
  return h("div", "stack", h("div", "title", h("h1", {}, "Files"), places(info, path, pageLink)), content);
}
