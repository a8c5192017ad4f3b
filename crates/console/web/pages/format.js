// Numbers, times and paths as text.

/** @param {number | bigint} n */
export const count = (n) => n.toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export function bytes(n) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 5);
  const value = n / 1024 ** unit;
  return unit ? `${value.toFixed(value < 100 ? 1 : 0)} ${"KMGTP"[unit - 1]}iB` : `${Math.round(n)} B`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60
    ? `${minutes} min ${Math.floor(ms / 1000) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * For how long something has run. Time in the console's queue does not count.
 * @param {{started: number, finished: number | null, waited?: number}} work
 */
export const elapsed = ({ started, finished, waited = 0 }) => duration((finished ?? Date.now()) - started - waited);

const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} ms Since 1970. */
export const time = (ms) => CLOCK.format(ms);

/** @param {import("./types.js").Place} where */
export const place = (where) => (where === "local" ? "This machine" : "Cluster");

/** @param {import("./types.js").State} state */
export const isFinished = (state) => ["SUCCEEDED", "FAILED", "KILLED"].includes(state);

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * @param {string} directory
 * @param {string} name
 */
export const child = (directory, name) => `${directory.replace(/\/$/, "")}/${name}`;
