// The main paths in Firefox, driven over WebDriver BiDi.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import puppeteer from "puppeteer-core";
import { address, PATIENCE, ROOT, write } from "./console.js";

test("Firefox uploads a script, runs it, downloads the output and reads a compressed file", async (context) => {
  write("in.gz", gzipSync(Array.from({ length: 9000 }, (_, n) => `line ${n}\n`).join("")));
  write("../count.sh", "wc -l\n");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
    extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": ROOT, "network.proxy.type": 0 },
    defaultViewport: { width: 1280, height: 1400 },
    timeout: PATIENCE,
  });
  context.after(() => browser.close());
  const [page] = await browser.pages();
  page.setDefaultTimeout(PATIENCE);
  /** @type {unknown[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));

  /** @type {(selector: string, text: string) => Promise<import("puppeteer-core").ElementHandle>} */
  const sees = async (selector, text) => {
    /** @type {(selector: string, text: string) => Element | undefined} */
    const find = (selector, text) =>
      [...document.querySelectorAll(selector)].find((each) => each.textContent?.includes(text));
    const found = await page.waitForFunction(find, { polling: "mutation" }, selector, text);
    return /** @type {import("puppeteer-core").ElementHandle} */ (found);
  };
  /** @param {string} label */
  const press = async (label) => (await sees("a, button:not([aria-disabled])", label)).click();

  await page.goto(address);
  await press("New job");
  await press("Scripts");
  await (await page.waitForSelector("input[type=file]"))?.uploadFile(`${ROOT}/../count.sh`);
  await sees(".chips [title^=file]", "count.sh");
  await press("sh count.sh");
  await page.type("[aria-label=Input]", "in.gz");
  await page.type("[aria-label=Output]", "out");
  await page.reload();
  await sees(".plan .command", "-mapper 'sh count.sh'");
  await press("Run job");
  await sees(".records", "9000");
  await press("Download");
  const saved = () => existsSync("part-00000") && readFileSync("part-00000", "utf8");
  for (const started = Date.now(); !saved() && Date.now() < started + PATIENCE;) await setTimeout(50);
  assert.equal(saved(), "9000\t\n");

  await press("Files");
  await press("in.gz");
  await press("Last");
  await sees("pre.page", "line 8999");
  assert.deepEqual(faults, []);
});
