// Turns a draft into a request. What the form shows is sent, and nothing else.

/** @import { Info, JobRequest, Program } from "./types.js" */
/** @import { Attachment, Draft } from "./draft.js" */
import { NAME, REDUCERS } from "./draft.js";
import { operandsOf } from "./examples.js";
import { parseProperties } from "./properties.js";

/** The form is not filled in yet, which is no mistake. */
export class Incomplete extends Error {}

/**
 * Which of the parts that programs share this draft's form has.
 * @param {Info} info
 * @param {Draft} draft
 */
export function partsOf(info, { kind, example, takesOptions, earlier }) {
  const hasPaths = kind === "example" ? operandsOf(info, example).hasPaths : kind !== "earlier";
  const settings = kind === "jar" ? takesOptions : kind !== "earlier";
  const output = hasPaths || (kind === "earlier" && earlier.hasOutput);
  return { inputs: hasPaths, output, settings, files: settings && kind !== "example" };
}

/** @param {string} text */
export const lines = (text) => text.split("\n").filter((line) => line.trim());

/** @param {Attachment[]} attachments */
function pathsOf(attachments) {
  const paths = [];
  for (const { name, path, isUploading } of attachments) {
    if (isUploading) throw new Incomplete(`Waiting for the upload of ${name}.`);
    if (!path) throw new Error(`${name} has not been uploaded. Upload it again, or remove it.`);
    paths.push(path);
  }
  return paths;
}

/**
 * @param {string | undefined} value
 * @param {string} ask
 */
function required(value, ask) {
  if (!value) throw new Incomplete(ask);
  return value;
}

/**
 * @param {Draft} draft
 * @returns {Program}
 */
function programOf({ kind, example, attached, text, earlier }) {
  switch (kind) {
    case "example":
      return { kind, name: example };
    case "streaming": {
      const mapper = required(text.mapper, "Fill in Mapper.");
      return { kind, mapper, reducer: text.reducer || null, combiner: text.combiner || null };
    }
    case "jar": {
      const path = required(pathsOf(attached.jar)[0], "Choose a jar.");
      return { kind, path, main: text.main || null, subcommand: text.subcommand || null };
    }
    case "executable":
      return { kind, path: required(pathsOf(attached.executable)[0], "Choose an executable.") };
    case "python": {
      const path = required(pathsOf(attached.script)[0], "Choose a script.");
      return { kind, path, interpreter: text.interpreter || null, modules: pathsOf(attached.modules) };
    }
    case "earlier":
      return { kind, job: earlier.job };
  }
}

/**
 * An example knows its operands by their places, so one that is missing would give the next another meaning.
 * @param {Info} info
 * @param {Draft} draft
 */
function operandsOfExample(info, { example, operands, text }) {
  const { hasOneInput, others } = operandsOf(info, example);
  if (hasOneInput && lines(text.inputs).length > 1) {
    throw new Error(`${example} takes one input. That may be a directory or a pattern.`);
  }
  const words = [];
  for (const { name, label, isOptional } of others) {
    if (operands[name]) words.push(operands[name]);
    else if (!isOptional && !text.arguments) throw new Incomplete(`Fill in ${label}.`);
  }
  return words;
}

/**
 * It throws what is missing or wrong.
 * @param {Info} info
 * @param {Draft} draft
 * @returns {JobRequest}
 */
export function requestOf(info, draft) {
  const { kind, text } = draft;
  const parts = partsOf(info, draft);
  const files = parts.files ? pathsOf(draft.attached.files) : [];
  const program = programOf(draft);
  const inputs = parts.inputs ? lines(text.inputs) : [];
  // Only the author of a program knows whether it needs these.
  if ((kind === "example" || kind === "streaming") && parts.inputs && !text.arguments) {
    required(inputs[0], "Fill in Input.");
    required(text.output, "Fill in Output.");
  }
  const named = { [NAME]: text.name, [REDUCERS]: text.reducers.trim() };
  return {
    program,
    files,
    inputs,
    output: (parts.output && text.output) || null,
    operands: kind === "example" ? operandsOfExample(info, draft) : [],
    arguments: text.arguments,
    properties: parts.settings ? parseProperties(text.properties, named) : {},
    place: parts.settings ? draft.place : null,
  };
}
