// The tabs of a job's page that show its output, its counters and its configuration.

/** @import { Job, Listing, OutputState, Run, TextPage } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { filesLink, jobLink, remember } from "./address.js";
import { get, jobResource } from "./api.js";
import { button } from "./dialog.js";
import { h, keyed, update } from "./dom.js";
import { textInput } from "./fields.js";
import { bytes, count, isFinished } from "./format.js";
import { download } from "./transfers.js";
import { nothing, schema, table, textBlock } from "./widgets.js";

/** @typedef {{subject: Job | Run, job: Job | null, run: Run | null}} Shown What the address names, and its kin. */
/** @typedef {{element: HTMLElement, refresh: (shown: Shown, signal: AbortSignal) => Promise<void>}} Panel */

const FIRST_RECORDS = 12;
const NO_JOB = "No job has been submitted.";

/**
 * A panel that is all drawn from one job.
 * @param {(job: Job, signal: AbortSignal) => Promise<Child[]> | Child[]} draw
 * @returns {Panel}
 */
function panelOfJob(draw) {
  const element = h("div", "stack");
  return {
    element,
    refresh: async ({ job }, signal) => update(element, ...(job ? await draw(job, signal) : [nothing(NO_JOB)])),
  };
}

export const outputPanel = () => panelOfJob(output);
export const countersPanel = () => panelOfJob(counters);

/**
 * The job's output, for as long as it is that job's.
 * @param {Job} job
 * @param {AbortSignal} signal
 */
async function output(job, signal) {
  if (!isFinished(job.state)) return [nothing("Output appears when the job has succeeded.")];
  if (job.state !== "SUCCEEDED") return [nothing("The job did not succeed, so it has no output.")];
  /** @type {OutputState} */
  const { state, by = "" } = await get(`${jobResource(job.id)}/output`, {}, signal);
  const path = job.output ?? "";
  if (state === "intact") return firstRecords(path, signal);
  const reasons = {
    none: ["There is no record of where this job wrote."],
    temporary: ["This job's output was temporary: its command used it, and then removed it."],
    replaced: [h("a", { href: jobLink(by) }, "A later job"), ` has written ${path} since.`],
    changed: [h("a", { href: filesLink(path) }, path), " has changed since this job wrote it."],
    gone: [`${path} has been moved or deleted.`],
    outside: [`${path} is outside the directories that this console may read.`],
  };
  return [nothing(...reasons[state])];
}

/**
 * The first records of a directory, and a download of its one part or of all of it.
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function firstRecords(path, signal) {
  /** @type {Listing} */
  const listing = await get("files", { path, limit: 1000 }, signal);
  const parts = listing.entries.filter((entry) => !/^[_.]/.test(entry.name));
  const first = parts.find((entry) => entry.size && !entry.directory);
  /** @type {TextPage | null} */
  const page = first?.path ? await get("files/text", { path: first.path }, signal) : null;
  const whole = (parts.length === 1 && parts[0].path) || listing.path;
  const about = first && `The first records of ${first.name} (${bytes(first.size)})`;
  return [
    h(
      "div",
      "toolbar",
      h("span", "muted grow", about ?? "There are no records at the top of this directory."),
      h("a", { href: filesLink(listing.path), className: "button" }, "Browse"),
      button("Download", () => download(whole), "primary"),
    ),
    page?.columns && schema(page.columns),
    page && textBlock("records", page.text.split("\n", FIRST_RECORDS).join("\n")),
  ];
}

/** @param {Job} job */
function counters(job) {
  if (!job.counters.length) return [nothing("No counters have been reported.")];
  const groups = h("div", "counters headless");
  for (const group of new Set(job.counters.map((counter) => counter.group))) {
    const members = job.counters.filter((counter) => counter.group === group);
    const rows = members.map((counter) => [counter.name, count(BigInt(counter.exact))]);
    const names = members.map((counter) => counter.name);
    groups.append(keyed(group, h("div", {}, h("h3", {}, group), table(["Counter:", "Value:number"], rows, names))));
  }
  return [groups];
}

/**
 * @param {string} value What the filter starts with.
 * @returns {Panel}
 */
export function configurationPanel(value) {
  const filter = textInput({ type: "search", value, placeholder: "Filter", ariaLabel: "Filter" });
  const list = h("div", "settings headless");
  /** @type {{id: string, settings: Record<string, string>} | null} */
  let known = null;
  const show = () => {
    const wanted = filter.value.toLowerCase();
    const rows = Object.entries(known?.settings ?? {}).filter((pair) => pair.join("=").toLowerCase().includes(wanted));
    update(list, rows.length ? table(["Key:", "Value:"], rows) : nothing(known ? "No setting matches." : NO_JOB));
  };
  filter.oninput = () => {
    remember({ filter: filter.value });
    show();
  };
  /** @type {Panel["refresh"]} */
  const refresh = async ({ job }, signal) => {
    if (job && job.id !== known?.id) {
      known = { id: job.id, settings: await get(`${jobResource(job.id)}/configuration`, {}, signal) };
    }
    show();
  };
  return { element: h("div", "stack", filter, list), refresh };
}
