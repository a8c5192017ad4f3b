// The console behind nginx, set up as in the manual that `CONSOLE_MANUAL` names, on a host without TLS.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { begin, download, enter, follow, press, run, scenario, sees, upload } from "./browser.js";
import { COUNTS, relay, ROOT, serve, setting, WORDS, write } from "./console.js";

const home = mkdtempSync(`${ROOT}/../nginx-`);
// nginx cannot be asked to take any free port.
const front = await relay(() => ({ path: `${home}/socket` }));
const behind = await serve(["serve", "--port", "0", "--public-url", `http://tools.test:${front.port}/howdah/`]);

const location = /```nginx\n([^`]+)```/.exec(readFileSync(setting("CONSOLE_MANUAL"), "utf8"))?.[1] ?? "";
const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${home}/${use};`);
write(
  `${home}/nginx.conf`,
  `daemon off; master_process off; pid ${home}/pid; error_log stderr notice; events {}
   http {
     access_log off; ${temporary.join(" ")}
     server { listen unix:${home}/socket; ${location.replace("8642", behind.port)} }
   }`,
);
const env = { PATH: `${process.env.PATH}:/usr/sbin` };
const nginx = spawn("nginx", ["-e", "stderr", "-c", `${home}/nginx.conf`], { env });
process.on("exit", () => nginx.kill());
after(() => Promise.all([behind.stop(), nginx.kill()]));
// It says which event method it uses once its socket is open.
assert.match((await once(createInterface(nginx.stderr), "line"))[0], /\[notice\]/);

scenario(
  "below a path of nginx, files go there and back and a job runs",
  async (page) => {
    await follow(page, "Files");
    const large = "more than nginx takes by default\n".repeat(40_000);
    await upload(page, { "large.txt": large, "words.txt": WORDS });
    await follow(page, "large.txt");
    await sees(page, "pre.page", "more than");
    assert.deepEqual(await download(page), ["large.txt", large]);

    await begin(page, "Scripts", { Mapper: "sh 'a b+c.sh'", Input: "words.txt", Output: "counts" });
    await upload(page, { "a b+c.sh": `tr ' ' '\\n' | sort | uniq -c | awk '{ print $2 "\\t" $1 }'\n` });
    await run(page);
    assert.deepEqual(await download(page), ["part-00000", COUNTS]);

    await follow(page, "Jobs");
    await sees(page, "table", "succeeded");
    await behind.stop();
    await enter(page, { Search: "anything" });
    await sees(page, ".notice", "The console does not answer");
    await follow(page, "Files");
    await press(page, "Try again");
    await sees(page, ".notice", "The console does not answer");
  },
  behind.address,
);
