// The file pages on HDFS. `CONSOLE_DATA` is a directory there, and `CONSOLE_NAMENODE` the NameNode's port.

import { after } from "node:test";
import { enter, follow, press, scenario, sees, workInNewDirectory } from "./browser.js";
import { relay, serveHdfs, setting } from "./console.js";

const nameNode = await relay(() => ({ host: "127.0.0.1", port: Number(setting("CONSOLE_NAMENODE")) }));
const { address, stop } = await serveHdfs(nameNode.port);
after(stop);

scenario(
  "files on HDFS are uploaded, renamed, read and downloaded, and a Delete that is cancelled deletes nothing",
  async (page) => {
    await follow(page, "Files");
    await follow(page, "HDFS");
    await sees(page, ".crumbs", "hdfs://");
    await page.goto(`${address.split("#")[0]}#/files?path=${setting("CONSOLE_DATA")}`);
    await sees(page, ".entries", "This directory is empty");
    await workInNewDirectory(page);

    await press(page, "Delete");
    await sees(page, "dialog", "There is no trash");
    const release = nameNode.hold();
    await press(page, "Delete");
    await sees(page, "#waiting", "bé.txt");
    await press(page, "Cancel");
    // The list is read again, and that request is late long after the console has seen the other one end.
    await sees(page, "#waiting", /#1…$/);
    release();
    await press(page, "New directory");
    await enter(page, { Name: "later" });
    await press(page, "Create");
    await sees(page, ".entries", /later.*bé\.txt/);

    await press(page, "Delete");
    await press(page, "Delete");
    await page.getByRole("link", { name: "bé.txt" }).waitFor({ state: "detached" });
  },
  address,
);
