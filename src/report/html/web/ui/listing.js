// Source, machine code and the two sides of a diff are all listings: long, mostly folded, with a few rows that matter.

import { adjust, go, setting } from "./address.js";
import { button } from "./controls.js";
import { countText, plural } from "./counts.js";
import { html, onKeys } from "./dom.js";
import { Folds } from "./folds.js";
import { group } from "./view.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./folds.js").RowRange} RowRange */
/** @typedef {{row: number, className: string, strength: number}} Mark Shown in the overview, with strength 0 to 1. */

/**
 * @typedef {object} ListingOptions
 * @property {string} className
 * @property {string} label
 * @property {(HTMLElement | false)[]} tools
 * @property {HTMLElement} heading
 * @property {Record<string, number>} widths CSS variables for its columns, in characters.
 * @property {number} rowCount
 * @property {number[]} wanted The rows that start unfolded.
 * @property {(row: number) => number} [context] How many rows around a wanted one start unfolded too.
 * @property {(row: number) => HTMLElement} render
 * @property {(range: RowRange) => string} [foldNote]
 * @property {Mark[]} marks
 * @property {Stops} stops
 * @property {() => number} cursor The row that the address names, or -1.
 * @property {(row: number) => import("./address.js").Settings} settings The settings that name a row in the address.
 */

/**
 * @typedef {object} Stops Where the keys n and p lead.
 * @property {string} noun
 * @property {number[]} rows
 * @property {boolean} [ranked] The rows are in order of importance, rather than from top to bottom.
 * @property {(step: 1 | -1) => void} [beyond] Leads on from the last or first. Without it they wrap around.
 */

const unfoldStep = 25;
const overviewBins = 200;

/**
 * @param {ListingOptions} options
 * @returns {import("./view.js").View}
 */
export function listing(options) {
  const { stops } = options;
  const folds = new Folds(options.rowCount, options.wanted, options.context);
  let cursor = -1;

  const list = new VirtualList({
    rowHeight: 20,
    render(index) {
      const entry = folds.entries[index];
      const row = typeof entry === "number" ? options.render(entry) : foldRow(entry, options, unfold);
      row.setAttribute("role", "option");
      return row;
    },
    onClick: (index) => moveTo(index, true),
  });
  const overview = html("div", { class: "overview", "aria-hidden": true });
  overview.onclick = (event) => {
    const box = overview.getBoundingClientRect();
    list.reveal(Math.floor(((event.y - box.y) / box.height) * list.length), true);
  };

  function refold() {
    list.select(cursor < 0 ? -1 : folds.entryOf[cursor]);
    list.reset(folds.entries.length);
    overview.replaceChildren(...overviewMarks(options.marks, folds));
    overview.style.setProperty("--mark-height", `${100 / list.length}%`);
    overview.style.maxHeight = `${list.length * list.rowHeight}px`;
  }

  /** @param {RowRange} range */
  function unfold(range) {
    folds.unfold(range);
    refold();
    list.element.focus();
  }

  /** @param {number} index */
  function moveTo(index, clicked = false) {
    const entry = folds.entries[index];
    if (typeof entry !== "number" && clicked) return unfold(entry);
    list.select(index);
    list.reveal(index);
    if (typeof entry !== "number") return;
    cursor = entry;
    adjust(options.settings(entry));
  }

  /** The stop that the cursor is at, or failing that the last before it. */
  function currentStop() {
    if (stops.ranked) return stops.rows.indexOf(cursor);
    const next = stops.rows.findIndex((row) => row > cursor);
    return (next < 0 ? stops.rows.length : next) - 1;
  }

  /** @param {1 | -1} step */
  function jump(step) {
    const count = stops.rows.length;
    const at = currentStop();
    const next = step < 0 && at >= 0 && stops.rows[at] !== cursor ? at : Math.max(at + step, -1);
    if ((next < 0 || next >= count) && stops.beyond) stops.beyond(step);
    else if (count > 0) adjust(options.settings(stops.rows[(next + count) % count]));
  }

  const position = html("span", { class: "status", role: "status" });
  const unfoldAll = button("Unfold all", "u", () => go({ unfold: folds.allOpen ? "" : "all" }));
  unfoldAll.hidden = folds.entries.length === options.rowCount;

  function update() {
    const before = { cursor, allOpen: folds.allOpen };
    cursor = options.cursor() < options.rowCount ? options.cursor() : -1;
    folds.allOpen = setting("unfold") === "all";
    if (folds.allOpen !== before.allOpen) {
      folds.arrange();
      refold();
    }
    if (cursor >= 0 && (cursor !== before.cursor || folds.allOpen !== before.allOpen)) {
      if (folds.hides(cursor)) {
        folds.unfold({ first: cursor - 3, last: cursor + 3 });
        refold();
      }
      list.select(folds.entryOf[cursor]);
      list.reveal(list.selected, true);
    }
    const at = currentStop();
    position.textContent = (at < 0 ? "" : `${countText(at + 1)} of `) + plural(stops.rows.length, stops.noun);
    unfoldAll.setAttribute("aria-pressed", String(folds.allOpen));
  }

  const body = html(
    "div",
    `listing ${options.className}`,
    options.heading,
    html("div", "body", list.element, overview),
  );
  for (const [name, characters] of Object.entries(options.widths)) body.style.setProperty(name, `${characters}ch`);
  const sideways = sidewaysScrolling(body);
  list.element.setAttribute("role", "listbox");
  list.element.setAttribute("aria-label", options.label);
  list.element.onkeydown = onKeys({
    ...list.movementKeys(moveTo),
    ArrowLeft: () => sideways(-80),
    ArrowRight: () => sideways(80),
    Enter: () => list.selected >= 0 && moveTo(list.selected, true),
  });
  refold();

  const steps = [button("Previous", "p", () => jump(-1)), button("Next", "n", () => jump(1))];
  const tools = group("tool-bar", ...options.tools, html("span", "spacer"), position, ...steps, unfoldAll);
  return group("column", tools, { element: body, update });
}

/**
 * @param {RowRange} range
 * @param {ListingOptions} options
 * @param {(range: RowRange) => void} unfold
 */
function foldRow({ first, last }, options, unfold) {
  /** @type {(label: string, title: string, from: number) => HTMLElement} */
  const part = (label, title, from) => {
    /** @param {Event} event */
    const onclick = (event) => {
      event.stopPropagation();
      unfold({ first: from, last: from + unfoldStep - 1 });
    };
    return html("button", { title, tabindex: -1, onclick }, label);
  };
  const long = last - first >= 2 * unfoldStep;
  return html(
    "div",
    { class: "fold", title: "Unfold" },
    html(
      "span",
      "handles",
      long && first > 0 && part("↓", `Show the next ${unfoldStep} lines`, first),
      long && last < options.rowCount - 1 && part("↑", `Show the previous ${unfoldStep} lines`, last + 1 - unfoldStep),
    ),
    html("span", {}, `${plural(last - first + 1, "line")} folded`),
    html("span", "note", options.foldNote?.({ first, last })),
  );
}

/**
 * The strongest mark in each bin of the strip beside the scroll bar.
 * @param {Mark[]} marks
 * @param {Folds} folds
 */
function overviewMarks(marks, folds) {
  /** @type {Map<number, Mark>} */
  const bins = new Map();
  for (const mark of marks) {
    const bin = Math.floor((folds.entryOf[mark.row] * overviewBins) / folds.entries.length);
    if (mark.strength > (bins.get(bin)?.strength ?? -1)) bins.set(bin, mark);
  }
  return [...bins.values()].map(({ row, className, strength }) =>
    html("i", {
      class: className,
      style: `top: ${(100 * folds.entryOf[row]) / folds.entries.length}%; --strength: ${strength}`,
    }),
  );
}

/**
 * Long lines move sideways while the counts stay, under one scroll bar for both sides of a diff.
 * @param {HTMLElement} body
 * @returns {(pixels: number) => void}
 */
function sidewaysScrolling(body) {
  const extent = html("div");
  const bar = html("div", { class: "sideways", tabindex: -1, "aria-hidden": true }, extent);
  bar.onscroll = () => body.style.setProperty("--shift", `${-bar.scrollLeft}px`);
  body.append(bar);

  // Only the rows in sight exist, so the bar's range is that of the lines which the reader has come to.
  const measure = () => {
    let hidden = 0;
    for (const code of body.querySelectorAll("code")) hidden = Math.max(hidden, code.scrollWidth - code.clientWidth);
    extent.style.width = `calc(100% + ${hidden + bar.scrollLeft}px)`;
  };
  /** @param {number} pixels */
  const scroll = (pixels) => {
    measure();
    bar.scrollLeft += pixels;
  };
  body.addEventListener("pointerenter", measure);
  body.addEventListener("scrollend", measure, true);
  body.addEventListener("wheel", (event) => event.deltaX !== 0 && scroll(event.deltaX), { passive: true });
  return scroll;
}
