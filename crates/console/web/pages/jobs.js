// The list of jobs.

/** @import { JobList, Route, Summary } from "./types.js" */
import { jobLink, offsetIn, remember, setTitle } from "./address.js";
import { get } from "./api.js";
import { h, update } from "./dom.js";
import { choices, loadPage, pager, textInput } from "./fields.js";
import { elapsed, place, time } from "./format.js";
import { newest, poll } from "./loading.js";
import { badge, bar, nothing, problem, table } from "./widgets.js";

const COLUMNS = [
  "Job",
  "State:tight",
  "Where:extra tight",
  "User:extra tight",
  "Started:extra tight",
  "Took:extra number",
];

/** @type {[string, string][]} */
const STATES = [
  ["", "All"],
  ["QUEUED,PREP,RUNNING", "Active"],
  ["SUCCEEDED", "Succeeded"],
  ["FAILED,KILLED", "Failed"],
];

/** @param {Summary} job */
function row(job) {
  const name = h("a", { href: jobLink(job.id), className: "name" }, job.name || job.id);
  const state = h("div", {}, badge(job.state), job.state === "RUNNING" && bar("Progress", job.progress));
  const title = h("div", {}, name, h("div", "id", job.id));
  return [title, state, place(job.place), job.user, time(job.started), job.state === "QUEUED" ? "" : elapsed(job)];
}

/** @param {Route} route */
export async function jobsView({ query, signal }) {
  setTitle("Jobs");
  const page = {
    search: query.get("search") ?? "",
    state: query.get("state") ?? "",
    offset: offsetIn(query),
    limit: 50,
  };
  const [notice, list] = [h("div"), h("div", "card flush")];

  /** @param {Partial<typeof page>} change */
  const narrow = (change) => {
    Object.assign(page, { offset: 0 }, change);
    remember({ search: page.search, state: page.state, offset: page.offset });
    return load();
  };
  /** @param {JobList} found */
  const show = ({ jobs, total, cluster_problem }) => {
    update(notice, cluster_problem && h("p", "notice", `The cluster's jobs may be missing: ${cluster_problem}`));
    const none = page.search || page.state ? "No job matches." : "No jobs yet. Submit one here, or from a shell.";
    const ids = jobs.map((job) => job.id);
    const pages = pager(page, total, (offset) => narrow({ offset }));
    update(list, jobs.length ? table(COLUMNS, jobs.map(row), ids) : nothing(none), pages);
  };
  const load = newest(
    signal,
    (current) => loadPage(page, () => get("jobs", page, current)),
    show,
    (error) => update(notice, problem(error)),
  );

  const placeholder = "Search by name, id, user or path";
  const search = textInput({ type: "search", value: page.search, placeholder, ariaLabel: "Search" });
  search.oninput = () => narrow({ search: search.value });
  const states = choices(STATES, page.state, (state) => narrow({ state }));
  await load();
  void poll(signal, 1500, load);
  const create = h("a", { href: "#/submit?new", className: "button primary" }, "New job");
  return h(
    "div",
    "stack",
    h("div", "title", h("h1", {}, "Jobs"), create),
    h("div", "toolbar", search, states),
    notice,
    list,
  );
}
