// What has been entered into a submission form. The tab keeps each form's draft, so Back and a reload find it again.

/** @import { Info, JobRequest, Place, Program } from "./types.js" */
import { operandsOf } from "./examples.js";
import { baseName } from "./format.js";
import { formatProperties } from "./properties.js";

export const NAME = "mapreduce.job.name";
export const REDUCERS = "mapreduce.job.reduces";

/** @typedef {{name: string, path: string | null, isUploading?: boolean}} Attachment It has a path once it has arrived. */
/** @typedef {"jar" | "executable" | "script" | "modules" | "files"} Slot */
/** @typedef {ReturnType<typeof blankDraft>} Draft */

/** `crypto.randomUUID` is missing behind a proxy that has no TLS. */
export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** @param {Info} info */
export function blankDraft(info) {
  return {
    id: randomId(),
    /** @type {Program["kind"]} */
    kind: "example",
    example: info.examples[0].name,
    /** @type {Record<string, string>} The example's operands, by their names in its usage. */
    operands: {},
    /** @type {Record<Slot, Attachment[]>} */
    attached: { jar: [], executable: [], script: [], modules: [], files: [] },
    /** Whether a jar's driver reads Hadoop's generic options. */
    takesOptions: false,
    /** The job whose command line is to run again, and whether that names an output. */
    earlier: { job: "", hasOutput: false },
    /** @type {Place} */
    place: info.place,
    text: {
      mapper: "",
      reducer: "",
      combiner: "",
      main: "",
      subcommand: "",
      interpreter: "",
      inputs: "",
      output: "",
      arguments: "",
      name: "",
      reducers: "",
      properties: "",
    },
  };
}

/** @param {string} path */
export const attachmentAt = (path) => ({ name: baseName(path), path });

/** @param {string} word */
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The draft that repeats a request.
 * @param {Info} info
 * @param {JobRequest} request
 */
export function draftOf(info, request) {
  const draft = blankDraft(info);
  const { text, attached } = draft;
  const { program, files = [], inputs = [], properties = {} } = request;
  const { [NAME]: name = "", [REDUCERS]: reducers = "", ...others } = properties;
  Object.assign(text, { name, reducers, properties: formatProperties(others), inputs: inputs.join("\n") });
  text.output = request.output ?? "";
  attached.files = files.map(attachmentAt);
  draft.kind = program.kind;
  draft.place = request.place ?? info.place;
  const operands = [...(request.operands ?? [])];
  if (program.kind === "example") {
    draft.example = program.name;
    for (const operand of operandsOf(info, program.name).others) draft.operands[operand.name] = operands.shift() ?? "";
  } else if (program.kind === "streaming") {
    Object.assign(text, { mapper: program.mapper, reducer: program.reducer ?? "", combiner: program.combiner ?? "" });
  } else if (program.kind === "jar") {
    attached.jar = [attachmentAt(program.path)];
    Object.assign(text, { main: program.main ?? "", subcommand: program.subcommand ?? "" });
    draft.takesOptions = Object.keys(properties).length > 0 || files.length > 0 || draft.place !== info.place;
  } else if (program.kind === "executable") {
    attached.executable = [attachmentAt(program.path)];
  } else if (program.kind === "python") {
    attached.script = [attachmentAt(program.path)];
    attached.modules = (program.modules ?? []).map(attachmentAt);
    text.interpreter = program.interpreter ?? "";
  } else {
    draft.earlier = { job: program.job, hasOutput: Boolean(request.output) };
  }
  text.arguments = [...operands.map(quote), request.arguments].filter(Boolean).join(" ");
  return draft;
}

/** @type {Map<string, Draft>} An upload holds on to its draft, so a form that is opened again must get the same one. */
const opened = new Map();
const saves = new EventTarget();

/**
 * @param {string | null} id Without one, the draft of the form that was opened last.
 * @returns {Draft | null}
 */
export function findDraft(id) {
  const wanted = id ?? sessionStorage.getItem("draft") ?? "";
  return opened.get(wanted) ?? JSON.parse(sessionStorage.getItem(`draft-${wanted}`) ?? "null");
}

/**
 * Makes this the draft that Submit opens, and calls `listener` whenever it is saved, until `signal` fires.
 * @param {Draft} draft
 * @param {AbortSignal} signal
 * @param {() => void} listener
 */
export function openDraft(draft, signal, listener) {
  opened.set(draft.id, draft);
  sessionStorage.setItem("draft", draft.id);
  saves.addEventListener(draft.id, listener, { signal });
  saveDraft(draft);
}

/** @param {Draft} draft */
export function saveDraft(draft) {
  // No upload outlives a reload.
  const stored = JSON.stringify(draft, (key, value) => (key === "isUploading" ? undefined : value));
  sessionStorage.setItem(`draft-${draft.id}`, stored);
  saves.dispatchEvent(new Event(draft.id));
}
