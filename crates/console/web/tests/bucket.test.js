// The file pages on a bucket. `CONSOLE_BUCKET` is one of the console's roots, and holds `logs/a.gz`.

import assert from "node:assert/strict";
import { download, follow, press, scenario, sees, setting, upload } from "./browser.js";

const BUCKET = setting("CONSOLE_BUCKET");

scenario("files in a bucket are listed, read, uploaded, renamed, downloaded and deleted", async (page) => {
  await follow(page, "Files");
  await follow(page, BUCKET);
  await sees(page, ".entries", "logs");
  assert.equal((await download(page))[0], "logs.tar");
  await follow(page, "logs");
  await follow(page, "a.gz");
  await sees(page, "pre.page", "unpacked");

  await follow(page, BUCKET);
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
  await press(page, "Delete");
  await sees(page, "dialog", "Delete this file?");
  await press(page, "Delete");
  await sees(page, ".entries", "This directory is empty");
});
