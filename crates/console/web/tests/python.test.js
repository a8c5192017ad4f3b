// Python jobs, with the interpreter that `CONSOLE_PYTHON` names. The console's directory holds `words.txt`.

import assert from "node:assert/strict";
import { download, follow, press, scenario, sees, setting, site, upload } from "./browser.js";

const PYTHON = setting("CONSOLE_PYTHON");

const SCRIPT = `import howdah
from splitting import words

def count(job):
    stop = job.side_file("stop.txt", str.split)
    return job.lines().map(words).filter(lambda word, one: word not in stop.value).sum().write()

howdah.main(count)
`;
const MODULE = "def words(line):\n    return [(word, 1) for word in line.split()]\n";
const BROKEN = "import howdah\nhowdah.main(lambda job: job.lines().map(lambda line: [(int(line), 1)]).sum().write())\n";

/**
 * Opens the form with the paths and the interpreter filled in.
 * @param {import("./browser.js").Page} page
 * @param {string} output
 */
async function begin(page, output) {
  await follow(page, "New job");
  await page.getByRole("tab", { name: "Python" }).click();
  await page.getByLabel("Input", { exact: true }).fill("words.txt");
  await page.getByLabel("Output", { exact: true }).fill(output);
  await page.getByLabel("Interpreter").fill(PYTHON);
}

/**
 * Runs the job of the form, and waits for its end.
 * @param {import("./browser.js").Page} page
 * @param {string} state
 */
async function run(page, state) {
  await press(page, "Run job");
  await sees(page, "h1 .badge", /succeeded|failed|killed/);
  assert.equal(await page.locator("h1 .badge").textContent(), state);
}

scenario("a script runs with its module and its side file, is listed, and runs again", async (page) => {
  await begin(page, "counts");
  await upload(page, { "count.py": SCRIPT });
  await upload(page, { "splitting.py": MODULE }, 1);
  await upload(page, { "stop.txt": "or not\n" }, 2);
  await sees(page, ".plan .command", /PYTHONPATH=\S+ \S+python \S+count\.py -files \S+stop\.txt /);
  await run(page, "succeeded");
  assert.deepEqual(await download(page), ["part-r-00000", "be\t2\nto\t2\n"]);

  await follow(page, "Run again");
  await sees(page, ".plan .command", /PYTHONPATH=.*count\.py -files .*counts-2/);
  assert.equal(await page.getByLabel("Interpreter").inputValue(), PYTHON);
  await page.goto(`${site}#/jobs`);
  await sees(page, "tr", /count\.py.*succeeded/);
});

scenario("a failed script opens on its traceback", async (page) => {
  await begin(page, "failed");
  await upload(page, { "broken.py": BROKEN });
  await sees(page, ".plan .command", "broken.py");
  await run(page, "failed");
  await sees(page, ".cause", /broken\.py", line 2[^]*ValueError: invalid literal/);
});
