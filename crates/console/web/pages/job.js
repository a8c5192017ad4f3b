// One job. A run's page is that of its latest job, with the state of the whole command on top.

/** @import { Job, Route, Run } from "./types.js" */
/** @import { Child } from "./dom.js" */
/** @import { Panel, Shown } from "./panels.js" */
import { jobLink, remember, setTitle } from "./address.js";
import { call, get, jobResource } from "./api.js";
import { partitions, statuses, timeline } from "./charts.js";
import { button, dialog } from "./dialog.js";
import { fill, h, update } from "./dom.js";
import { choices, commandLine } from "./fields.js";
import { count, duration, elapsed, isFinished, place, plural, time } from "./format.js";
import { newest, poll } from "./loading.js";
import { logsPanel } from "./logs.js";
import { configurationPanel, countersPanel, outputPanel } from "./panels.js";
import { badge, bar, card, problem, textBlock } from "./widgets.js";

/** A shorter wait in the queue, in milliseconds, is not mentioned. */
const NOTABLE_WAIT = 1000;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Shown>}
 */
async function load(id, signal) {
  /** @type {Job | Run} */
  const subject = await get(jobResource(id), {}, signal);
  if (!("jobs" in subject)) {
    return { subject, job: subject, run: subject.run ? await get(jobResource(subject.run), {}, signal) : null };
  }
  // The job that explains the run's state: one that still runs, or the first that did not succeed, or the last.
  const { jobs } = subject;
  const culprit = jobs.find((job) => job.state !== "SUCCEEDED" && job.state === subject.state);
  const telling = jobs.findLast((job) => !isFinished(job.state)) ?? culprit ?? jobs.at(-1);
  return { subject, run: subject, job: telling ? await get(jobResource(telling.id), {}, signal) : null };
}

/** @param {Shown} shown */
const hasEnded = ({ subject, run }) => isFinished(subject.state) && isFinished((run ?? subject).state);

/** @param {Shown} shown */
const nameOf = ({ subject, job }) => job?.name || subject.name || subject.id;

/**
 * Killing only the job would leave its driver free to submit the next, so the whole run is killed.
 * @param {Shown} shown
 */
function askToKill(shown) {
  const { subject, run } = shown;
  const scope = run ? "Its command ends, with every job that it has submitted." : "Its command may submit more jobs.";
  /** @param {AbortSignal} signal */
  const action = (signal) => call("POST", `${jobResource((run ?? subject).id)}/kill`, { signal });
  const content = [h("p", {}, h("b", {}, nameOf(shown))), h("p", {}, scope)];
  return dialog("Kill this job?", content, { label: "Kill it", kind: "danger", action });
}

/** @param {Shown} shown */
function heading(shown) {
  const { subject, job, run } = shown;
  const again = h("a", { href: `#/submit?again=${(run ?? subject).id}`, className: "button" }, "Run again");
  return [
    h("div", "grow", h("h1", {}, nameOf(shown), " ", badge(subject.state)), h("div", "id", (job ?? subject).id)),
    hasEnded(shown) ? subject.command && again : button("Kill", () => askToKill(shown), "danger"),
  ];
}

/**
 * How the command stands if that differs from this job, why it failed, and what it printed.
 * @param {Shown} shown
 */
function outcome({ subject, job, run }) {
  const failure = subject.state === "FAILED" && ((job?.state === "FAILED" && job.failure) || subject.failure);
  const whole = run && h("a", { href: jobLink(run.id) }, "The command that submitted this job");
  return [
    run && run.state !== subject.state && h("p", "whole", whole, " ", badge(run.state)),
    failure && h("section", "card cause", h("h2", {}, "Why it failed"), textBlock("", failure)),
    run?.printed && h("section", "card printed", h("h2", {}, "What the command printed"), textBlock("", run.printed)),
  ];
}

/**
 * @param {string} label
 * @param {number} tasks
 * @param {number} share
 */
function phase(label, tasks, share) {
  const number = h("span", "muted grow", plural(tasks, "task"));
  const text = h("div", "toolbar", h("b", {}, label), number, `${Math.floor(share * 100)}%`);
  return h("div", label.toLowerCase(), text, bar(label, share));
}

/** @type {(label: string, ...value: Child[]) => HTMLElement} */
const fact = (label, ...value) => h("div", {}, h("dt", {}, label), h("dd", {}, ...value));

/** @param {Shown} shown */
function facts({ subject, job, run }) {
  const tracking = job?.tracking_url && /^https?:\/\//.test(job.tracking_url) ? job.tracking_url : null;
  const where = place((job ?? subject).place);
  // A run of one job has that job's times, as the list of jobs shows them.
  const timed = job && run?.jobs.length === 1 && job.state === subject.state ? job : subject;
  const waited = run && run.waited >= NOTABLE_WAIT && h("div", "muted", `${duration(run.waited)} in the queue`);
  return h(
    "dl",
    "facts",
    fact("Where", tracking ? h("a", { href: tracking, target: "_blank", rel: "noreferrer" }, where) : where),
    fact("User", subject.user),
    fact("Started", time(timed.started)),
    fact("Took", subject.state !== "QUEUED" && elapsed(timed), waited),
  );
}

/** @param {Shown} shown */
function paths({ job, run }) {
  if (!job) return null;
  const unnamed = job.input_count - job.inputs.length;
  const more = unnamed > 0 && h("div", "muted", `and ${count(unnamed)} more, under Configuration`);
  const steps = (run?.jobs ?? []).map((step) =>
    h("div", {}, h("a", { href: jobLink(step.id) }, step.name), " ", badge(step.state)),
  );
  return h(
    "dl",
    "facts paths",
    job.inputs.length > 0 && fact("Input", ...job.inputs.map((input) => h("div", {}, input)), more),
    job.output && fact("Output", job.output),
    steps.length > 1 && fact("Steps", ...steps),
  );
}

/** @param {Shown} shown */
function summary(shown) {
  const { subject, job, run } = shown;
  const command = run?.command ?? subject.command;
  const reduce = job && job.reduces > 0 && phase("Reduce", job.reduces, job.reduce_progress);
  const phases = job && h("div", "pair", phase("Map", job.maps, job.map_progress), reduce);
  return [facts(shown), paths(shown), phases, command && commandLine(command)];
}

/** @param {Shown} shown */
function firstTab({ subject, job }) {
  if (subject.state === "SUCCEEDED" && job?.output) return "Output";
  return job && !isFinished(subject.state) ? "Counters" : "Logs";
}

/** @param {Route} route */
export async function jobView({ id, query, signal }) {
  let shown = await load(id, signal);
  /** @type {Record<string, Panel>} */
  const panels = {
    Output: outputPanel(),
    Counters: countersPanel(),
    Logs: logsPanel(),
    Configuration: configurationPanel(query.get("filter") ?? ""),
  };
  const tabs = Object.keys(panels).map((name) => /** @type {[string, string]} */ ([name, name]));
  let chosenTab = Object.keys(panels).find((name) => name === query.get("tab"));
  const [title, notice, ending, overview] = [h("div", "title"), h("div"), h("div", "stack"), h("div", "card stack")];
  const [charts, tabBar, trouble, holder] = [h("div", "pair"), h("div"), h("div"), h("div")];

  /** @param {string} tab */
  const choose = (tab) => {
    chosenTab = tab;
    remember({ tab });
    void drawPanel();
  };
  const drawPanel = newest(
    signal,
    (current) => {
      const tab = chosenTab ?? firstTab(shown);
      update(tabBar, choices(tabs, tab, choose, "tabs"));
      const { element, refresh } = panels[tab];
      if (holder.firstChild !== element) fill(holder, element);
      return refresh(shown, current);
    },
    () => update(trouble),
    (error) => update(trouble, problem(error), button("Try again", drawPanel)),
  );
  // A tab that the user is reading stays when the job ends.
  holder.onpointerdown =
    holder.onwheel =
    holder.onkeydown =
      () => {
        chosenTab ??= firstTab(shown);
      };
  const draw = () => {
    const { subject, job } = shown;
    setTitle(`${nameOf(shown)} · ${badge(subject.state).textContent} · ${(job ?? subject).id}`);
    update(title, ...heading(shown));
    update(ending, ...outcome(shown));
    update(overview, ...summary(shown));
    update(charts, job && card("Tasks", timeline(job), statuses(job)), job && card("Partition sizes", partitions(job)));
    return drawPanel();
  };

  const drawn = draw();
  void poll(signal, 500, async () => {
    await drawn;
    if (hasEnded(shown)) return false;
    try {
      shown = await load(id, signal);
      update(notice);
      await draw();
    } catch (error) {
      update(notice, problem(error));
    }
  });
  const details = h("div", "card flush", tabBar, h("div", "panel stack", trouble, holder));
  return h("div", "stack", title, notice, ending, overview, charts, details);
}
