// Python jobs, with the interpreter that `CONSOLE_PYTHON` names. The console's directory holds `words.txt`.

import assert from "node:assert/strict";
import { begin, control, download, follow, press, run, scenario, sees, upload } from "./browser.js";
import { setting } from "./console.js";

const Interpreter = setting("CONSOLE_PYTHON");

const SCRIPT = `import howdah
from splitting import words

def count(job):
    stop = job.side_file("stop.txt", str.split)
    return job.lines().map(words).filter(lambda word, one: word not in stop.value).sum().write()

howdah.main(count)
`;
const MODULE = "def words(line):\n    return [(word, 1) for word in line.split()]\n";
const BROKEN = "import howdah\nhowdah.main(lambda job: job.lines().map(lambda line: [(int(line), 1)]).sum().write())\n";

scenario("a script runs with its module and its side file, is listed, and runs again", async (page) => {
  await begin(page, "Python", { Input: "words.txt", Output: "counts", Interpreter });
  await upload(page, { "count.py": SCRIPT });
  await upload(page, { "splitting.py": MODULE }, 1);
  await upload(page, { "stop.txt": "or not\n" }, 2);
  await sees(page, ".plan .command", /PYTHONPATH=\S+ \S+python \S+count\.py -files \S+stop\.txt /);
  await run(page);
  assert.deepEqual(await download(page), ["part-r-00000", "be\t2\nto\t2\n"]);

  await follow(page, "Run again");
  await press(page, "Write to counts-2");
  await sees(page, ".plan .command", /PYTHONPATH=.*count\.py -files .*counts-2/);
  assert.equal(await control(page, "Interpreter").inputValue(), Interpreter);
  await run(page);
  await follow(page, "Jobs");
  await sees(page, "tr", /count\.py.*succeeded/);
});

scenario("a failed script opens on its traceback", async (page) => {
  await begin(page, "Python", { Input: "words.txt", Output: "failed", Interpreter });
  await upload(page, { "broken.py": BROKEN });
  await sees(page, ".plan .command", "broken.py");
  await run(page, "failed");
  await sees(page, ".cause", /broken\.py", line 2[^]*ValueError: invalid literal/);
});
