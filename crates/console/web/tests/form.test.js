// The submission form: what is typed is what runs, and nothing that is typed is lost.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import {
  begin,
  button,
  control,
  delay,
  ends,
  enter,
  follow,
  objects,
  openJob,
  press,
  run,
  scenario,
  sees,
  upload,
} from "./browser.js";
import { COUNTS, HOWDAH, shell, WORDS, write } from "./console.js";

write("words.txt", WORDS);

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");

scenario("Run again keeps the output, and offers another only if that is taken", async (page) => {
  await begin(page, "Scripts", { Mapper: "false", Input: "words.txt", Output: "days/2027-01-14" });
  await run(page, "failed");
  await follow(page, "Run again");
  await enter(page, { Mapper: "cat" });
  await run(page);
  assert.ok(existsSync("days/2027-01-14/_SUCCESS"));

  await follow(page, "Run again");
  await objects(page, "2027-01-14 exists already");
  assert.equal(await control(page, "Output").inputValue(), "days/2027-01-14");
  await press(page, "Write to days/2027-01-14-2");
  await run(page);
  assert.ok(existsSync("days/2027-01-14-2/_SUCCESS"));
});

scenario("a script is only suggested, and an old one cannot run while its new version is on its way", async (page) => {
  await begin(page, "Scripts", { Input: "words.txt", Output: "credit" });
  await upload(page, { "credit_mapper.sh": "cat >/dev/null; echo old\n", "credit_reducer.sh": "sed s/$/reduced/\n" });
  await objects(page, "Fill in Mapper");
  await page.getByRole("button", { name: "sh credit_mapper.sh" }).first().click();
  assert.equal(await control(page, "Reducer").inputValue(), "");
  await page.getByRole("button", { name: "sh credit_reducer.sh" }).first().click();
  await sees(page, ".plan .command", "-mapper 'sh credit_mapper.sh' -reducer 'sh credit_reducer.sh'");

  const release = await delay(page, /api\/uploads/);
  await upload(page, { "credit_mapper.sh": "cat >/dev/null; echo new\n" });
  await objects(page, "Waiting for the upload of credit_mapper.sh");
  await follow(page, "Files");
  release();
  await follow(page, "Submit");
  await run(page);
  assert.equal(read("credit/part-00000"), "new\treduced\n");
});

scenario("a pattern runs as it is typed, and the command is copied as it is shown", async (page) => {
  write("numbers.txt", "add 12 and 12\n");
  await begin(page, "Example", { Input: "numbers.txt", Output: "numbers" });
  await control(page, "Example").selectOption("grep");
  await objects(page, "Fill in Regex");
  await enter(page, { Regex: "(" });
  await objects(page, "unclosed group");
  await enter(page, { Regex: "\\d+" });
  await sees(page, ".plan .command", "'\\d+'");
  await press(page, "Copy");
  await control(page, "Job name").press("Control+V");
  assert.match(await control(page, "Job name").inputValue(), /^howdah example grep \S+ \S+numbers '\\d\+'$/);
  await enter(page, { "Job name": "" });
  await run(page);
  assert.equal(read("numbers/part-r-00000"), "2\t12\n");

  await follow(page, "grep (step 1 of 2)");
  await sees(page, ".panel", "This job's output was temporary");
  await follow(page, "Run again");
  assert.equal(await control(page, "Regex").inputValue(), "\\d+");
});

scenario("pi shows its estimate", async (page) => {
  await begin(page, "Example");
  await control(page, "Example").selectOption("pi");
  await enter(page, { Maps: "2", Samples: "1000" });
  await run(page);
  await sees(page, ".printed", "Estimated value of Pi is 3.1");
  await sees(page, ".panel", "This job's output was temporary");
  assert.equal(await page.locator(".notice").count(), 0);
});

scenario("the plan objects to what the command would, and reads pasted properties", async (page) => {
  await begin(page, "Scripts", { Mapper: "cat | sort" });
  await objects(page, "Fill in Input");
  await enter(page, { Input: "words.txt" });
  await objects(page, "Fill in Output");
  /** @type {[Record<string, string>, string][]} */
  const mistakes = [
    [{ Output: "pasted" }, "would get | as an argument"],
    [{ Mapper: "cat", Reducers: "-1" }, "mapreduce.job.reduces"],
    [{ Reducers: "", Input: "missing" }, "does not exist"],
    [{ Input: "words.txt\nword*.txt" }, "in the input twice"],
    [{ Input: "words.txt", Properties: "-D a=1 -D b=2" }, "is written for a shell"],
    [{ Properties: "a=1\na=2" }, "a is set twice"],
  ];
  for (const [values, objection] of mistakes) {
    await enter(page, values);
    await objects(page, objection);
  }
  await enter(page, { Properties: '-D a=1\n b = two words \nc=" "' });
  await sees(page, ".plan .command", "-D a=1 -D 'b=two words' -D 'c= '");
  await run(page);
  await follow(page, "Run again");
  assert.equal(await control(page, "Properties").inputValue(), 'a=1\nb=two words\nc=" "');
});

scenario("two clicks, or an answer that is lost, make one run", async (page) => {
  await begin(page, "Example", { Input: "words.txt", Output: "once", "Job name": "only-once" });
  await page.route(/api\/runs\?/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Run job");
  await sees(page, ".notice", "The console does not answer");
  const release = await delay(page, /api\/runs\?/);
  await button(page, "Run job").dblclick();
  release();
  await ends(page, "succeeded");
  await follow(page, "Jobs");
  await sees(page, "table", "only-once");
  assert.equal(await page.getByRole("link", { name: "only-once" }).count(), 1);
});

scenario("the form survives a reload and Back, uploads an input, and picks a script", async (page) => {
  write("split.sh", "tr ' ' '\\n'\n");
  await begin(page, "Scripts", { Mapper: "sh split.sh", Reducer: "uniq", Output: "kept" });
  await press(page, "Choose in Files");
  await follow(page, "split.sh");
  await press(page, "Choose input");
  await sees(page, ".picker", "words.txt");
  await upload(page, { "fresh.txt": "b a b\n" }, -1);
  await follow(page, "fresh.txt");
  await sees(page, ".plan .splits", "fresh.txt");
  await press(page, "Choose input");
  await follow(page, "fresh.txt");
  await page.locator("dialog").waitFor({ state: "detached" });
  assert.match(await control(page, "Input").inputValue(), /^\S+fresh\.txt$/);

  await page.reload();
  await run(page);
  assert.equal(read("kept/part-00000"), "a\t\nb\t\n");
  await page.goBack();
  assert.equal(await control(page, "Mapper").inputValue(), "sh split.sh");
  await follow(page, "Empty form");
  await control(page, "Example").waitFor();
  assert.equal(await control(page, "Output").inputValue(), "");
});

scenario("a job from a shell runs again: through a shim, in the background, and with a secret", async (page) => {
  write("project/in", "a\n");
  const job = "-input in -output out -mapper 'printenv KEY' -reducer NONE -cmdenv KEY=first-secret";
  const id = await shell(
    `mkdir bin; ln -s ${HOWDAH} bin/mapred; PATH=$PWD/bin:$PATH; cd project; mapred streaming ${job}`,
  );
  await openJob(page, id);
  await follow(page, "Run again");
  await enter(page, { Output: "again" });
  await objects(page, "KEY=<redacted> stands for a secret");
  await enter(page, { "Secret in KEY=<redacted>": "it's another" });
  await run(page);
  assert.equal(read("project/again/part-00000"), "it's another\t\n");
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /another/);

  await openJob(page, await shell("howdah streaming -input words.txt -output behind -mapper cat -background"));
  await follow(page, "Run again");
  await enter(page, { Output: "behind-again" });
  await run(page);
  assert.equal(read("behind-again/part-00000"), "not to be\t\nto be or\t\n");
});

scenario("an old job does not show what a later one wrote", async (page) => {
  const old = await shell("howdah example wordcount words.txt reused");
  await openJob(page, old);
  await sees(page, ".records", COUNTS.split("\n")[1]);
  await shell("rm -r reused");
  await page.reload();
  await sees(page, ".panel", "has been moved or deleted");
  const later = await shell("howdah example sort words.txt reused");
  await page.reload();
  await follow(page, "A later job");
  await sees(page, ".title .id", later);
  await sees(page, ".records", "not to be");
  await shell("touch -d tomorrow reused/part-r-00000");
  await page.reload();
  await sees(page, ".panel", "has changed since this job wrote it");
});
