// The form that submits a job, beside its plan.

/** @import { Place, Program, Route } from "./types.js" */
import { remember, setTitle } from "./address.js";
import { get, jobResource } from "./api.js";
import { button } from "./dialog.js";
import { fill, h } from "./dom.js";
import { blankDraft, draftOf, findDraft, openDraft, saveDraft } from "./draft.js";
import { choices, field } from "./fields.js";
import { Form } from "./form.js";
import { pick } from "./picker.js";
import { planPane } from "./plan.js";
import { EDITORS } from "./programs.js";
import { lines, partsOf } from "./request.js";
import { card } from "./widgets.js";

/** @type {[Program["kind"], string][]} */
const KINDS = [
  ["example", "Example"],
  ["python", "Python"],
  ["streaming", "Scripts"],
  ["jar", "Java jar"],
  ["executable", "Rust"],
];

/** @type {[Place, string][]} */
const PLACES = [
  ["local", "This machine"],
  ["cluster", "Cluster"],
];

/** @param {Form} form */
function dataCard(form) {
  const { info, draft } = form;
  const pickInput = async () => {
    const path = await pick(info, "Choose the input", "input");
    // An input is a pattern, in which these characters have a meaning.
    const pattern = path?.replace(/[\\*?[\]{}]/g, "\\$&");
    if (pattern) form.set("inputs", [...new Set([...lines(draft.text.inputs), pattern])].join("\n"));
  };
  const pickOutput = async () => {
    const path = await pick(info, "Choose where the output goes", "output");
    if (path) form.set("output", path);
  };
  const parts = partsOf(info, draft);
  const start = info.hdfs ? `your home directory on ${info.hdfs}` : info.directory;
  const inputs = field("Input", form.lines("inputs", "A file, directory or pattern on each line"), {
    beside: button("Choose input", pickInput),
    hint: `Relative names start at ${start}.`,
  });
  const output = field("Output", form.line("output", "A directory that does not exist yet"), {
    beside: button("Choose output", pickOutput),
  });
  const example = draft.kind === "streaming" ? "Other Streaming options, such as -cmdenv LANG=C" : "Optional";
  const rest = field("Arguments", form.line("arguments", example), {
    hint: "They end the command, and are split as by a shell: put a word with spaces or backslashes in 'single quotes'.",
  });
  // An example has fields for all its operands, but a request through the API may have used this one.
  const hasRest = !["example", "earlier"].includes(draft.kind) || draft.text.arguments !== "";
  return (parts.output || hasRest) && card("Data", parts.inputs && inputs, parts.output && output, hasRest && rest);
}

/** @param {Form} form */
function settingsCard(form) {
  const name = field("Job name", form.line("name", "Optional"));
  const reducers = field("Reducers", form.line("reducers", "Optional"));
  const properties = field("Properties", form.lines("properties", "key=value on each line"), {
    hint: 'Spaces around a value are dropped. To keep them, or to write a tab, put it in double quotes: "\\t".',
  });
  return card("Settings", h("div", "fields", name, reducers), properties);
}

/** @param {Form} form */
function placeChoice({ info, draft }) {
  if (draft.kind === "earlier") return null;
  if (info.place === "local") return h("span", "muted", "Runs on this machine; no cluster is configured.");
  if (!partsOf(info, draft).settings) return h("span", "muted", "Runs on the cluster.");
  return choices(PLACES, draft.place, (place) => {
    draft.place = place;
    saveDraft(draft);
  });
}

/**
 * `?again=ID` and `?new` start a draft. Otherwise the form goes on with the one in the address, or the latest.
 * @param {Route} route
 */
async function draftFor({ info, query, signal }) {
  const again = query.get("again");
  if (again) return draftOf(info, await get(`${jobResource(again)}/request`, {}, signal));
  return (!query.has("new") && findDraft(query.get("draft"))) || blankDraft(info);
}

/** @param {Route} route */
export async function submitView(route) {
  const { info, signal } = route;
  const draft = await draftFor(route);
  remember({ again: "", new: "", draft: draft.id });
  setTitle("Submit");
  const plan = planPane(info, draft, signal);
  const [editor, others, where] = [h("div", "stack"), h("div", "stack"), h("div")];

  const build = () => {
    const focused = document.activeElement?.ariaLabel;
    const form = new Form(info, draft, rebuild);
    fill(editor, ...EDITORS[draft.kind](form));
    fill(others, dataCard(form), partsOf(info, draft).settings && settingsCard(form));
    fill(where, placeChoice(form));
    // The control that asked for the new form is part of it.
    for (const control of editor.querySelectorAll("select, input")) {
      if (focused && control.ariaLabel === focused) /** @type {HTMLElement} */ (control).focus();
    }
    return form;
  };
  const rebuild = () => {
    form = build();
    saveDraft(draft);
  };
  let form = build();
  openDraft(draft, signal, () => {
    form.refresh();
    plan.replan();
  });

  const kinds = choices(KINDS, draft.kind, (kind) => {
    draft.kind = kind;
    rebuild();
  });
  const program = card("Program", draft.kind !== "earlier" && kinds, editor);
  const planCard = card("Plan", ...plan.content, h("div", "toolbar launch", where, plan.launch));
  const clear = h("a", { href: "#/submit?new", className: "button" }, "Empty form");
  return h(
    "div",
    "stack",
    h("div", "title", h("h1", {}, "Submit a job"), clear),
    h("div", "pair submit", h("div", "stack", program, others), planCard),
  );
}
