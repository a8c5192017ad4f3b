// The tabs of a job's page.

/** @import { Job, Listing, Log, Run, TextPage } from "./types.js" */
import { download, get } from "./api.js";
import { fill, h } from "./dom.js";
import { bytes, count, filesLink, jobResource } from "./format.js";
import { button, columns, nothing, table, textInput } from "./widgets.js";

const FIRST_RECORDS = 12;

/**
 * The first records of a job's output, and a download of its one part or of the whole directory.
 * @param {Job} job
 */
export async function output(job) {
  if (job.state !== "SUCCEEDED" || !job.output) return nothing("Output appears when the job has succeeded.");
  /** @type {Listing} */
  const listing = await get("files", { path: job.output, limit: 1000 });
  const parts = listing.entries.filter((entry) => !/^[_.]/.test(entry.name));
  const first = parts.find((entry) => entry.size && !entry.directory);
  /** @type {TextPage | null} */
  const page = first?.path ? await get("files/text", { path: first.path }) : null;
  const whole = (parts.length === 1 && parts[0].path) || listing.path;
  const about = first && `The first records of ${first.name} (${bytes(first.size)})`;
  return h(
    "div",
    "stack",
    h(
      "div",
      "toolbar",
      h("span", "muted grow", about ?? "There are no records at the top of this directory."),
      h("a", { href: filesLink(listing.path), className: "button" }, "Browse"),
      button("Download", () => download(whole), "primary"),
    ),
    page?.columns && columns(page.columns),
    page && !page.binary && h("pre", "records", page.text.split("\n", FIRST_RECORDS).join("\n")),
  );
}

/** @param {Job} job */
export function counters(job) {
  if (!job.counters.length) return nothing("No counters have been reported.");
  const groups = [...new Set(job.counters.map((counter) => counter.group))].map((group) => {
    const rows = job.counters.filter((each) => each.group === group).map((each) => [each.name, count(each.value)]);
    return h("div", {}, h("h3", {}, group), table([":", ":number"], rows));
  });
  return h("div", "counters headless", ...groups);
}

/** @param {Job} job */
export async function configuration(job) {
  /** @type {Record<string, string>} */
  const settings = await get(`${jobResource(job.id)}/configuration`);
  const filter = textInput({ type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const list = h("div", "settings headless");
  const show = () => {
    const wanted = filter.value.toLowerCase();
    const rows = Object.entries(settings).filter((pair) => pair.join("=").toLowerCase().includes(wanted));
    fill(list, rows.length ? table([":", ":"], rows) : nothing("No setting matches."));
  };
  filter.oninput = show;
  show();
  return h("div", "stack", filter, list);
}

/**
 * What the command printed, and each task's stderr.
 * @param {(Job | Run | null)[]} sources
 */
export async function logs(...sources) {
  /** @type {Log[][]} */
  const found = await Promise.all(sources.map((source) => (source ? get(`${jobResource(source.id)}/logs`) : [])));
  const blocks = found.flat().map((log, n) => {
    const summary = h("summary", {}, log.name, log.cut && h("span", "muted", " (its end)"));
    return h("details", { open: n < 3 }, summary, h("pre", "log", log.text));
  });
  return blocks.length ? h("div", "stack", ...blocks) : nothing("Nothing has been logged.");
}
