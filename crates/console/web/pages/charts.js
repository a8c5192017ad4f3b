// The timeline of a job's tasks, and the sizes of its partitions.

/** @import { Attempt, Job } from "./types.js" */
import { h, sized } from "./dom.js";
import { bytes, count, duration, elapsed, plural } from "./format.js";
import { hint, nothing } from "./widgets.js";

const MOST_ATTEMPTS = 2000;
const MOST_COLUMNS = 128;
const MOST_STATUSES = 6;
/** A partition this many times the median is marked. */
const SKEWED = 2;

/** @param {Attempt} attempt */
const isReduce = (attempt) => attempt.id.includes("_r_");
/** @param {Attempt} attempt */
const taskNumber = (attempt) => Number(attempt.id.split("_").at(-2));

/**
 * Packs attempts into as few rows as show them without overlap.
 * @param {Attempt[]} attempts
 * @param {(attempt: Attempt) => number} end
 */
function lanes(attempts, end) {
  /** @type {Attempt[][]} */
  const rows = [];
  for (const attempt of attempts.toSorted((a, b) => a.started - b.started)) {
    const free = rows.find((row) => end(row[row.length - 1]) <= attempt.started);
    if (free) free.push(attempt);
    else rows.push([attempt]);
  }
  return rows;
}

/**
 * What the running tasks last said of themselves.
 * @param {Job} job
 */
export function statuses(job) {
  const running = job.attempts.filter((attempt) => attempt.state === "RUNNING" && attempt.status);
  const lines = h("div", "statuses");
  for (const attempt of running.slice(0, MOST_STATUSES)) {
    const task = `${isReduce(attempt) ? "Reduce" : "Map"} ${taskNumber(attempt)}: `;
    lines.append(h("p", {}, h("b", {}, task), attempt.status));
  }
  if (running.length > MOST_STATUSES) lines.append(hint(`and ${count(running.length - MOST_STATUSES)} more`));
  return lines;
}

/** @param {Job} job */
export function timeline(job) {
  if (!job.attempts.length) return nothing("No task has been reported.");
  const now = job.finished ?? Date.now();
  /** @param {Attempt} attempt */
  const end = (attempt) => attempt.finished ?? now;
  const longest = job.attempts.toSorted((a, b) => end(b) - b.started - (end(a) - a.started)).slice(0, MOST_ATTEMPTS);
  const first = Math.min(job.started, ...longest.map((attempt) => attempt.started));
  const span = Math.max(now, ...longest.map(end), first + 1) - first;
  /** @param {Attempt} attempt */
  const block = (attempt) => {
    const kind = `${isReduce(attempt) ? "reduce" : "map"} ${attempt.state.toLowerCase()}`;
    const volume = `${bytes(attempt.input_bytes)}, ${plural(attempt.input_records, "record")}`;
    const title = `${attempt.id}\n${attempt.state.toLowerCase()}, ${elapsed(attempt)}\n${volume}`;
    const shares = { from: (attempt.started - first) / span, share: (end(attempt) - attempt.started) / span };
    return sized(h("i", { className: kind, title }), shares);
  };
  const rows = [false, true].flatMap((reduces) =>
    lanes(
      longest.filter((each) => isReduce(each) === reduces),
      end,
    ),
  );
  const failed = longest.some((attempt) => attempt.state === "FAILED");
  const keys = ["map", ...(job.reduces ? ["reduce"] : []), ...(failed ? ["failed"] : [])];
  return h(
    "div",
    "chart",
    h("div", "timeline", ...rows.map((row) => h("div", {}, ...row.map(block)))),
    h("div", "axis", ...[0, 0.5, 1].map((share) => h("span", {}, share ? duration(share * span) : "0"))),
    h(
      "p",
      "legend",
      ...keys.map((key) => h("span", {}, h("i", key), key)),
      longest.length < job.attempts.length && `the ${count(longest.length)} longest of ${count(job.attempts.length)}`,
    ),
  );
}

/** @param {Job} job */
export function partitions(job) {
  const reduces = job.attempts.filter((attempt) => isReduce(attempt) && attempt.state === "SUCCEEDED");
  const inBytes = reduces.some((attempt) => attempt.input_bytes);
  const sizes = reduces.map((each) => ({ n: taskNumber(each), size: inBytes ? each.input_bytes : each.input_records }));
  if (!sizes.length) return nothing(job.reduces ? "No reducer has been reported." : "This job has no reducers.");
  /** @param {number} size */
  const amount = (size) => (inBytes ? bytes(size) : plural(size, "record"));
  /** @param {typeof sizes} some */
  const largest = (some) => some.reduce((a, b) => (b.size > a.size ? b : a));
  if (job.reduces === 1) return nothing(`One reducer took all ${amount(sizes[0].size)}.`);

  const top = largest(sizes);
  const median = sizes.map(({ size }) => size).sort((a, b) => a - b)[(sizes.length - 1) >> 1];
  // Where partitions outnumber columns, a column shows the largest of its share, so that no outlier is lost.
  const width = Math.ceil(sizes.length / MOST_COLUMNS);
  const columns = Array.from({ length: Math.ceil(sizes.length / width) }, (_, column) => {
    const { n, size } = largest(sizes.slice(column * width, (column + 1) * width));
    const className = size > SKEWED * median ? "skewed" : "reduce";
    return sized(h("i", { className, title: `Partition ${n}: ${amount(size)}` }), { share: size / (top.size || 1) });
  });
  const skewed = top.size > SKEWED * median;
  const excess = median ? `${(top.size / median).toFixed(1)} times the median` : "while most are empty";
  const verdict = skewed
    ? `Skewed: partition ${top.n} has ${amount(top.size)}, ${excess}.`
    : `Even: the largest has ${amount(top.size)}.`;
  return h(
    "div",
    "chart",
    h("div", "columns", ...columns, sized(h("hr"), { share: median / (top.size || 1) })),
    h("div", "axis", h("span", {}, `partition ${sizes[0].n}`), h("span", {}, `${sizes[sizes.length - 1].n}`)),
    h("p", "legend", h(skewed ? "b" : "span", {}, verdict), h("span", {}, `Dashed: the median, ${amount(median)}.`)),
  );
}
