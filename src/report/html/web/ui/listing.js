// Source, machine code and the two sides of a diff are all listings: long, mostly folded, with a few rows that matter.

import { adjust, go, setting } from "./address.js";
import { button, stepButtons } from "./controls.js";
import { countText, plural } from "./counts.js";
import { html, onKeys } from "./dom.js";
import { Folds } from "./folds.js";
import { SidewaysScrolling } from "./sideways.js";
import { goToNextStop, stopAt } from "./stops.js";
import { group } from "./view.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./folds.js").RowRange} RowRange */
/** @typedef {import("./stops.js").Stops} Stops */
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
 * @property {(row: number, cursor: number) => boolean} [belongsWith] Whether a row is of one line with the cursor's.
 * @property {Stops} stops Where the keys n and p lead.
 * @property {Stops} [edits] Where the keys e and E lead.
 * @property {() => number} cursor The row that the address names, or -1.
 * @property {(row: number) => import("./address.js").Settings} settings The settings that name a row in the address.
 */

const unfoldStep = 25;
const overviewBins = 200;

/**
 * @param {ListingOptions} options
 * @returns {import("./view.js").View}
 */
export function listing(options) {
  const { stops, edits } = options;
  const folds = new Folds(options.rowCount, options.wanted, options.context);
  let cursor = -1;

  const list = new VirtualList({
    rowHeight: 20,
    render(index) {
      const entry = folds.entries[index];
      const row = typeof entry === "number" ? options.render(entry) : foldRow(entry, options, unfold);
      row.setAttribute("role", "option");
      row.classList.toggle("with-cursor", isWithCursor(entry));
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
    showCursorsRows(false);
    adjust(options.settings(entry));
  }

  /** @param {number | RowRange} entry */
  const isWithCursor = (entry) =>
    entry === cursor || (typeof entry === "number" && cursor >= 0 && Boolean(options.belongsWith?.(entry, cursor)));

  /** @param {boolean} jumped After a small move, the lines keep their sideways position unless it hides an edit. */
  function showCursorsRows(jumped) {
    for (const [index, row] of list.existingRows()) {
      row.classList.toggle("with-cursor", isWithCursor(folds.entries[index]));
    }
    const rows = [...body.querySelectorAll(".with-cursor")];
    if (jumped || rows.some((row) => row.querySelector("mark"))) sideways.revealEdits(rows);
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
      list.whenLaidOut(() => showCursorsRows(true));
    }
    const at = stopAt(stops, cursor);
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
  const sideways = new SidewaysScrolling(body);
  list.element.setAttribute("role", "listbox");
  list.element.setAttribute("aria-label", options.label);
  list.element.onkeydown = onKeys({
    ...list.movementKeys(moveTo),
    ArrowLeft: () => sideways.scrollBy(-80),
    ArrowRight: () => sideways.scrollBy(80),
    Enter: () => list.selected >= 0 && moveTo(list.selected, true),
  });
  refold();

  /** @type {(among: Stops, keys: string) => HTMLElement} */
  const stepper = (among, keys) =>
    stepButtons(among.noun, keys, (step) => goToNextStop(among, cursor, step, (row) => adjust(options.settings(row))));
  const steps = [stepper(stops, "pn"), edits && html("span", "status", "Edits"), edits && stepper(edits, "Ee")];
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
