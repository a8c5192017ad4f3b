// The list of jobs and one job's page, while jobs run and after.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import {
  begin,
  button,
  control,
  download,
  ends,
  enter,
  follow,
  openJob,
  press,
  run,
  scenario,
  sees,
  upload,
} from "./browser.js";
import { address, HOWDAH, shell, site, untilFile, WORDS, write } from "./console.js";

write("words.txt", WORDS);

scenario("a job with picked paths shows its skew", async (page) => {
  write("keys [1].txt", "hot\t1\n".repeat(500) + [..."abcdefgh"].map((key) => `${key}\t1\n`).join(""));
  await follow(page, "Submit");
  await control(page, "Example").selectOption("sort");
  await press(page, "Choose input");
  await follow(page, "keys [1].txt");
  await press(page, "Choose output");
  await press(page, "Write here");
  await enter(page, { Reducers: "4" });
  await sees(page, ".plan", "1 map task for 3.0 KiB in 1 file");
  await run(page);
  await sees(page, ".legend", "Skewed: partition");
  assert.equal(await page.locator(".columns i.skewed").count(), 1);
  assert.equal(await page.locator(".timeline i").count(), 5);
  assert.equal((await download(page))[0], "out.tar");

  const took = await page
    .locator(".facts div", { hasText: "Took" })
    .locator("dd")
    .evaluate((dd) => dd.firstChild?.textContent);
  await follow(page, "Jobs");
  assert.equal(await page.locator("tr", { hasText: "sort" }).locator("td").last().textContent(), took);
});

scenario("a job in the background runs until it ends, and can be killed", async (page) => {
  const Mapper = `sh -c '${untilFile("never")}'`;
  await begin(page, "Scripts", { Mapper, Input: "words.txt", Output: "behind", Arguments: "-background" });
  await press(page, "Run job");
  await sees(page, ".title .id", "job_");
  await press(page, "Logs");
  await sees(page, ".log", "Output directory");
  await page.reload();
  await sees(page, "h1 .badge", "running");
  await press(page, "Kill");
  await press(page, "Kill it");
  await ends(page, "killed");
});

scenario("a driver runs until its last job has ended", async (page) => {
  /** @param {string} name */
  const job = (name) =>
    `${HOWDAH} streaming -D mapreduce.job.name=${name} -input words.txt -output ${name} -mapper "sh -c '${untilFile("never")}'"`;
  await begin(page, "Rust");
  await upload(page, { driver: `#!/bin/sh\n${job("first")}\n${job("second")}\n${job("third")}\n` });
  await press(page, "Run job");
  await sees(page, "h1", "first");
  await shell(`howdah job -kill ${await page.locator(".title .id").textContent()}`);
  await sees(page, "h1", /second running/);

  await follow(page, "first");
  await sees(page, "h1", /first killed/);
  await sees(page, ".whole", "running");
  await press(page, "Kill");
  await press(page, "Kill it");
  await page.getByRole("link", { name: "Run again" }).waitFor();
  assert.deepEqual(await page.locator(".paths .badge").allTextContents(), ["killed", "killed"]);
});

scenario(
  "a running job shows its counters, status and progress, and its page keeps the reader's place",
  async (page) => {
    write("lines.txt", "123456789\n".repeat(4000));
    const script = [
      "dd bs=10000 count=1 iflag=fullblock status=none",
      "echo reporter:counter:mine,big,9007199254740993 >&2",
      "echo reporter:status:a quarter >&2",
      "seq 1000 >&2",
      untilFile("more"),
      "echo a later line >&2",
      untilFile("end"),
      "cat",
    ];
    write("slow.sh", `${script.join("\n")}\n`);
    await openJob(
      page,
      await shell("howdah streaming -files slow.sh -input lines.txt -output slow -mapper 'sh slow.sh' -background"),
    );
    await sees(page, ".counters tr", /^big9,007,199,254,740,993$/);
    await sees(page, ".statuses", "a quarter");
    await sees(page, ".map .toolbar", /task2[45]%$/);

    await press(page, "Logs");
    await sees(page, ".log", "1000");
    const log = page.locator(".log");
    await log.focus();
    await log.evaluate((block) => {
      const text = /** @type {Text} */ (block.firstChild);
      block.scrollTop = 300;
      getSelection()?.setBaseAndExtent(text, text.data.indexOf("500"), text, text.data.indexOf("500") + 3);
    });
    write("more");
    await sees(page, ".log", "a later line");
    const place = () =>
      log.evaluate((block) => [block.scrollTop, block === document.activeElement, `${getSelection()}`]);
    assert.deepEqual(await place(), [300, true, "500"]);
    write("end");
    await ends(page, "succeeded");
    assert.deepEqual(await place(), [300, true, "500"]);
  },
);

scenario("lists that are cut say so", async (page) => {
  for (let n = 0; n < 60; n++) write(`many/${n % 12}/${n}`, "a\n");
  const inputs = Array.from({ length: 12 }, (_, n) => `-input many/${n}`).join(" ");
  await openJob(page, await shell(`howdah streaming ${inputs} -output cut -mapper "sh -c 'cat; echo said >&2'"`));
  await sees(page, ".paths", "and 4 more");
  await press(page, "Logs");
  await sees(page, ".panel", "These are 50 of 60 logs");
});

scenario("a search, a tab and a title belong to the address, and a new job takes no focus", async (page) => {
  const id = await shell("howdah example wordcount -D mapreduce.job.name=nightly-1 words.txt nightly-1");
  await enter(page, { Search: "nightly" });
  await press(page, "Succeeded");
  await page.reload();
  assert.equal(await control(page, "Search").inputValue(), "nightly");
  assert.equal(await button(page, "Succeeded").getAttribute("aria-pressed"), "true");
  await page.getByRole("link", { name: "nightly-1" }).focus();
  await shell("howdah example wordcount -D mapreduce.job.name=nightly-2 words.txt nightly-2");
  await sees(page, "table", "nightly-2");
  await page.keyboard.press("Enter");

  await press(page, "Configuration");
  await enter(page, { Filter: "job.name" });
  await page.reload();
  await sees(page, ".settings tbody", /^mapreduce\.job\.namenightly-1$/);
  assert.equal(await page.title(), `nightly-1 · succeeded · ${id} · howdah`);
  await page.goBack();
  assert.equal(await control(page, "Search").inputValue(), "nightly");
});

scenario("markup in names, data, counters, settings and logs stays text", async (page) => {
  const markup = "<mark id=injected>&lt;";
  /** @param {string} selector */
  const isText = async (selector) => {
    await sees(page, selector, markup);
    assert.equal(await page.locator("mark").count(), 0);
  };
  write(markup, `${markup}\n`);
  await follow(page, "Files");
  await isText(".entries");
  await follow(page, markup);
  await isText("pre.page");
  await isText(".crumbs");

  await begin(page, "Scripts", { Mapper: "sh say.sh 0", Input: markup, Output: `out${markup}`, "Job name": markup });
  const script = `cat; echo '${markup}' >&2; echo 'reporter:counter:${markup},${markup},1' >&2; exit $1\n`;
  await upload(page, { "say.sh": script, [markup]: "" });
  await isText(".chips");
  await isText(".plan .splits");
  await run(page);
  await isText(".records");
  await isText("h1");
  for (const [tab, selector] of Object.entries({ Counters: ".counters", Logs: ".log", Configuration: ".settings" })) {
    await press(page, tab);
    await isText(selector);
  }
  await follow(page, "Run again");
  await isText(".objection");
  await enter(page, { Mapper: "sh say.sh 1", Output: "failing" });
  await run(page, "failed");
  await isText(".cause");
  assert.ok(!existsSync("failing"));
  await follow(page, "Jobs");
  await enter(page, { Search: markup });
  await isText("table");
});

scenario(
  "without the token a page shows nothing and asks for it",
  async (page) => {
    await enter(page, { Token: "wrong" });
    await press(page, "Open");
    await sees(page, "dialog", "does not know this browser's token");
    assert.equal(await page.locator("#identity").textContent(), "");
    await enter(page, { Token: address.split("=")[1] });
    await press(page, "Open");
    await sees(page, "#identity", "Every job runs as");
  },
  site,
);

scenario("the token leaves the address bar", async (page) => {
  await sees(page, "h1", "Jobs");
  assert.equal(page.url(), `${site}#/jobs`);
});
