// The part of the submission form that says what to run: one editor for each kind of program.

/** @import { Info, JobRequest, Program } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { baseName } from "./format.js";
import { button, field, fileChooser, problem, textInput, uploadAll } from "./widgets.js";

/**
 * @typedef {object} Editor
 * @property {Child[]} content
 * @property {() => {program: Program, files?: string[]} | null} read Null until there is enough to run.
 * @property {() => string} argumentHint
 */
/** @typedef {{info: Info, changed: () => void, earlier?: JobRequest}} Setting */

const INTERPRETERS = { py: "python3", sh: "sh", awk: "awk -f", rb: "ruby", pl: "perl", js: "node", R: "Rscript" };

/**
 * A drop zone and the files that it has uploaded.
 * @param {Setting} setting
 * @param {string} label
 * @param {Partial<HTMLInputElement>} properties
 * @param {string[]} paths
 * @param {() => unknown} [arrived]
 */
function uploads({ info, changed }, label, properties, paths, arrived) {
  const [status, chips] = [h("div"), h("div", "chips")];
  /** @param {string[]} kept */
  const keep = async (kept) => {
    paths.splice(0, paths.length, ...kept);
    fill(chips, ...paths.map(chip));
    await arrived?.();
    changed();
  };
  /** @param {string} path */
  const chip = (path) => {
    const remove = button("×", () => keep(paths.filter((other) => other !== path)), "quiet");
    return h("span", {}, baseName(path), Object.assign(remove, { ariaLabel: "Remove" }));
  };
  const zone = fileChooser(label, "drop", properties, async (files) => {
    const sent = await uploadAll(files, { status, limit: info.upload_limit }, (file) => [
      `uploads/${encodeURIComponent(file.name)}`,
      {},
    ]);
    const older = paths.filter((path) => !sent.map(baseName).includes(baseName(path)));
    await keep([...older, ...sent].slice(properties.multiple ? 0 : -1));
  });
  fill(chips, ...paths.map(chip));
  return [zone, status, chips];
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function example({ info: { examples }, earlier }) {
  const select = h(
    "select",
    {},
    ...examples.map(({ name, about }) => h("option", { value: name }, `${name}: ${about}`)),
  );
  if (earlier?.program.kind === "example") select.value = earlier.program.name;
  return {
    content: [field("Example", select)],
    read: () => ({ program: { kind: "example", name: select.value } }),
    argumentHint: () => examples[select.selectedIndex]?.usage.replace(/^IN\S* OUT ?/, "") ?? "",
  };
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function jar(setting) {
  const earlier = setting.earlier?.program.kind === "jar" ? setting.earlier.program : null;
  const paths = earlier ? [earlier.path] : [];
  const [select, note] = [h("select"), h("div")];
  /** @param {string | null} [chosen] */
  const offer = async (chosen) => {
    fill(select);
    fill(note);
    if (!paths.length) return;
    try {
      /** @type {{manifest: string | null, classes: string[]}} */
      const { manifest, classes } = await get("main-classes", { path: paths[0] });
      // Hadoop always runs the manifest's class, and would take another's name for its first argument.
      const options = manifest
        ? [h("option", { value: "" }, `${manifest} (from the manifest)`)]
        : classes.map((name) => h("option", { selected: name === chosen }, name));
      fill(select, ...options);
      fill(note, options.length ? field("Main class", select) : problem("No class in this jar has a main method."));
    } catch (error) {
      fill(note, problem(error));
    }
  };
  void offer(earlier?.main).then(setting.changed);
  const hint = h(
    "p",
    "hint",
    "The driver gets properties as -D options, as ToolRunner reads them, then the input, the output and the arguments.",
  );
  return {
    content: [...uploads(setting, "Drop a jar here, or choose one", { accept: ".jar" }, paths, offer), note, hint],
    read: () => (select.length ? { program: { kind: "jar", path: paths[0], main: select.value || null } } : null),
    argumentHint: () => "The driver's other arguments",
  };
}

/**
 * The command that would run an uploaded script.
 * @param {string} name
 */
function commandFor(name) {
  const interpreter = Object.entries(INTERPRETERS).find(([suffix]) => name.endsWith(`.${suffix}`))?.[1];
  const word = /^[\w.-]+$/.test(name) ? name : `"${name}"`;
  return interpreter ? `${interpreter} ${word}` : word;
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function streaming(setting) {
  const earlier = setting.earlier?.program.kind === "streaming" ? setting.earlier.program : null;
  const files = [...((earlier && setting.earlier?.files) ?? [])];
  const mapper = textInput({ value: earlier?.mapper ?? "", placeholder: "python3 mapper.py" });
  const reducer = textInput({ value: earlier?.reducer ?? "", placeholder: "Optional" });
  const combiner = textInput({ value: earlier?.combiner ?? "", placeholder: "Optional" });
  const suggest = () => {
    for (const [role, input] of Object.entries({ map: mapper, red: reducer, comb: combiner })) {
      const name = files.map(baseName).find((each) => each.toLowerCase().includes(role));
      if (name) input.value ||= commandFor(name);
    }
  };
  const commands = h("div", "fields", field("Mapper", mapper), field("Reducer", reducer), field("Combiner", combiner));
  /** @returns {Program} */
  const program = () => ({
    kind: "streaming",
    mapper: mapper.value,
    reducer: reducer.value || null,
    combiner: combiner.value || null,
  });
  return {
    content: [
      ...uploads(setting, "Drop scripts and their files here, or choose them", { multiple: true }, files, suggest),
      commands,
    ],
    read: () => (mapper.value ? { program: program(), files } : null),
    argumentHint: () => "Other Streaming options, such as: -cmdenv LANG=C",
  };
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function executable(setting) {
  const paths = setting.earlier?.program.kind === "executable" ? [setting.earlier.program.path] : [];
  return {
    content: uploads(setting, "Drop a Rust job's executable here, or choose one", {}, paths),
    read: () => (paths.length ? { program: { kind: "executable", path: paths[0] } } : null),
    argumentHint: () => "The job's other arguments",
  };
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function python(setting) {
  const earlier = setting.earlier?.program.kind === "python" ? setting.earlier.program : null;
  const script = earlier ? [earlier.path] : [];
  const modules = [...(earlier?.modules ?? [])];
  const files = [...((earlier && setting.earlier?.files) ?? [])];
  const interpreter = textInput({ value: earlier?.interpreter ?? "", placeholder: "python3" });
  const hint = "It needs the howdah package. For a virtual environment, give the path of its bin/python.";
  /** @returns {Program} */
  const program = () => ({ kind: "python", path: script[0], interpreter: interpreter.value || null, modules });
  return {
    content: [
      ...uploads(setting, "Drop the job's script here, or choose it", { accept: ".py" }, script),
      ...uploads(setting, "Modules that it imports, if any", { accept: ".py", multiple: true }, modules),
      ...uploads(setting, "Side files, if any", { multiple: true }, files),
      field("Interpreter", interpreter),
      h("p", "hint", hint),
    ],
    read: () => (script.length ? { program: program(), files } : null),
    argumentHint: () => "The job's other arguments",
  };
}

/**
 * @param {Setting} setting
 * @returns {Editor}
 */
function earlierJob({ earlier }) {
  const about = "This job was started from a shell. Its command runs again in the same directory, with a new output.";
  return { content: [h("p", "hint", about)], read: () => earlier ?? null, argumentHint: () => "" };
}

export const EDITORS = { example, python, streaming, jar, executable, earlier: earlierJob };
