// The file browser.

/** @import { Entry, Info, Listing, Route, TextPage } from "./types.js" */
import { call, download, get } from "./api.js";
import { breadcrumbs, directory, pageLink, places } from "./directory.js";
import { fill, h } from "./dom.js";
import { bytes, child, count, time } from "./format.js";
import {
  button,
  columns,
  dialog,
  field,
  fileChooser,
  newest,
  nothing,
  problem,
  textInput,
  uploadAll,
} from "./widgets.js";

/**
 * Asks for a name in a dialog, and acts on it.
 * @param {string} title
 * @param {string} label
 * @param {string} value
 * @param {(name: string) => Promise<unknown>} act
 */
function askName(title, label, value, act) {
  const name = textInput({ value, required: true, pattern: "[^\\/]+", title: "A name without slashes" });
  return dialog(title, [field("Name", name)], { label, action: () => act(name.value) });
}

/**
 * @param {Info} info
 * @param {Listing} listing
 */
function directoryPage(info, listing) {
  const inside = (name = "") => child(listing.path, name);
  const refresh = () => reload();
  /**
   * @param {Entry} entry
   * @param {string} path
   */
  const actions = (entry, path) => {
    const rename = () =>
      askName("Rename", "Rename", entry.name, (name) =>
        call("POST", "files/rename", { path, to: inside(name) }).then(refresh),
      );
    const action = () => call("DELETE", "files", { path }).then(refresh);
    const question = entry.directory ? "Delete this directory and all that is in it?" : "Delete this file?";
    const remove = () => dialog(question, [h("p", "path", path)], { label: "Delete", kind: "danger", action });
    const save = button("Download", () => download(path), "quiet extra");
    return h("div", "row-actions", save, button("Rename", rename, "quiet"), button("Delete", remove, "quiet"));
  };
  const { filter, list, reload } = directory(listing, pageLink, actions);
  const status = h("div");
  /** @param {File[]} files */
  const send = (files) =>
    uploadAll(files, { status, limit: info.upload_limit }, (file) => [
      "files/content",
      { path: inside(file.name) },
    ]).then(refresh);
  const create = () =>
    askName("New directory", "Create", "", (name) =>
      call("POST", "files/directory", { path: inside(name) }).then(refresh),
    );
  const upload = fileChooser("Upload", "button primary", { multiple: true }, send);
  return [h("div", "toolbar", filter, button("New directory", create), upload), status, list];
}

/** @param {Listing} file */
async function filePage(file) {
  /** The pages seen so far; the last is shown. */
  const trail = [{ offset: 0, align: "false" }];
  const body = h("div", "card flush");
  /** @param {() => unknown} move */
  const go = (move) => () => {
    move();
    return load();
  };
  const schema = h("div");
  /** @param {TextPage} page */
  const show = (page) => {
    if (page.columns) fill(schema, columns(page.columns));
    const previous = button(
      "Previous",
      go(() => trail.pop()),
    );
    const next = button(
      "Next",
      go(() => trail.push({ offset: page.next ?? 0, align: "false" })),
    );
    [previous.disabled, next.disabled] = [trail.length === 1, page.next === null];
    const slider = h("input", { type: "range", max: `${file.size - 1}`, ariaLabel: "Position" });
    slider.value = `${page.offset}`;
    slider.onchange = go(() => trail.push({ offset: slider.valueAsNumber, align: "true" }));
    const where = h("span", "muted", `From byte ${count(page.offset)}${page.seekable ? "" : " of the decoded text"}`);
    const pager = h("div", "pager", where, page.seekable && slider, previous, next);
    const text = page.text ? h("pre", "page", page.text) : nothing("There is no text here.");
    fill(
      body,
      page.binary ? nothing("This is not text. Download it to open it.") : text,
      (page.offset > 0 || page.next !== null) && pager,
    );
  };
  const load = newest(
    () => get("files/text", { path: file.path, ...trail[trail.length - 1] }),
    show,
    (error) => fill(body, problem(error)),
  );
  await load();
  const about = h("span", "muted grow", `${bytes(file.size)} · ${file.owner} · ${time(file.modified)}`);
  return [
    h(
      "div",
      "toolbar",
      about,
      button("Download", () => download(file.path), "primary"),
    ),
    schema,
    body,
  ];
}

/** @param {Route} route */
export async function filesView({ info, query }) {
  const path = query.get("path") ?? info.roots[0];
  let content;
  try {
    /** @type {Listing} */
    const found = await get("files", { path });
    content = [
      breadcrumbs(info, found.path, pageLink),
      ...(found.directory ? directoryPage(info, found) : await filePage(found)),
    ];
  } catch (error) {
    content = [problem(error)];
  }
  return h("div", "stack", h("div", "title", h("h1", {}, "Files"), places(info, path, pageLink)), ...content);
}
