// Uploads and downloads. They belong to the tab and not to a view, so they go on while the user moves about.

/** @import { Info, TicketStage } from "./types.js" */
import { ApiError, call, get, put } from "./api.js";
import { button } from "./dialog.js";
import { h, keyed, update } from "./dom.js";
import { baseName, bytes, child } from "./format.js";
import { pause } from "./loading.js";
import { bar, messageOf, visibleName } from "./widgets.js";

/** More would use up the connections that a browser opens to one site. */
const UPLOADS_AT_ONCE = 2;
const STORAGE_KEY = "transfers";

/**
 * @typedef {object} Transfer
 * @property {number} id
 * @property {string} name
 * @property {"waiting" | "uploading" | "downloading" | "done" | "failed"} stage
 * @property {string} [failure]
 * @property {number} [share]
 * @property {() => void} [cancel]
 */

/** @type {Transfer[]} */
let transfers = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]");
let lastId = Math.max(0, ...transfers.map((transfer) => transfer.id));
/** @type {(() => Promise<void>)[]} */
const queue = [];
let uploading = 0;

/** Fires `change` when a transfer moves on, and `stored` with the directory when a file has arrived in one. */
const events = new EventTarget();

/** @param {Transfer} transfer */
const isUnsent = (transfer) => transfer.stage === "waiting" || transfer.stage === "uploading";

addEventListener("beforeunload", (event) => transfers.some(isUnsent) && event.preventDefault());

/** Keeps what the tab must say if it is loaded again, and redraws. */
function changed() {
  if (transfers.every((transfer) => transfer.stage === "done")) transfers = [];
  const failures = [];
  for (const transfer of transfers.filter((each) => isUnsent(each) || each.stage === "failed")) {
    const { id, name, failure = "Not uploaded: the page was loaded again." } = transfer;
    failures.push({ id, name, stage: "failed", failure });
  }
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(failures));
  events.dispatchEvent(new Event("change"));
}

/**
 * @param {string} name
 * @param {Transfer["stage"]} stage
 */
function begin(name, stage) {
  /** @type {Transfer} */
  const transfer = { id: ++lastId, name, stage };
  transfers.push(transfer);
  return transfer;
}

/**
 * @param {Transfer} transfer
 * @param {string} [failure]
 */
function end(transfer, failure) {
  Object.assign(transfer, { stage: failure ? "failed" : "done", failure, cancel: undefined });
  changed();
}

async function workThroughQueue() {
  if (uploading === UPLOADS_AT_ONCE) return;
  uploading++;
  for (let send = queue.shift(); send; send = queue.shift()) await send();
  uploading--;
}

/**
 * Queues one file. Its failure is shown, and stops no other.
 * @param {Info} info
 * @param {File} file
 * @param {string} resource
 * @param {string} [path] Where it goes, unless the console chooses that.
 * @returns {Promise<string | null>} Its path, if it arrives.
 */
function upload(info, file, resource, path) {
  const transfer = begin(file.name, "waiting");
  const stop = new AbortController();
  /** @param {number} share */
  const progress = (share) => {
    Object.assign(transfer, { stage: "uploading", share });
    events.dispatchEvent(new Event("change"));
  };
  return new Promise((resolve) => {
    /** @param {string} why */
    const fail = (why) => {
      end(transfer, `Not uploaded: ${why}`);
      resolve(null);
    };
    transfer.cancel = () => {
      stop.abort();
      fail("you cancelled it.");
    };
    queue.push(async () => {
      const { signal } = stop;
      try {
        signal.throwIfAborted();
        // A browser may lose a refusal that comes while it is still sending, so the likely ones are found first.
        if (file.size > info.upload_limit) throw new Error(`it is larger than ${bytes(info.upload_limit)}, the limit.`);
        if (path && (await exists(path, signal))) throw new Error(`${path} exists already.`);
        const stored = await put(resource, file, { query: path ? { path } : {}, signal, progress });
        end(transfer);
        resolve(stored.path);
      } catch (error) {
        if (!signal.aborted) fail(messageOf(error));
      }
    });
    changed();
    void workThroughQueue();
  });
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function exists(path, signal) {
  try {
    await get("files", { path, limit: 0 }, signal);
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return false;
    throw error;
  }
}

/**
 * Uploads a script, a jar or an executable to the console's own directory.
 * @param {Info} info
 * @param {File} file
 */
export const uploadProgram = (info, file) => upload(info, file, `uploads/${encodeURIComponent(file.name)}`);

/**
 * @param {Info} info
 * @param {File[]} files
 * @param {string} directory
 */
export function uploadInto(info, files, directory) {
  for (const file of files) {
    void upload(info, file, "files/content", child(directory, file.name)).then((path) => {
      if (path) events.dispatchEvent(new CustomEvent("stored", { detail: directory }));
    });
  }
}

/**
 * Calls `listener` with the directory of each file that arrives, until `signal` fires.
 * @param {AbortSignal} signal
 * @param {(directory: string) => unknown} listener
 */
export function onStored(signal, listener) {
  events.addEventListener("stored", (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
}

/**
 * Has the browser save a file, or a directory as a tar archive. A link cannot carry the token, so it gets a ticket.
 * @param {string} path
 */
export async function download(path) {
  /** @type {{ticket: string}} */
  const { ticket } = await call("POST", "tickets", { query: { path } });
  h("a", { href: `downloads/${ticket}`, download: "" }).click();
  void watchDownload(ticket, begin(baseName(path) || path, "downloading"));
}

/**
 * A browser does not say why a download has failed, so the console is asked.
 * @param {string} ticket
 * @param {Transfer} transfer
 */
async function watchDownload(ticket, transfer) {
  try {
    for (;;) {
      await pause(300);
      /** @type {TicketStage} */
      const { stage, error } = await get(`tickets/${ticket}`);
      if (stage === "sent") return end(transfer);
      if (stage === "failed") return end(transfer, `Not downloaded: ${error}`);
      changed();
    }
  } catch (error) {
    end(transfer, `The download may have failed: ${messageOf(error)}`);
  }
}

const STAGES = { waiting: "Waiting", uploading: "Uploading", downloading: "Downloading", done: "Done", failed: "" };

/** @param {Transfer} transfer */
function row(transfer) {
  const { id, name, stage, failure, share = 0, cancel } = transfer;
  const dismiss = () => {
    transfers = transfers.filter((other) => other !== transfer);
    changed();
  };
  const line = h(
    "li",
    {},
    h("b", {}, visibleName(name)),
    failure ? h("span", { className: "failure", role: "alert" }, failure) : h("span", "muted", STAGES[stage]),
    stage === "uploading" && bar(`Upload of ${name}`, share),
    cancel && button("Cancel", cancel, "small"),
    failure && button("Dismiss", dismiss, "small"),
  );
  return keyed(`${id}`, line);
}

/**
 * A list of the transfers. It is empty when all have succeeded.
 * @param {AbortSignal} [signal] Fires when the list is no longer shown.
 */
export function transferList(signal) {
  const list = h("ul", { className: "transfers", ariaLabel: "Uploads and downloads" });
  const draw = () => update(list, ...transfers.map(row));
  events.addEventListener("change", draw, { signal });
  draw();
  return list;
}
