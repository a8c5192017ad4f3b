// The form that submits a job, beside a preview of its command line and its splits.

/** @import { JobRequest, Place, Plan, Program, Route, Run } from "./types.js" */
import { call, get } from "./api.js";
import { fill, h } from "./dom.js";
import { baseName, bytes, count, jobLink, jobResource, plural } from "./format.js";
import { pick } from "./picker.js";
import { EDITORS } from "./programs.js";
import { button, card, commandLine, field, newest, problem, table, tabs, textInput } from "./widgets.js";

const [NAME, REDUCERS] = ["mapreduce.job.name", "mapreduce.job.reduces"];

/** @type {[Program["kind"], string][]} */
const KINDS = [
  ["example", "Example"],
  ["python", "Python"],
  ["streaming", "Scripts"],
  ["jar", "Java jar"],
  ["executable", "Rust"],
];

/** @param {string} text */
const lines = (text) => text.split("\n").filter((line) => line.trim());

/**
 * @param {string[]} content
 * @param {string} placeholder
 */
const textArea = (content, placeholder) =>
  h("textarea", { value: content.join("\n"), placeholder, spellcheck: false, rows: 1 });

/** @param {string} text One `key=value` a line. */
function parseProperties(text) {
  const pairs = lines(text).map((line) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error(`“${line}” is not a property. Write each as key=value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1)];
  });
  return Object.fromEntries(pairs);
}

/**
 * The output of the next run: `out-2` after `out`, and `out-3` after that.
 * @param {string} path
 */
const successor = (path) => path.replace(/(?:-([1-9]\d?))?\/*$/, (_, n = 1) => `-${Number(n) + 1}`);

/** @param {Plan} plan */
function preview({ command, warning, input }) {
  const rows = input?.splits.map((split) => [
    h("span", { title: split.path }, baseName(split.path)),
    count(split.start),
    bytes(split.length),
  ]);
  return [
    warning && h("p", "notice", warning),
    h("h3", {}, "The same from a shell"),
    commandLine(command),
    ...(input && rows
      ? [
          h("h3", {}, `${plural(input.maps, "map task")} for ${bytes(input.bytes)} in ${plural(input.files, "file")}`),
          h("div", "splits", table(["Split of", "From byte:number", "Length:number"], rows)),
          rows.length < input.maps && h("p", "hint", `These are the first ${rows.length}.`),
          ...input.reasons.map((reason) => h("p", "hint", reason)),
        ]
      : []),
  ];
}

/** @param {Route} route */
export async function submitView({ info, query }) {
  const again = query.get("again");
  /** @type {JobRequest | undefined} */
  const earlier = again ? await get(`${jobResource(again)}/request`) : undefined;
  const { [NAME]: earlierName = "", [REDUCERS]: earlierReducers = "", ...others } = earlier?.properties ?? {};
  let kind = earlier?.program.kind ?? "example";
  const fixed = kind === "earlier";
  /** @type {Place} */
  let place = earlier?.place ?? info.place;
  let timer = 0;

  const inputs = textArea(earlier?.inputs ?? [], "A file, directory or pattern on each line");
  const output = textInput({
    value: earlier?.output ? successor(earlier.output) : "",
    placeholder: "A directory that does not exist yet",
  });
  const rest = textInput({ value: earlier?.arguments ?? "" });
  const name = textInput({ value: earlierName, placeholder: "Optional" });
  const reducers = textInput({ type: "number", min: "0", value: earlierReducers, placeholder: "1" });
  const properties = textArea(
    Object.entries(others).map((pair) => pair.join("=")),
    "key=value on each line",
  );
  const [editorPane, planPane] = [h("div", "stack"), h("div", "stack plan")];

  /** @returns {JobRequest | null} */
  const request = () => {
    const what = editors[kind]?.read();
    if (!what || !(inputs.value.trim() || output.value || rest.value)) return null;
    const named = Object.entries({ [NAME]: name.value, [REDUCERS]: reducers.value }).filter(([, value]) => value);
    const settings = { ...parseProperties(properties.value), ...Object.fromEntries(named) };
    return {
      ...what,
      inputs: lines(inputs.value),
      output: output.value || null,
      arguments: rest.value,
      properties: settings,
      place,
    };
  };
  const missing = "Choose a program and its input to see the command line and the splits.";
  const plan = newest(
    /** @returns {Promise<Plan | null>} */
    async () => {
      const job = request();
      return job && call("POST", "plan", {}, job);
    },
    (found) => fill(planPane, ...(found ? preview(found) : [h("p", "hint", missing)])),
    (error) => fill(planPane, problem(error)),
  );
  const changed = () => {
    rest.placeholder = editors[kind]?.argumentHint() || "None";
    clearTimeout(timer);
    timer = window.setTimeout(plan, 200);
  };

  /** @type {Partial<Record<Program["kind"], import("./programs.js").Editor>>} */
  const editors = {};
  /** @param {Program["kind"]} chosen */
  const edit = (chosen) => {
    kind = chosen;
    fill(editorPane, ...(editors[kind] ??= EDITORS[kind]({ info, changed, earlier })).content);
    changed();
  };
  const pickInput = async () => {
    const path = await pick(info, { title: "Choose the input" });
    // An input is a pattern, in which these characters have a meaning.
    if (path) inputs.value = [...lines(inputs.value), path.replace(/[\\*?[\]{}]/g, "\\$&")].join("\n");
    changed();
  };
  const pickOutput = async () => {
    output.value = (await pick(info, { title: "Choose where the output goes", fresh: "out" })) ?? output.value;
    changed();
  };
  const submit = async () => {
    const job = request();
    if (!job) throw new Error("Choose a program and its input first.");
    /** @type {Run} */
    const run = await call("POST", "runs", {}, job);
    location.hash = jobLink(run.id);
  };
  /** @param {Place} chosen */
  const move = (chosen) => {
    place = chosen;
    changed();
  };

  const where =
    info.place === "cluster"
      ? tabs(
          [
            ["local", "This machine"],
            ["cluster", "Cluster"],
          ],
          place,
          move,
        )
      : h("span", "muted", "Runs on this machine; no cluster is configured.");
  const form = h(
    "div",
    { className: "stack", oninput: changed },
    card("Program", !fixed && tabs(KINDS, kind, edit), editorPane),
    card(
      "Data",
      !fixed && field("Input", inputs, button("Choose input", pickInput)),
      field("Output", output, button("Choose output", pickOutput)),
      !fixed && field("Arguments", rest),
      fixed && rest.value !== "" && field("Values to enter again", rest),
    ),
    !fixed &&
      card(
        "Settings",
        h("div", "fields", field("Job name", name), field("Reducers", reducers)),
        field("Properties", properties),
      ),
  );
  edit(kind);
  await plan();
  const launch = h("div", "toolbar launch", !fixed && where, button("Run job", submit, "primary"));
  return h(
    "div",
    "stack",
    h("div", "title", h("h1", {}, again ? "Run again" : "Submit a job")),
    h("div", "pair submit", form, card("Plan", planPane, launch)),
  );
}
