// The page's address, which holds all that is needed to show the same thing again.

/** The view, the id and the query of `#/VIEW/ID?QUERY`. */
export function readAddress() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const [view, id = ""] = path.split("/");
  return { view, id, query: new URLSearchParams(query) };
}

/**
 * Changes the address's query in place. An empty value, or 0, is left out.
 * @param {Record<string, string | number>} changes
 */
export function remember(changes) {
  const { query } = readAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, `${value}`);
    else query.delete(name);
  }
  history.replaceState(null, "", `${location.hash.split("?")[0] || "#/"}${query.size ? `?${query}` : ""}`);
}

/** @param {URLSearchParams} query */
export function offsetIn(query) {
  const offset = Number(query.get("offset"));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

/** @param {string} title What the browser's tab and history call the page. */
export function setTitle(title) {
  document.title = `${title} · howdah`;
}

/** @param {string} path */
export const filesLink = (path) => `#/files?${new URLSearchParams({ path })}`;

/** @param {string} id Of a job or a run. */
export const jobLink = (id) => `#/jobs/${encodeURIComponent(id)}`;
