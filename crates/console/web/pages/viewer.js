// Pages through the text of one file, from any place in it.

/** @import { Route, SeekStep, TextPage } from "./types.js" */
import { offsetIn, remember } from "./address.js";
import { call, get } from "./api.js";
import { button } from "./dialog.js";
import { fill, h, update } from "./dom.js";
import { count } from "./format.js";
import { newest } from "./loading.js";
import { bar, hint, nothing, problem, schema, textBlock } from "./widgets.js";

/** The slider's number of steps. */
const STEPS = 1000;
const PAST_THE_END = Number.MAX_SAFE_INTEGER;

/**
 * A page as the API names it, or the share of the text that lies before it.
 * @typedef {{offset: number, align?: boolean, backward?: boolean} | {share: number}} Target
 */

/**
 * @param {string} path
 * @param {Route} route
 * @returns {HTMLElement[]}
 */
export function textViewer(path, route) {
  const [columns, status, body] = [h("div"), h("div", "seeking"), h("div")];
  const [where, before, after] = [h("span", "muted"), h("div", "toolbar"), h("div", "toolbar")];
  const slider = h("input", { type: "range", max: `${STEPS}`, value: "0", ariaLabel: "Position" });
  const controls = h("div", { className: "pager", hidden: true }, where, before, slider, after);
  /** @type {TextPage | null} */
  let shown = null;
  /** @type {Target} */
  let target = { offset: offsetIn(route.query) };

  /**
   * Has the console decode as far as `offset`, in steps whose progress is shown. It gives the text's length, if known.
   * @param {number} offset
   * @param {string} label
   * @param {AbortSignal} signal
   */
  const seek = async (offset, label, signal) => {
    for (;;) {
      /** @type {SeekStep} */
      const step = await call("POST", "files/seek", { query: { path, offset }, signal });
      if (step.done) return step.length;
      const stop = button("Stop", () => go({ offset: shown?.offset ?? 0 }), "small");
      update(status, h("span", "muted", label), bar(label, step.progress), stop);
    }
  };
  /**
   * @param {Target} wanted
   * @param {AbortSignal} signal
   * @returns {Promise<TextPage>}
   */
  const read = async (wanted, signal) => {
    if ("share" in wanted) {
      const length = shown?.length ?? (await seek(PAST_THE_END, "Decoding to the end", signal)) ?? 0;
      const offset = Math.floor(wanted.share * length);
      return read(wanted.share === 1 ? { offset, backward: true } : { offset, align: true }, signal);
    }
    if (wanted.offset > 0 && !shown?.seekable) await seek(wanted.offset, "Decoding up to that place", signal);
    /** @type {TextPage} */
    const page = await get("files/text", { path, ...wanted }, signal);
    const isPastTheEnd = page.text === "" && page.offset > 0 && !wanted.backward;
    return isPastTheEnd ? read({ offset: page.length ?? 0, backward: true }, signal) : page;
  };
  /** @param {TextPage} page */
  const show = (page) => {
    shown = page;
    const { offset, next, length } = page;
    remember({ offset });
    fill(status);
    update(columns, page.columns && schema(page.columns));
    const nuls = page.binary && hint("This page has NUL bytes, shown as ␀. The file may not be text.");
    fill(body, nuls, page.text ? textBlock("page", page.text) : nothing("This file has no text."));

    controls.hidden = offset === 0 && next === null;
    const whole = `${length === null ? "" : ` of ${count(length)}`}${page.seekable ? "" : ", decoded"}`;
    update(where, `From byte ${count(offset)}${whole}`);
    // A page may be longer than a step. Moving the slider back to the page's start would then undo each key press.
    const share = next === null ? 1 : offset / (length ?? Infinity);
    slider.valueAsNumber = ("share" in target ? target.share : share) * STEPS;
    /** @type {(label: string, to: Target | false) => HTMLElement} */
    const step = (label, to) => button(label, to ? () => void go(to) : null);
    update(
      before,
      step("First", offset > 0 && { offset: 0 }),
      step("Previous", offset > 0 && { offset, backward: true }),
    );
    update(after, step("Next", next !== null && { offset: next }), step("Last", next !== null && { share: 1 }));
  };
  const load = newest(
    route.signal,
    (signal) => read(target, signal),
    show,
    (error) => fill(status, problem(error)),
  );
  /** @param {Target} to */
  const go = (to) => {
    target = to;
    return load();
  };
  slider.onchange = () => go({ share: slider.valueAsNumber / STEPS });
  void load();
  return [columns, h("div", "card flush viewer", controls, status, body)];
}
