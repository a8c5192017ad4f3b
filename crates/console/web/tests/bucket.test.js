// The file pages on a bucket. `CONSOLE_BUCKET` is one of the console's roots, and holds `logs/a.gz`.

import assert from "node:assert/strict";
import { download, follow, press, scenario, sees, workInNewDirectory } from "./browser.js";
import { setting } from "./console.js";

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
  await workInNewDirectory(page);
  await press(page, "Delete");
  await sees(page, "dialog", "Delete this file?");
  await press(page, "Delete");
  await sees(page, ".entries", "This directory is empty");
});
