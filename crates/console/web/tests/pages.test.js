// What the pages do besides submitting. `CONSOLE_ROOT` is the console's one directory.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { gzipSync } from "node:zlib";
import {
  address,
  download,
  follow,
  press,
  scenario,
  sees,
  setting,
  site,
  upload,
  workInNewDirectory,
} from "./browser.js";

const ROOT = setting("CONSOLE_ROOT");

/** A reverse proxy that offers the console below `/tools/howdah/`. */
const proxy = createServer((incoming, outgoing) => {
  const { method, headers, url = "" } = incoming;
  const forwarded = request(site + url.slice("/tools/howdah/".length), { method, headers }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
  });
  incoming.pipe(forwarded);
});
await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());

scenario(
  "it works below a path of a reverse proxy",
  async (page) => {
    await follow(page, "Files");
    await upload(page, { "proxied.txt": "there and back\n" });
    await follow(page, "proxied.txt");
    await sees(page, "pre.page", "there and back");
    assert.deepEqual(await download(page), ["proxied.txt", "there and back\n"]);
  },
  address.replace(site, `http://127.0.0.1:${port}/tools/howdah/`),
);

scenario(
  "without the token a page shows nothing and asks for it",
  async (page) => {
    await page.getByLabel("Token").fill("wrong");
    await press(page, "Open");
    await page.waitForFunction(() => document.querySelector("input")?.value === "");
    assert.equal(await page.locator("#identity").textContent(), "");
    await page.getByLabel("Token").fill(address.split("=")[1]);
    await press(page, "Open");
    await sees(page, "#identity", "Every job runs as");
  },
  site,
);

scenario("the token leaves the address bar", async (page) => {
  await sees(page, "h1", "Jobs");
  assert.equal(page.url(), `${site}#/jobs`);
});

scenario("files are uploaded, renamed, read, downloaded and deleted", async (page) => {
  await follow(page, "Files");
  await workInNewDirectory(page);
  await press(page, "Delete");
  await press(page, "Cancel");
  assert.ok(existsSync(`${ROOT}/notes & 100% #1/bé.txt`));
  await press(page, "Delete");
  await sees(page, "dialog", "Delete this file?");
  await press(page, "Delete");
  await sees(page, ".entries", "This directory is empty");
});

scenario("long directories and compressed files come in pages", async (page) => {
  mkdirSync(`${ROOT}/many`);
  for (let n = 100; n < 250; n++) writeFileSync(`${ROOT}/many/${n}`, "");
  writeFileSync(`${ROOT}/many/z.gz`, gzipSync(Array.from({ length: 9000 }, (_, n) => `line ${n}\n`).join("")));
  await page.goto(`${site}#/files?path=${ROOT}/many`);
  await press(page, "Next");
  await sees(page, ".pager", "101–151 of 151");
  await follow(page, "z.gz");
  await sees(page, "pre.page", /^line 0\n/);
  await press(page, "Next");
  await sees(page, "pre.page", "line 5000");
  await press(page, "Previous");
  await sees(page, "pre.page", /^line 0\n/);
});

scenario("a table shows its schema and its rows", async (page) => {
  await page.goto(`${site}#/files?path=${ROOT}/sales.csv`);
  await sees(page, ".schema td", "<b>note</b>");
  await page.goto(`${site}#/files?path=${ROOT}/totals.parquet/part-r-00000.parquet`);
  await sees(page, ".schema td", "decimal(38,18)");
  await sees(page, "pre.page", '{"city":"Rome","paid":2.5');
});

scenario("a job with picked paths shows its skew, and runs again", async (page) => {
  writeFileSync(`${ROOT}/keys [1].txt`, "hot\t1\n".repeat(500) + [..."abcdefgh"].map((key) => `${key}\t1\n`).join(""));
  await follow(page, "Submit");
  await page.getByLabel("Example").selectOption("sort");
  await press(page, "Choose input");
  await follow(page, "keys [1].txt");
  await press(page, "Choose output");
  await press(page, "Write here");
  await page.getByLabel("Reducers").fill("4");
  await sees(page, ".plan", "1 map task for 3.0 KiB in 1 file");
  await press(page, "Run job");
  await sees(page, "h1 .badge", "succeeded");
  await sees(page, ".legend", "Skewed: partition");
  assert.equal(await page.locator(".columns i.skewed").count(), 1);
  assert.equal(await page.locator(".timeline i").count(), 5);
  assert.equal((await download(page))[0], "out.tar");

  await follow(page, "Run again");
  await press(page, "Run job");
  await sees(page, "h1 .badge", "succeeded");
  assert.ok(existsSync(`${ROOT}/out-2/part-r-00003`));
});

scenario("markup in names, data, counters, settings and logs stays text", async (page) => {
  const markup = "<mark id=injected>&lt;";
  /** @param {string} selector */
  const isText = async (selector) => {
    await sees(page, selector, markup);
    assert.equal(await page.locator("mark").count(), 0);
  };
  writeFileSync(`${ROOT}/${markup}`, `${markup}\n`);
  await follow(page, "Files");
  await isText(".entries");
  await follow(page, markup);
  await isText("pre.page");
  await isText(".crumbs");

  await follow(page, "Submit");
  await page.getByRole("tab", { name: "Scripts" }).click();
  const script = `cat; echo '${markup}' >&2; echo 'reporter:counter:${markup},${markup},1' >&2; exit $1\n`;
  await upload(page, { "say.sh": script, [markup]: "" });
  await isText(".chips");
  await page.getByLabel("Mapper").fill("sh say.sh 0");
  await page.getByLabel("Input", { exact: true }).fill(`${ROOT}/${markup}`);
  await page.getByLabel("Output", { exact: true }).fill(`${ROOT}/out${markup}`);
  await page.getByLabel("Job name").fill(markup);
  await isText(".plan .splits");
  await press(page, "Run job");
  await isText(".records");
  await isText("h1");
  for (const [tab, selector] of Object.entries({ Counters: ".counters", Logs: ".log", Configuration: ".settings" })) {
    await page.getByRole("tab", { name: tab }).click();
    await isText(selector);
  }
  await follow(page, "Run again");
  await page.getByLabel("Mapper").fill("sh say.sh 1");
  await press(page, "Run job");
  await isText(".cause");
  await follow(page, "Jobs");
  await page.getByLabel("Search").fill(markup);
  await isText("table");
});

scenario("no page is wider than a phone", async (page) => {
  await page.setViewportSize({ width: 390, height: 800 });
  /** @param {string} selector */
  const fits = async (selector) => {
    await page.locator(selector).first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, selector);
  };
  await fits("a.name");
  await page.locator("a.name").first().click();
  await fits(".timeline");
  await follow(page, "Run again");
  await fits(".plan .command");
  await follow(page, "Files");
  await fits(".entries");
});
