// Calls the REST API, and says on the page when an answer is late.

import { part, update } from "./dom.js";
import { askForToken, token } from "./token.js";

/** After this many milliseconds, an answer is late. */
const LATE = 1500;
const NO_ANSWER = "The console does not answer. Jobs that it started go on running.";

/** @typedef {Record<string, string | number | boolean>} Query */
/** @typedef {{status: number, text: string}} Reply */

/** A refusal by the console, or by a proxy in front of it. */
export class ApiError extends Error {
  /** @param {Reply} reply */
  constructor({ status, text }) {
    if (text.startsWith("{")) {
      const { error, hint } = JSON.parse(text);
      super(hint ? `${error}\n${hint}` : error);
    } else if (status === 413) {
      super("A proxy in front of the console refuses anything this large.");
    } else {
      super(status >= 502 ? NO_ANSWER : `A proxy in front of the console answers with status ${status}.`);
    }
    this.status = status;
  }
}

/** @param {string} id Of a job or a run. */
export const jobResource = (id) => `${id.startsWith("run_") ? "runs" : "jobs"}/${encodeURIComponent(id)}`;

/**
 * Relative, so that a proxy may serve the console below any path.
 * @param {string} resource
 * @param {Query} query
 */
function url(resource, query) {
  return `api/${resource}?${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, `${value}`]))}`;
}

/**
 * Sends a request until its token is accepted, and reads the answer.
 * @param {(authorization: string) => Promise<Reply>} send
 */
async function authorized(send) {
  for (;;) {
    const sent = token();
    const reply = await send(`Bearer ${encodeURIComponent(sent)}`);
    if (reply.status < 300) return JSON.parse(reply.text || "null");
    if (reply.status !== 401 || !reply.text.startsWith("{")) throw new ApiError(reply);
    if (token() === sent) await askForToken();
  }
}

/** @type {Map<number, string>} What each late request waits for. */
const late = new Map();

function showLate() {
  const subjects = [...new Set(late.values())];
  update(part("#waiting"), late.size > 0 && `Still waiting for ${subjects.join(", ")}…`);
}

/**
 * @template T
 * @param {string} method
 * @param {string} resource
 * @param {{query?: Query, body?: object, signal?: AbortSignal}} [options]
 * @returns {Promise<T>}
 */
export function call(method, resource, { query = {}, body, signal } = {}) {
  return authorized(async (authorization) => {
    const headers = { Authorization: authorization, "Content-Type": "application/json" };
    const timer = window.setTimeout(() => {
      late.set(timer, `${query.path ?? "an answer"}`);
      showLate();
    }, LATE);
    try {
      const response = await fetch(url(resource, query), { method, headers, body: JSON.stringify(body), signal });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      throw signal?.aborted ? error : new Error(NO_ANSWER);
    } finally {
      clearTimeout(timer);
      if (late.delete(timer)) showLate();
    }
  });
}

/**
 * @template T
 * @param {string} resource
 * @param {Query} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export const get = (resource, query, signal) => call("GET", resource, { query, signal });

/**
 * Sends a file. It takes XMLHttpRequest to learn the progress.
 * @param {string} resource
 * @param {File} file
 * @param {{query: Query, signal: AbortSignal, progress: (share: number) => void}} options
 * @returns {Promise<{path: string}>}
 */
export function put(resource, file, { query, signal, progress }) {
  /** @type {(authorization: string) => Promise<Reply>} */
  const send = (authorization) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open("PUT", url(resource, query));
      request.setRequestHeader("Authorization", authorization);
      request.upload.onprogress = (event) => progress(event.loaded / (event.total || 1));
      request.onload = () => resolve({ status: request.status, text: request.responseText });
      request.onerror = () => reject(new Error("The connection was cut, or the file cannot be read."));
      request.onabort = () => reject(signal.reason);
      signal.onabort = () => request.abort();
      request.send(file);
    });
  return authorized(send);
}
