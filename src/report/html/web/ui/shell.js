// What every page has: the title bar, warnings, tabs, keys and help.

import { fullAddress, openAt, setting, watchAddress } from "./address.js";
import { viewLink } from "./controls.js";
import { countText } from "./counts.js";
import { html } from "./dom.js";
import { focusContent, oneTabStop, workControlByKey } from "./keyboard.js";
import { loadNames } from "./names.js";
import { narrowWindow } from "./narrow.js";
import { loadLibrarySources } from "./own_code.js";
import { toggleTheme, watchTheme } from "./theme.js";
import { hideTooltip } from "./tooltip.js";
import { group, slot } from "./view.js";

/** @typedef {import("./view.js").View} View */

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {number} [count]
 * @property {() => View | Promise<View>} create
 * @property {() => import("./address.js").Settings} [opening] Where it opens if the address does not say.
 */

/**
 * Shows a page, and makes it anew for each benchmark and event.
 * @param {() => Promise<View>} create
 */
export function start(create) {
  const page = slot(
    () => `${setting("benchmark")}\n${setting("event")}`,
    () => Promise.all([loadNames(), loadLibrarySources()]).then(create),
  );
  const update = () => {
    hideTooltip();
    page.update?.();
    focusContent();
  };
  watchTheme(update);
  watchAddress(update);
  narrowWindow.addEventListener("change", update);
  addEventListener("keydown", workControlByKey);
  document.querySelector(".notice")?.replaceWith(page.element);
  update();
}

/**
 * @param {object} page
 * @param {string} page.kind
 * @param {string} page.title
 * @param {HTMLElement | false} [page.chooser] The menu that chooses the benchmark.
 * @param {string[]} page.warnings
 * @param {string[][]} page.keys The keys of this page alone, and what each does.
 * @param {...(View | HTMLElement)} content
 */
export function shell({ kind, title, chooser, warnings, keys }, ...content) {
  document.title = `${title} – whittle ${kind}`;
  const help = helpDialog(keys);
  /** @type {(label: string, key: string, onclick: (event: any) => void) => HTMLElement} */
  const tool = (label, key, onclick) => html("button", { "data-key": key, title: `Key: ${key}`, onclick }, label);
  const tools = [
    tool("Copy link", "c", (event) => copyLink(event.target)),
    tool("Theme", "t", toggleTheme),
    tool("Keys", "?", () => help.showModal()),
  ];
  oneTabStop(tools);
  const bar = html(
    "header",
    "title-bar",
    html("span", "brand", "whittle ", html("span", {}, kind)),
    html("h1", { title }, title),
    chooser,
    html("span", "spacer"),
    ...tools,
  );
  const list = html("ul", { class: "warnings", "aria-label": "Warnings" }, ...warnings.map((it) => html("li", {}, it)));
  return group("page", bar, warnings.length > 0 && list, ...content, help);
}

/** @param {HTMLElement} control */
async function copyLink(control) {
  try {
    await navigator.clipboard.writeText(fullAddress());
    control.textContent = "Copied";
  } catch (denied) {
    control.textContent = "Copy it from the address bar";
  }
  setTimeout(() => (control.textContent = "Copy link"), 2000);
}

/** @param {string[][]} keys */
function helpDialog(keys) {
  const all = [
    ["/", "Search; Enter goes to the results, and Esc drops the search"],
    ["↑ ↓", "Move in a table or listing; Tab moves between them"],
    ["← →", "Move in a row of tabs, totals or headings"],
    ...keys,
    ["c", "Copy a link to this view"],
    ["t", "Light or dark"],
  ];
  const rows = all.map(([names, meaning]) =>
    html("tr", {}, html("td", {}, ...names.split(" ").map((name) => html("kbd", {}, name))), html("td", {}, meaning)),
  );
  const dialog = html("dialog", { "aria-label": "Keys" }, html("h2", {}, "Keys"), html("table", {}, ...rows));
  dialog.append(html("button", { class: "button", "data-key": "?", onclick: () => dialog.close() }, "Close"));
  return dialog;
}

/**
 * @param {(Tab | false)[]} offered
 * @param {string} [first] The tab of an address that names none.
 * @returns {View}
 */
export function tabs(offered, first) {
  const all = offered.flatMap((tab) => tab || []);
  const withId = (/** @type {string | undefined} */ id) => all.find((tab) => tab.id === id);
  const current = () => withId(setting("view")) ?? withId(first) ?? all[0];
  const links = all.map((tab, index) => {
    const count = tab.count !== undefined && html("span", "count", countText(tab.count));
    const link = viewLink({ view: tab.id }, tab.title, count);
    link.id = `view-${tab.id}`;
    link.dataset.key = String(index + 1);
    return link;
  });
  const arriveAt = oneTabStop(links);
  const bar = {
    element: html("nav", { class: "tabs", "aria-label": "Views" }, ...links),
    update() {
      openAt(() => current().opening?.() ?? {});
      links.forEach((link, index) => link.setAttribute("aria-current", String(all[index] === current())));
      arriveAt(all.indexOf(current()));
    },
  };
  const content = slot(current, () => current().create());
  content.element.setAttribute("role", "main");
  return group("column", bar, content);
}
