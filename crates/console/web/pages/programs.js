// The part of the submission form that says what to run: one editor for each kind of program.

/** @import { MainClasses, Program } from "./types.js" */
/** @import { Child } from "./dom.js" */
/** @import { Form } from "./form.js" */
import { get } from "./api.js";
import { h } from "./dom.js";
import { saveDraft } from "./draft.js";
import { operandsOf } from "./examples.js";
import { field, textInput } from "./fields.js";
import { hint } from "./widgets.js";

const INTERPRETERS = { py: "python3", sh: "sh", awk: "awk -f", rb: "ruby", pl: "perl", js: "node", R: "Rscript" };

/** @param {Form} form */
function example({ info, draft, rebuild }) {
  const select = h("select");
  for (const { name, about } of info.examples) {
    select.append(h("option", { value: name, selected: name === draft.example }, `${name}: ${about}`));
  }
  select.onchange = () => {
    draft.example = select.value;
    rebuild();
  };
  const fields = h("div", "fields");
  for (const { name, label, isOptional } of operandsOf(info, draft.example).others) {
    const input = textInput({ value: draft.operands[name] ?? "", placeholder: isOptional ? "Optional" : "" });
    input.oninput = () => {
      draft.operands[name] = input.value;
      saveDraft(draft);
    };
    fields.append(field(label, input));
  }
  return [field("Example", select), fields];
}

/**
 * What a jar offers to run. It is asked for once for each jar, and the form is refreshed with the answer.
 * @param {Form} form
 */
function mainClasses(form) {
  /** @type {Map<string, MainClasses | null>} */
  const known = new Map();
  return () => {
    const path = form.draft.attached.jar[0]?.path;
    if (path && !known.has(path)) {
      known.set(path, null);
      /** @param {MainClasses} answer */
      const learn = (answer) => {
        known.set(path, answer);
        form.refresh();
      };
      // The plan says why a jar cannot be read.
      get("main-classes", { path }).then(learn, () => {});
    }
    return path ? known.get(path) : null;
  };
}

/** @param {Form} form */
function jar(form) {
  const { draft } = form;
  const offered = mainClasses(form);
  const classes = form.suggestions("main", () => (offered()?.manifest ? [] : (offered()?.classes ?? [])));
  const manifest = form.live("hint", () => [offered()?.manifest && `Its manifest names ${offered()?.manifest}.`]);
  const takesOptions = h("input", { type: "checkbox", checked: draft.takesOptions, ariaLabel: "Generic options" });
  takesOptions.onchange = () => {
    draft.takesOptions = takesOptions.checked;
    form.rebuild();
  };
  const about = "Generic options: the driver reads -D, as ToolRunner does. Only such a driver can be given settings.";
  return [
    form.attachments("jar", "Jar", { accept: ".jar" }),
    field("Main class", form.line("main"), { below: h("div", {}, classes, manifest) }),
    field("Program", form.line("subcommand", "Optional"), {
      hint: "For a jar that picks one of several programs by its first argument, such as wordcount in Hadoop's examples.",
    }),
    h("label", "check", takesOptions, about),
    draft.takesOptions && form.attachments("files", "Side files", { multiple: true }),
  ];
}

/**
 * The command that would run a script.
 * @param {string} name
 */
function commandFor(name) {
  const interpreter = Object.entries(INTERPRETERS).find(([suffix]) => name.endsWith(`.${suffix}`))?.[1];
  const word = /^[\w.-]+$/.test(name) ? name : `"${name}"`;
  return interpreter ? [`${interpreter} ${word}`] : [];
}

/** @param {Form} form */
function streaming(form) {
  const commands = () => form.draft.attached.files.flatMap(({ name }) => commandFor(name));
  /** @type {(label: string, key: "mapper" | "reducer" | "combiner", placeholder: string) => HTMLElement} */
  const stage = (label, key, placeholder) =>
    field(label, form.line(key, placeholder), { below: form.suggestions(key, commands) });
  return [
    form.attachments("files", "Scripts and their files", { multiple: true }),
    stage("Mapper", "mapper", "A command"),
    stage("Reducer", "reducer", "Optional"),
    stage("Combiner", "combiner", "Optional"),
    hint("A command is split at spaces, except inside quotes. No shell reads it: for a pipe, write sh -c '…'."),
  ];
}

/** @param {Form} form */
function executable(form) {
  return [form.attachments("executable", "Executable"), form.attachments("files", "Side files", { multiple: true })];
}

/** @param {Form} form */
function python(form) {
  return [
    form.attachments("script", "Script", { accept: ".py" }),
    form.attachments("modules", "Modules that it imports", { accept: ".py", multiple: true }),
    form.attachments("files", "Side files", { multiple: true }),
    field("Interpreter", form.line("interpreter", "python3"), {
      hint: "It needs the howdah package. For a virtual environment, give the path of its bin/python.",
    }),
  ];
}

function earlier() {
  return [
    hint("This job was started from a shell. Its command runs again in that directory, where relative names start."),
  ];
}

/** @type {Record<Program["kind"], (form: Form) => Child[]>} */
export const EDITORS = { example, python, streaming, jar, executable, earlier };
