// Contrast, names and roles by axe-core, use by keyboard alone, and narrow screens.

import assert from "node:assert/strict";
import axe from "axe-core";
import {
  begin,
  button,
  ends,
  enter,
  follow,
  objects,
  openJob,
  openPath,
  press,
  run,
  scenario,
  sees,
  upload,
} from "./browser.js";
import { shell, untilFile, WORDS, write } from "./console.js";

/** @typedef {import("./browser.js").Page} Page */

write("words.txt", WORDS);
write("long  name.txt", WORDS.repeat(4000));

/**
 * Checks the page against all rules, then its contrast in the dark, then its width on a phone.
 * @param {Page} page
 */
async function check(page) {
  /** @param {import("axe-core").RunOptions} options */
  const violations = async (options) => {
    const run = (/** @type {object} */ given) =>
      Reflect.get(window, "axe").run({ ...given, resultTypes: ["violations"] });
    /** @type {import("axe-core").AxeResults} */
    const results = await page.evaluate(run, options);
    assert.ok(results.passes.length > 0);
    return results.violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  };
  assert.deepEqual(await violations({ preload: false }), []);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.deepEqual(await violations({ preload: false, runOnly: ["color-contrast"] }), []);
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await page.setViewportSize({ width: 1280, height: 860 });
}

scenario("every page passes the checker, in light and dark, and fits a phone", async (page) => {
  await page.evaluate(axe.source);
  await begin(page, "Scripts", { Input: "words.txt", Output: "words.txt", Mapper: "sh fail.sh" });
  await upload(page, { "fail.sh": "echo why >&2; exit 1\n" });
  await objects(page, "exists already");
  await check(page);
  await enter(page, { Output: "failed" });
  await run(page, "failed");
  await sees(page, ".log", "why");
  await check(page);

  await openJob(page, await shell("howdah example wordcount -D mapreduce.job.reduces=3 words.txt counts"));
  await sees(page, ".records", "\t");
  await check(page);
  const held = `howdah streaming -input words.txt -mapper "sh -c '${untilFile("never")}'" -background`;
  await shell(`howdah job -kill ${await shell(`${held} -output killed`)}`);
  const running = await shell(`${held} -output held`);
  await follow(page, "Jobs");
  await sees(page, "table", /running.*killed/);
  await check(page);
  await shell(`howdah job -kill ${running}`);

  await follow(page, "Files");
  await upload(page, { "words.txt": "" });
  await sees(page, ".transfers", "exists already");
  await check(page);
  await press(page, "Delete");
  await sees(page, "dialog", "no trash");
  await check(page);
  await openPath(page, "long  name.txt");
  await sees(page, "pre.page", "to be");
  await check(page);
});

scenario("a job is submitted and read with the keyboard alone", async (page) => {
  /**
   * Presses Tab until the control of that name has the focus, and then a key.
   * @param {string} name
   */
  const use = async (name, key = "Enter") => {
    for (let presses = 0; presses < 80; presses++) {
      await page.keyboard.press("Tab");
      const focused = await page.evaluate(
        () => document.activeElement?.ariaLabel ?? document.activeElement?.textContent,
      );
      if (focused === name) return page.keyboard.press(key);
    }
    assert.fail(`Tab does not reach ${name}`);
  };
  await sees(page, "h1", "Jobs");
  await use("New job");
  await sees(page, "h1", "Submit");
  await use("Choose input");
  await sees(page, ".picker", "words.txt");
  await use("words.txt");
  await sees(page, ".submit", "Fill in Output");
  await use("Output", "k");
  await button(page, "Run job").and(page.locator(":not([aria-disabled])")).waitFor();
  await use("Run job");
  await ends(page, "succeeded");
  await use("Counters", "Space");
  await sees(page, ".counters", "Map input records");
});
