// Shows the view that the address names.

/** @import { Info, Route } from "./types.js" */
import { readAddress, setTitle } from "./address.js";
import { get } from "./api.js";
import { button } from "./dialog.js";
import { fill, h, part } from "./dom.js";
import { filesView } from "./files.js";
import { jobView } from "./job.js";
import { jobsView } from "./jobs.js";
import { submitView } from "./submit.js";
import { setToken } from "./token.js";
import { transferList } from "./transfers.js";
import { problem } from "./widgets.js";

/** @type {Record<string, (route: Route) => Promise<HTMLElement> | HTMLElement>} */
const VIEWS = {
  jobs: (route) => (route.id ? jobView(route) : jobsView(route)),
  submit: submitView,
  files: filesView,
};

let leaving = new AbortController();

async function show() {
  if (location.hash.startsWith("#token=")) {
    setToken(location.hash);
    history.replaceState(null, "", "#/jobs");
  }
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { view, id, query } = readAddress();
  const name = Object.hasOwn(VIEWS, view) ? view : "jobs";
  for (const link of part("nav").querySelectorAll("a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const main = part("main");
  fill(main);
  // The link that was followed is gone, so the keyboard goes on from the top of the new view.
  main.focus({ preventScroll: true });
  try {
    /** @type {Info} */
    const info = await get("info", {}, signal);
    fill(part("#identity"), "Every job runs as ", h("b", {}, info.user), ` on ${info.host}`);
    fill(part("#version"), `howdah ${info.version} · configuration: ${info.configuration}`);
    const content = await VIEWS[name]({ id, query, signal, info });
    if (!signal.aborted) fill(main, content);
  } catch (error) {
    if (signal.aborted) return;
    setTitle("Not shown");
    const heading = h("div", "title", h("h1", {}, "This page cannot be shown"), button("Try again", show));
    fill(main, h("div", "stack", heading, problem(error)));
  }
}

part("#tray").append(transferList());
addEventListener("hashchange", show);
void show();
