// The tab of a job's page that shows what the command printed, and each task's stderr.

/** @import { Log } from "./types.js" */
/** @import { Panel } from "./panels.js" */
import { get, jobResource } from "./api.js";
import { h, update } from "./dom.js";
import { count } from "./format.js";
import { hint, nothing, textBlock } from "./widgets.js";

const OPEN_AT_FIRST = 3;

/**
 * One log. It follows new lines while it is scrolled to its end, and otherwise stays where it is being read.
 * @param {boolean} open
 */
function logView(open) {
  const [summary, block, held] = [h("summary"), textBlock("log", ""), h("div")];
  /** @type {Log} */
  let latest;
  const draw = () => {
    const isSelected = !getSelection()?.isCollapsed && block.contains(getSelection()?.anchorNode ?? null);
    const isFollowed = block.scrollTop + block.clientHeight >= block.scrollHeight - 2 && !isSelected;
    const text = textBlock("", latest.text).textContent ?? "";
    // Only the end of a long log is sent. Dropping lines from the top would move those that are being read.
    const mustHold = !isFollowed && !text.startsWith(block.textContent ?? "");
    update(summary, latest.name, latest.cut && h("span", "muted", " (its end)"));
    update(held, mustHold && hint("There are newer lines. Scroll to the end to see them."));
    if (!mustHold) update(block, text);
    if (isFollowed) block.scrollTop = block.scrollHeight;
  };
  block.onscroll = () => held.hasChildNodes() && draw();
  /** @param {Log} log */
  const show = (log) => {
    latest = log;
    draw();
  };
  return { element: h("details", { open }, summary, block, held), show };
}

/** @returns {Panel} */
export function logsPanel() {
  const [note, list] = [h("div"), h("div", "stack")];
  /** @type {Map<string, ReturnType<typeof logView>>} */
  const views = new Map();

  /** @type {Panel["refresh"]} */
  const refresh = async ({ job, run }, signal) => {
    /** @type {Log[][]} */
    const [ofTasks, ofCommand] = await Promise.all(
      [job, run].map((source) => (source ? get(`${jobResource(source.id)}/logs`, {}, signal) : [])),
    );
    const logs = [...ofTasks, ...ofCommand];
    for (const [name, view] of views) {
      if (logs.some((log) => log.name === name)) continue;
      view.element.remove();
      views.delete(name);
    }
    for (const [n, log] of logs.entries()) {
      let view = views.get(log.name);
      if (!view) {
        view = logView(n < OPEN_AT_FIRST);
        views.set(log.name, view);
        list.insertBefore(view.element, list.children[n] ?? null);
      }
      view.show(log);
    }
    const total = ofTasks[0]?.total ?? 0;
    const cut = `These are ${ofTasks.length} of ${count(total)} logs. “howdah job -logs ${job?.id}” prints them all.`;
    update(note, total > ofTasks.length && hint(cut), logs.length === 0 && nothing("Nothing has been logged."));
  };
  return { element: h("div", "stack", note, list), refresh };
}
