// The file pages. The console's directory holds `sales.csv` and `totals.parquet`.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  button,
  control,
  delay,
  download,
  enter,
  follow,
  openPath,
  press,
  scenario,
  sees,
  upload,
  workInNewDirectory,
} from "./browser.js";
import { shell, write } from "./console.js";

/** @typedef {import("./browser.js").Page} Page */

const LINES = 60_000;
const TEXT = Array.from({ length: LINES }, (_, n) => `line ${n}\n`).join("");

scenario("files are uploaded, renamed, read, downloaded and deleted", async (page) => {
  await follow(page, "Files");
  await workInNewDirectory(page);
  await press(page, "Delete");
  await press(page, "Cancel");
  assert.ok(existsSync("notes & 100% #1/bé.txt"));
  await press(page, "Delete");
  await sees(page, "dialog", "There is no trash");
  await press(page, "Delete");
  await sees(page, ".entries", "This directory is empty");
});

scenario("each upload goes on, or says why not, wherever the user goes", async (page) => {
  write("drop/2", "old");
  await openPath(page, "drop");
  const release = await delay(page, /api\/files\/content/);
  await upload(page, { 1: "a", 2: "b", 3: "c", 4: "d" });
  await upload(page, { 5: "e", 6: "f" });
  await page.locator(".transfers li", { hasText: /^6/ }).getByRole("button", { name: "Cancel" }).click();
  await follow(page, "Jobs");
  release();
  for (const name of "1345") await sees(page, ".transfers li", new RegExp(`^${name}Done`));
  await sees(page, ".transfers li", /^2Not uploaded: .*exists already/);
  await sees(page, ".transfers li", /^6Not uploaded: you cancelled it/);
  assert.deepEqual(readdirSync("drop"), [..."12345"]);

  await openPath(page, "drop");
  await delay(page, /api\/files\/content/);
  await upload(page, { 7: "g" });
  await page.reload();
  await sees(page, ".transfers li", /^7Not uploaded: the page was loaded again/);
  await sees(page, ".transfers li", /^2Not uploaded/);
});

scenario("a filter and a page are in the address, and the last page gives way when it is emptied", async (page) => {
  for (let n = 100; n <= 200; n++) write(`many/file-${n}`);
  write("many/other");
  await openPath(page, "many");
  await enter(page, { Filter: "file" });
  await sees(page, ".pager", "of 101");
  await press(page, "Next");
  await sees(page, ".pager", "101–101 of 101");
  await page.reload();
  await sees(page, ".pager", "101–101 of 101");
  await press(page, "Delete");
  await press(page, "Delete");
  await sees(page, ".entries", "file-100");
});

/**
 * Does something that shows another page of a file, and gives the numbers of that page's first and last lines.
 * @param {Page} page
 * @param {() => Promise<unknown>} step
 */
async function turn(page, step) {
  await page.locator("pre.page").evaluate((block) => block.classList.add("read"));
  await step();
  const lines = (await page.locator("pre.page:not(.read)").textContent())?.trimEnd().split("\n") ?? [];
  return [lines[0], lines[lines.length - 1]].map((line) => Number(/line (\d+)/.exec(line)?.[1]));
}

scenario("any kind of file is read at its start, its middle and its end", async (page) => {
  write("plain.txt", TEXT);
  write("packed.gz", gzipSync(TEXT));
  const copy = "-mapper cat -reducer NONE -outputformat";
  await shell(`howdah streaming -input plain.txt -output seq ${copy} org.apache.hadoop.mapred.SequenceFileOutputFormat
    sed 's/.*/{"text":"&"}/' plain.txt > rows.txt
    howdah streaming -D howdah.output.schema=text:string -input rows.txt -output rows ${copy} parquet`);
  const [seq, table] = ["seq", "rows"].map(
    (name) => `${name}/${readdirSync(name).find((part) => part.startsWith("part"))}`,
  );
  for (const name of ["plain.txt", "packed.gz", seq, table]) {
    await follow(page, "Jobs");
    await openPath(page, name);
    await sees(page, "pre.page", "line 0");
    const [middle] = await turn(page, () => control(page, "Position").fill("500"));
    assert.ok(Math.abs(middle - LINES / 2) < LINES / 20, `${name}: ${middle}`);
    assert.equal((await turn(page, () => page.reload()))[0], middle, name);
    assert.equal((await turn(page, () => press(page, "Previous")))[1], middle - 1, name);
    assert.equal((await turn(page, () => press(page, "Next")))[0], middle, name);
    assert.equal((await turn(page, () => control(page, "Position").fill("1000")))[1], LINES - 1, name);
    assert.ok(await button(page, "Next").isDisabled());
    assert.equal((await turn(page, () => press(page, "First")))[0], 0, name);
  }
});

scenario("decoding shows its progress, and can be stopped", async (page) => {
  write("slow.gz", gzipSync(TEXT));
  await openPath(page, "slow.gz");
  await page.route(/api\/files\/seek/, (route) =>
    route.fulfill({ json: { done: false, progress: 0.4, length: null } }),
  );
  await press(page, "Last");
  await page.locator(".seeking [aria-valuenow='40']").waitFor();
  await press(page, "Stop");
  await page.locator(".seeking .bar").waitFor({ state: "detached" });
  await page.unroute(/api\/files\/seek/);
  await press(page, "Last");
  await sees(page, "pre.page", `line ${LINES - 1}`);
});

scenario("a long line, a NUL, a table's columns and spaces in names are all shown", async (page) => {
  write("odd/long", `${"a".repeat(100_000)}${"é".repeat(100_000)}\n`);
  await openPath(page, "odd/long");
  await control(page, "Position").fill("600");
  await sees(page, "pre.page", /^é+$/);
  write("odd/log", "before\0after\n");
  await openPath(page, "odd/log");
  await sees(page, "pre.page", "before␀after");

  await openPath(page, "sales.csv");
  await sees(page, ".schema td", "<b>note</b>");
  await openPath(page, "totals.parquet/part-r-00000.parquet");
  await sees(page, ".schema td", "decimal(38,18)");
  await sees(page, "pre.page", '{"city":"Rome","paid":2.5');

  for (const name of ["a b", "a  b", "a b ", "a\u00a0b"]) write(`spaces/${name}`);
  await openPath(page, "spaces");
  await sees(page, ".entries", "a b");
  assert.deepEqual(await page.locator(".file").allTextContents(), ["a␣␣b", "a b", "a b␣", "aU+00A0b"]);
});

scenario("a directory downloads from its own page, on a phone too, or says why not", async (page) => {
  write("parcel/a", "inside");
  await page.setViewportSize({ width: 390, height: 800 });
  await openPath(page, "parcel");
  assert.equal((await download(page, "Download all"))[0], "parcel.tar");
  assert.deepEqual(await download(page), ["a", "inside"]);

  // No permission stops root, but a path that is too long does.
  await shell(`mkdir -p parcel/${`${"n".repeat(200)}/`.repeat(22)}`);
  await press(page, "Download all");
  await sees(page, ".transfers li", /^parcelNot downloaded: .*too long/);
});
