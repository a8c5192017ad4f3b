// A directory's entries, as the file browser and the file picker both show them.

/** @import { Entry, Info, Listing } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { filesLink } from "./address.js";
import { get } from "./api.js";
import { h, update } from "./dom.js";
import { loadPage, pager, textInput } from "./fields.js";
import { baseName, bytes, child, time } from "./format.js";
import { newest } from "./loading.js";
import { onStored } from "./transfers.js";
import { nothing, problem, table, visibleName } from "./widgets.js";

const COLUMNS = ["Name", "Size:number", "Owner:extra tight", "Modified:extra tight"];

/** @typedef {(path: string, label: string, entry?: Entry) => HTMLAnchorElement} Link */
/** @typedef {{path: string, filter: string, offset: number, limit: number}} DirectoryPage */

/** @type {Link} */
export const pageLink = (path, label) => h("a", { href: filesLink(path) }, visibleName(label));

/**
 * What a root is called: its last name, or that of its bucket.
 * @param {string} root
 */
const label = (root) => baseName(root) || root.split("/")[2] || "/";

/**
 * The places where browsing starts.
 * @param {Info} info
 * @param {string} current
 * @param {Link} link
 */
export function places(info, current, link) {
  const starts = info.roots.map((root) => [root, label(root)]);
  if (info.hdfs) starts.push([info.hdfs, info.hdfs.startsWith("hdfs:") ? "HDFS" : label(info.hdfs)]);
  const links = starts.map(([path, name]) =>
    Object.assign(link(path, name), { title: path, ariaCurrent: path === top(info, current) ? "true" : null }),
  );
  return starts.length > 1 && h("div", "segments", ...links);
}

/**
 * The highest directory above `path` that may be browsed.
 * @param {Info} info
 * @param {string} path
 */
function top(info, path) {
  return [...info.roots, info.hdfs].find((root) => root && child(path, "").startsWith(child(root, ""))) ?? path;
}

/**
 * Links to `path` and each directory above it.
 * @param {Info} info
 * @param {string} path
 * @param {Link} link
 */
export function breadcrumbs(info, path, link) {
  let above = top(info, path);
  const crumbs = [link(above, above.replace(/\/$/, ""))];
  for (const name of path.slice(above.length).split("/").filter(Boolean)) {
    above = child(above, name);
    crumbs.push(link(above, name));
  }
  return h("div", "crumbs", ...crumbs);
}

/**
 * @param {DirectoryPage} page
 * @param {AbortSignal} signal
 * @returns {Promise<Listing>}
 */
export const loadListing = (page, signal) => loadPage(page, () => get("files", page, signal));

/**
 * A directory's pages, and a box that filters them.
 * @param {Listing} first What `page` has given.
 * @param {DirectoryPage} page
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {Link} options.link
 * @param {(entry: Entry, path: string) => Child} [options.actions]
 * @param {() => void} [options.shown] Called when `page` may have changed.
 */
export function directory(first, page, { signal, link, actions, shown }) {
  const list = h("div", "card flush entries");
  /** @param {Entry} entry */
  const row = (entry) => {
    const name = entry.path
      ? link(entry.path, entry.name, entry)
      : h("span", { title: "Its name is not UTF-8" }, entry.name);
    const cells = [
      h("div", entry.directory ? "folder" : "file", name),
      entry.directory ? "" : bytes(entry.size),
      entry.owner,
      time(entry.modified),
    ];
    return actions ? [...cells, entry.path && actions(entry, entry.path)] : cells;
  };
  /** @param {Partial<DirectoryPage>} [change] */
  const reload = (change) => {
    Object.assign(page, change);
    return load();
  };
  /** @param {Listing} listing */
  const show = ({ entries, total }) => {
    const columns = actions ? [...COLUMNS, "Actions:number"] : COLUMNS;
    const names = entries.map((entry) => entry.name);
    const none = nothing(page.filter ? "No name matches." : "This directory is empty.");
    const pages = pager(page, total, (offset) => reload({ offset }));
    update(list, entries.length ? table(columns, entries.map(row), names) : none, pages);
    shown?.();
  };
  const load = newest(
    signal,
    (current) => loadListing(page, current),
    show,
    (error) => update(list, problem(error)),
  );
  const filter = textInput({ type: "search", value: page.filter, placeholder: "Filter", ariaLabel: "Filter" });
  filter.oninput = () => reload({ filter: filter.value, offset: 0 });
  onStored(signal, (path) => path === first.path && reload());
  show(first);
  return { filter, list, reload };
}
