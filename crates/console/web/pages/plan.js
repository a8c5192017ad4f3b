// The plan beside the submission form: the command, the splits, any objection, and the button that runs the job.

/** @import { Info, JobRequest, Plan, Run } from "./types.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Child } from "./dom.js" */
import { jobLink } from "./address.js";
import { call } from "./api.js";
import { button } from "./dialog.js";
import { fill, h, update } from "./dom.js";
import { randomId, saveDraft } from "./draft.js";
import { commandLine, field, textInput } from "./fields.js";
import { baseName, bytes, count, plural } from "./format.js";
import { newest, pause } from "./loading.js";
import { Incomplete, requestOf } from "./request.js";
import { hint, problem, table } from "./widgets.js";

/** For how many milliseconds typing must pause before the job is planned. */
const TYPING_PAUSE = 200;

/** @param {NonNullable<Plan["input"]>} input */
function splits({ maps, files, splits, reasons, bytes: size }) {
  const rows = splits.map((split) => [
    h("span", { title: split.path }, baseName(split.path)),
    count(split.start),
    bytes(split.length),
  ]);
  const list = table(["Split of", "From byte:number", "Length:number"], rows);
  return [
    h("h3", {}, `${plural(maps, "map task")} for ${bytes(size)} in ${plural(files, "file")}`),
    h("div", { className: "splits", tabIndex: 0 }, list),
    rows.length < maps && hint(`These are the first ${rows.length}.`),
    ...reasons.map((reason) => hint(reason)),
  ];
}

/**
 * A field for each secret that an earlier job's command lacks. Their values are kept nowhere else.
 * @param {() => void} changed
 */
function secretFields(changed) {
  const element = h("div", "stack");
  /** @type {{word: string, input: HTMLInputElement}[]} */
  let secrets = [];
  return {
    element,
    /** Those that have been entered, up to the first that has not. */
    values() {
      const values = secrets.map(({ input }) => input.value);
      return values.includes("") ? values.slice(0, values.indexOf("")) : values;
    },
    /**
     * @param {string[]} words
     * @returns {boolean} Whether these are other words than before.
     */
    askFor(words) {
      if (JSON.stringify(words) === JSON.stringify(secrets.map(({ word }) => word))) return false;
      secrets = words.map((word) => ({ word, input: textInput({ type: "password", oninput: changed }) }));
      fill(element, ...secrets.map(({ word, input }) => field(`Secret in ${word}`, input)));
      return true;
    },
  };
}

/**
 * @param {Info} info
 * @param {Draft} draft
 * @param {AbortSignal} signal
 */
export function planPane(info, draft, signal) {
  const [verdict, details, launch] = [h("div", "stack"), h("div", "stack plan"), h("div", "run")];
  const secrets = secretFields(() => replan());

  /**
   * Only a request whose plan is shown, and has no objection, can be run.
   * @param {JobRequest | null} request
   * @param {Child[]} content
   */
  const conclude = (request, ...content) => {
    // Sent twice under one key, a request still makes one run.
    const key = randomId();
    update(verdict, ...content);
    update(launch, button("Run job", request && (() => submit(request, key)), "primary"));
    details.ariaBusy = null;
  };
  /**
   * @param {JobRequest} request
   * @param {string} key
   */
  const submit = async (request, key) => {
    try {
      /** @type {Run} */
      const run = await call("POST", "runs", { query: { check: true, key }, body: request });
      if (!signal.aborted) location.hash = jobLink(run.id);
    } catch (error) {
      update(verdict, problem(error));
    }
  };
  const again = () => button("Check again", replan, "small");
  /** @param {{request: JobRequest, plan: Plan}} planned */
  const show = ({ request, plan }) => {
    const { command, warning, free_output: free, input } = plan;
    // What was entered for other words must not be sent for these.
    if (secrets.askFor(plan.secrets) && request.secrets?.length) return replan();
    update(details, h("h3", {}, "The command"), commandLine(command), ...(input ? splits(input) : []));
    if (!warning) return conclude(request);
    const takeFree = () => {
      draft.text.output = free ?? "";
      saveDraft(draft);
    };
    const remedies = h("div", "toolbar", free && button(`Write to ${free}`, takeFree, "small"), again());
    conclude(null, h("p", { className: "notice objection", role: "alert" }, warning), remedies);
  };
  const load = newest(
    signal,
    async (current) => {
      const request = { ...requestOf(info, draft), secrets: secrets.values() };
      await pause(TYPING_PAUSE);
      /** @type {Plan} */
      const plan = await call("POST", "plan", { body: request, signal: current });
      return { request, plan };
    },
    show,
    (error) => {
      update(details);
      if (error instanceof Incomplete) conclude(null, hint(error.message));
      else conclude(null, problem(error), h("div", "toolbar", again()));
    },
  );
  const replan = () => {
    update(launch, button("Run job", null, "primary"));
    details.ariaBusy = "true";
    void load();
  };
  return { content: [verdict, secrets.element, details], launch, replan };
}
