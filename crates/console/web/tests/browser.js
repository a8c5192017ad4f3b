// Opens the console in headless Chromium, and does there what a user would.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { address, gate, PATIENCE, ROOT, site } from "./console.js";

/** @typedef {import("playwright-core").Page} Page */

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  // Chromium's sandbox refuses to run as root.
  chromiumSandbox: process.getuid?.() !== 0,
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1",
  ],
  timeout: PATIENCE,
});
after(() => browser.close());

/**
 * A test with a fresh profile. It fails on any script error, breach of the content policy or request to another site.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} steps
 * @param {string} [start]
 */
export function scenario(name, steps, start = address) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    page.setDefaultTimeout(PATIENCE);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(start.split("#")[0]) || faults.push(request.url()));
    page.on("dialog", (question) => question.accept());
    try {
      await page.goto(start);
      await steps(page);
    } catch (error) {
      console.error(faults.join("\n"), (await page.locator("body").innerText()).slice(0, 4000));
      throw error;
    } finally {
      await page.close();
    }
    assert.deepEqual(faults, []);
  });
}

/**
 * The last button of that name: a dialog's, if one is open.
 * @param {Page} page
 * @param {string} name
 */
export const button = (page, name) => page.getByRole("button", { name, exact: true }).last();

/** @type {(page: Page, name: string) => Promise<void>} */
export const press = (page, name) => button(page, name).click();

/** @type {(page: Page, name: string) => Promise<void>} */
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).last().click();

/** @type {(page: Page, label: string) => import("playwright-core").Locator} */
export const control = (page, label) => page.getByLabel(label, { exact: true });

/**
 * Fills in fields by their labels.
 * @param {Page} page
 * @param {Record<string, string>} values
 */
export async function enter(page, values) {
  for (const [label, value] of Object.entries(values)) await control(page, label).fill(value);
}

/**
 * Waits until an element holds `text`.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} text
 */
export const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** @type {(page: Page, id: string) => Promise<unknown>} */
export const openJob = (page, id) => page.goto(`${site}#/jobs/${id}`);

/** @type {(page: Page, name: string) => Promise<unknown>} */
export const openPath = (page, name) => page.goto(`${site}#/files?${new URLSearchParams({ path: `${ROOT}/${name}` })}`);

/**
 * Opens an empty form for one kind of program, and fills in fields.
 * @param {Page} page
 * @param {string} kind
 * @param {Record<string, string>} [values]
 */
export async function begin(page, kind, values = {}) {
  await follow(page, "Jobs");
  await follow(page, "New job");
  await press(page, kind);
  await enter(page, values);
}

/**
 * Waits for the end of the job whose page is open.
 * @param {Page} page
 * @param {string} state
 */
export async function ends(page, state) {
  await sees(page, "h1 .badge", /succeeded|failed|killed/);
  assert.equal(await page.locator("h1 .badge").textContent(), state);
}

/**
 * Runs the job of the form, and waits for its end.
 * @param {Page} page
 */
export async function run(page, state = "succeeded") {
  await press(page, "Run job");
  await ends(page, state);
}

/**
 * Waits until the plan objects, and checks that the job cannot be run.
 * @param {Page} page
 * @param {string | RegExp} text
 */
export async function objects(page, text) {
  await sees(page, ".submit > .card > .stack:not(.plan)", text);
  assert.ok(await button(page, "Run job").isDisabled());
}

/**
 * Hands files to one of the page's file inputs. The last is a dialog's.
 * @param {Page} page
 * @param {Record<string, string>} files
 * @param {number} [position]
 */
export function upload(page, files, position = 0) {
  const payloads = Object.entries(files).map(([name, text]) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(text),
  }));
  return page.locator("input[type=file]").nth(position).setInputFiles(payloads);
}

/**
 * Holds back the page's requests of one kind, and gives the function that lets them go.
 * @param {Page} page
 * @param {RegExp} url
 */
export async function delay(page, url) {
  const { opened, release } = gate();
  // The page may have given the request up by then.
  await page.route(url, (route) => opened.then(() => route.continue()).catch(() => {}));
  return release;
}

/**
 * Presses a button that downloads, and gives the saved file's name and text.
 * @param {Page} page
 */
export async function download(page, label = "Download") {
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, label)]);
  return [saved.suggestedFilename(), await readFile(await saved.path(), "utf8")];
}

/**
 * Makes the directory `notes & 100% #1`, and uploads, renames, reads and downloads a file in it. It ends on that
 * directory's page, whose only file is `bé.txt`.
 * @param {Page} page
 */
export async function workInNewDirectory(page) {
  await press(page, "New directory");
  await enter(page, { Name: "notes & 100% #1" });
  await press(page, "Create");
  await follow(page, "notes & 100% #1");
  await sees(page, ".entries", "This directory is empty");
  await upload(page, { "a.txt": "first line\n" });
  await press(page, "Rename");
  await enter(page, { Name: "bé.txt" });
  await press(page, "Rename");
  await follow(page, "bé.txt");
  await sees(page, "pre.page", "first line");
  assert.deepEqual(await download(page), ["bé.txt", "first line\n"]);

  await page.goBack();
  await sees(page, ".entries", "bé.txt");
  await upload(page, { "bé.txt": "another\n" });
  await sees(page, ".transfers", "exists already");
}
