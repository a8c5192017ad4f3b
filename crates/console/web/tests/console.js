// The console under test. `crates/cli/tests/console` starts it, sets the variables, and runs these files in its directory.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

/** @param {string} name */
export function setting(name) {
  const value = process.env[name];
  assert.ok(value, `${name} is not set`);
  return value;
}

/** How many milliseconds anything may take on a busy machine. */
export const PATIENCE = Number(process.env.CONSOLE_PATIENCE ?? 180_000);
/** The address that the console printed, token included. */
export const address = setting("CONSOLE_ADDRESS");
/** The console's address without its token. */
export const site = address.split("#")[0];
/** The console's one local directory. */
export const ROOT = process.cwd();
export const HOWDAH = setting("CONSOLE_HOWDAH");

export const WORDS = "to be or\nnot to be\n";
export const COUNTS = "be\t2\nnot\t1\nor\t1\nto\t2\n";

/**
 * Writes a file that may be run, and the directories above it.
 * @param {string} path
 * @param {string | Buffer} [content]
 */
export function write(path, content = "") {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
}

/**
 * Runs a script in which `howdah` is the executable under test, and gives the id of the last job that it submitted.
 * @param {string} script
 */
export async function shell(script) {
  const { stderr } = await promisify(execFile)("sh", ["-ec", `howdah() { "$0" "$@"; }; ${script}`, HOWDAH]);
  return stderr.match(/job_\d+_\d+/g)?.at(-1) ?? "";
}

/**
 * A line of a shell script that waits for a file, or for the end of the tests.
 * @param {string} name
 */
export const untilFile = (name) => `while [ -d ${ROOT} -a ! -e ${ROOT}/${name} ]; do sleep 0.05; done`;

/**
 * Starts another console on the same directory. It ends with this process, if not before.
 * @param {string[]} words Its command line.
 * @param {string} [home] Its `HOWDAH_HOME`.
 */
export async function serve(words, home = mkdtempSync(`${ROOT}/../home-`)) {
  const child = spawn(HOWDAH, words, { env: { ...process.env, HOWDAH_HOME: home } });
  process.on("exit", () => child.kill());
  const exited = once(child, "exit");
  const printed = once(createInterface(child.stdout), "line");
  let said = "";
  for await (const line of createInterface(child.stderr)) {
    said += `${line}\n`;
    if (line.startsWith("Listening on")) break;
  }
  const port = /Listening on \S+:(\d+)/.exec(said)?.[1];
  assert.ok(port, said);
  child.stderr.resume();
  const stop = async () => {
    child.kill();
    await exited;
  };
  return { address: String((await printed)[0]), port, home, stop };
}

/**
 * Listens on a free port, and passes each connection on. While `hold` is in force, nothing gets through.
 * @param {() => import("node:net").NetConnectOpts | null} target Null is a server that never answers.
 */
export async function relay(target) {
  /** @type {Promise<unknown>} */
  let open = Promise.resolve();
  const server = createServer((client) => {
    const options = target();
    client.unref().on("error", () => {});
    if (!options) return;
    const upstream = connect(options).unref();
    client.on("data", (bytes) => void open.then(() => upstream.write(bytes)));
    client.on("close", () => void open.then(() => upstream.end()));
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  /** Gives the function that lets everything through again. */
  const hold = () => {
    const { opened, release } = gate();
    open = opened;
    return release;
  };
  return { port, hold };
}

/** A promise, and the function that settles it. */
export function gate() {
  let release = () => {};
  /** @type {Promise<void>} */
  const opened = new Promise((resolve) => (release = resolve));
  return { opened, release };
}

/**
 * Starts a console whose default file system is an HDFS at a port of this machine.
 * @param {number} port
 */
export function serveHdfs(port) {
  const directory = mkdtempSync(`${ROOT}/../conf-`);
  const property = `<property><name>fs.defaultFS</name><value>hdfs://127.0.0.1:${port}</value></property>`;
  write(`${directory}/core-site.xml`, `<configuration>${property}</configuration>`);
  return serve(["--config", directory, "serve", "--port", "0"]);
}
