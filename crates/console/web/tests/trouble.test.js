// A console that restarts, and a store that does not answer. These mostly wait, so they run side by side.

import assert from "node:assert/strict";
import { after, describe } from "node:test";
import { begin, control, ends, enter, follow, press, scenario, sees } from "./browser.js";
import { relay, serve, serveHdfs, untilFile, WORDS, write } from "./console.js";

write("words.txt", WORDS);

const silent = await serveHdfs((await relay(() => null)).port);
let restarting = await serve(["serve", "--port", "0"]);
// The browser's port stays the same, whichever the console gets.
const front = await relay(() => ({ host: "127.0.0.1", port: Number(restarting.port) }));
after(() => Promise.all([silent.stop(), restarting.stop()]));

describe("trouble", { concurrency: true }, () => {
  scenario(
    "an HDFS that does not answer is named while the page waits, and then given up",
    async (page) => {
      await follow(page, "Files");
      await follow(page, "HDFS");
      await sees(page, "#waiting", "Still waiting for hdfs://127.0.0.1");
      await sees(page, ".notice", /has not answered for 15 s\s+it may be down/);
      await follow(page, "work");
      await sees(page, ".entries", "words.txt");
    },
    silent.address,
  );

  scenario(
    "after a restart the page asks for the new token, and goes on where it was",
    async (page) => {
      await begin(page, "Scripts", { Mapper: `sh -c '${untilFile("go")}; cat'`, Input: "words.txt", Output: "out" });
      await press(page, "Run job");
      await sees(page, "h1 .badge", "running");
      await restarting.stop();
      await sees(page, ".notice", "The console does not answer");

      restarting = await serve(["serve", "--port", "0"], restarting.home);
      await sees(page, "dialog", "makes a new one each time it starts");
      await enter(page, { Token: restarting.address });
      await press(page, "Open");
      await page.locator(".notice").waitFor({ state: "detached" });
      await sees(page, "h1 .badge", "running");
      write("go");
      await ends(page, "succeeded");
      await sees(page, ".records", "not to be");
      await page.goBack();
      assert.equal(await control(page, "Output").inputValue(), "out");
    },
    restarting.address.replace(`:${restarting.port}/`, `:${front.port}/`),
  );
});
