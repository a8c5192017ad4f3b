// Opens the console in headless Chromium. `crates/cli/tests/console` starts the console and sets the variables.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** @param {string} name */
export function setting(name) {
  const value = process.env[name];
  assert.ok(value, `${name} is not set`);
  return value;
}

/** The address that the console printed, token included. */
export const address = setting("CONSOLE_ADDRESS");
/** The console's address without its token. */
export const site = address.split("#")[0];

const PATIENCE = 180_000;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  // Chromium's sandbox refuses to run as root.
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"],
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
    try {
      await page.goto(start);
      await steps(page);
    } catch (error) {
      console.error(faults.join("\n"), await page.locator("body").innerText());
      throw error;
    } finally {
      await page.close();
    }
    assert.deepEqual(faults, []);
  });
}

/**
 * Presses the last button of that name: a dialog's, if one is open.
 * @param {Page} page
 * @param {string} name
 */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).last().click();

/**
 * @param {Page} page
 * @param {string} name
 */
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).last().click();

/**
 * Waits until an element holds `text`.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} text
 */
export const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/**
 * Hands files to one of the page's file inputs.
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
 * Presses Download, and gives the saved file's name and text.
 * @param {Page} page
 */
export async function download(page) {
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  return [saved.suggestedFilename(), await readFile(await saved.path(), "utf8")];
}

/**
 * Makes the directory `notes & 100% #1`, and uploads, renames, reads and downloads a file in it. It ends on that
 * directory's page, whose only file is `bé.txt`.
 * @param {Page} page
 */
export async function workInNewDirectory(page) {
  await press(page, "New directory");
  await page.getByLabel("Name", { exact: true }).fill("notes & 100% #1");
  await press(page, "Create");
  await follow(page, "notes & 100% #1");
  await sees(page, ".entries", "This directory is empty");
  await upload(page, { "a.txt": "first line\n" });
  await press(page, "Rename");
  await page.getByLabel("Name", { exact: true }).fill("bé.txt");
  await press(page, "Rename");
  await follow(page, "bé.txt");
  await sees(page, "pre.page", "first line");
  assert.deepEqual(await download(page), ["bé.txt", "first line\n"]);

  await page.goBack();
  await upload(page, { "bé.txt": "another\n" });
  await sees(page, ".notice", "File exists");
}
