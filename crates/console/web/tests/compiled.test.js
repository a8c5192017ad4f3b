// Compiled programs: Hadoop's examples, a driver that reads no options, and a Rust job.

import assert from "node:assert/strict";
import { copyFileSync, existsSync } from "node:fs";
import { begin, control, download, enter, follow, press, run, scenario, sees } from "./browser.js";
import { COUNTS, setting, WORDS, write } from "./console.js";

write("words.txt", WORDS);

scenario("Hadoop's examples run with a program, a name and paths", async (page) => {
  copyFileSync(setting("CONSOLE_EXAMPLES"), "examples.jar");
  await begin(page, "Java jar", { Program: "wordcount", Input: "words.txt", Output: "counts" });
  await press(page, "Choose in Files");
  await follow(page, "examples.jar");
  await sees(page, ".hint", "Its manifest names org.apache.hadoop.examples.ExampleDriver");
  await control(page, "Generic options").check();
  await enter(page, { "Job name": "mine", Reducers: "2" });
  await sees(page, ".plan .command", /examples\.jar wordcount -D mapreduce\.job\.name=mine -D \S+ \S+words\.txt /);
  await run(page);
  assert.ok(existsSync("counts/part-r-00001"));
});

scenario(
  "a driver gets no option unless it reads them, and keeps its class when it is uploaded again",
  async (page) => {
    await begin(page, "Example", { Input: "words.txt", Output: "plain", "Job name": "mine" });
    await press(page, "Java jar");
    assert.equal(await control(page, "Job name").count(), 0);
    await page.locator("input[type=file]").setInputFiles(setting("CONSOLE_JAR"));
    await enter(page, { "Main class": "example.Other" });
    await sees(page, ".plan .command", /words\.jar example\.Other \S+words\.txt \S+plain/);
    const first = await page.locator(".plan code").innerText();
    await page.locator("input[type=file]").setInputFiles(setting("CONSOLE_JAR"));
    await page.locator(".plan code", { hasText: "words.jar example.Other", hasNotText: first }).waitFor();
  },
);

scenario("a Rust job is uploaded and run", async (page) => {
  await begin(page, "Rust", { Input: "words.txt", Output: "rust" });
  await page.locator("input[type=file]").first().setInputFiles(setting("CONSOLE_RUST"));
  await run(page);
  assert.deepEqual(await download(page), ["part-r-00000", COUNTS]);
});
