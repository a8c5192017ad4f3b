// Upload, run, follow and download, in the place that `CONSOLE_PLACE` names.

import assert from "node:assert/strict";
import { begin, download, ends, enter, follow, objects, press, run, scenario, sees, upload } from "./browser.js";
import { COUNTS, setting } from "./console.js";

const PLACE = setting("CONSOLE_PLACE");
/** A directory, local or on HDFS, that holds `words.txt`. */
const DATA = setting("CONSOLE_DATA");

const MAPPER = "{ for (i = 1; i <= NF; i++) print $i }\n";
const REDUCER = `uniq -c | awk '{ print $2 "\\t" $1 }'\n`;

/** @param {string} output */
const paths = (output) => ({ Input: `${DATA}/words.txt`, Output: `${DATA}/${output}` });

scenario("scripts are uploaded, run, followed and downloaded", async (page) => {
  await begin(page, "Scripts", paths("scripts"));
  await upload(page, { "mapper.awk": MAPPER, "reducer.sh": REDUCER });
  await enter(page, { Mapper: "awk -f mapper.awk", Reducer: "sh reducer.sh" });
  await sees(page, ".plan .command", "-mapper 'awk -f mapper.awk' -reducer 'sh reducer.sh'");
  await sees(page, ".plan .splits", "words.txt");
  await run(page);
  await sees(page, ".facts", PLACE);
  await sees(page, ".records", "not");
  assert.deepEqual(await download(page), ["part-00000", COUNTS]);

  await press(page, "Counters");
  await sees(page, ".counters tr", /^Map output records6$/);
  await press(page, "Configuration");
  await sees(page, ".settings tr", `${DATA}/scripts`);
  await follow(page, "Run again");
  await objects(page, "scripts exists already");
});

scenario("a jar is uploaded, offers its main classes, runs and is downloaded", async (page) => {
  await begin(page, "Java jar", paths("jar"));
  await page.locator("input[type=file]").setInputFiles(setting("CONSOLE_JAR"));
  await objects(page, "names no main class");
  await press(page, "example.WordCount");
  await sees(page, ".plan .command", "words.jar example.WordCount");
  await run(page);
  assert.deepEqual(await download(page), ["part-r-00000", COUNTS]);

  await follow(page, "Jobs");
  await sees(page, "tr", new RegExp(`word count.*succeeded${PLACE}`));
});

scenario("a failed job opens on its stderr", async (page) => {
  await begin(page, "Scripts", paths("failed"));
  await upload(page, { "mapper.sh": "cat > /dev/null; echo no such column: $((6 * 7)) >&2; exit 3\n" });
  await enter(page, { Mapper: "sh mapper.sh" });
  await run(page, "failed");
  await sees(page, ".cause", "no such column: 42");
});

scenario("a running job is killed from its page", async (page) => {
  await begin(page, "Scripts", { ...paths("killed"), Mapper: "sleep 600" });
  await press(page, "Run job");
  await sees(page, ".title .id", "job_");
  await press(page, "Kill");
  await press(page, "Kill it");
  await ends(page, "killed");
});
