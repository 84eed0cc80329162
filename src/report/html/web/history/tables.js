// Under the chart: the steps or all the points, beside what is known of the selected one.

import { go } from "../ui/address.js";
import { changeColumns, countColumn, deltaColumn, expendable } from "../ui/columns.js";
import { nameColumn, pathColumn, percentColumn, textColumn } from "../ui/columns.js";
import { button, chosen, figure, switcher } from "../ui/controls.js";
import { countText, deltaOf, deltaText, direction, percentChangeText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { eventLabel } from "../ui/events.js";
import { searchableName } from "../ui/names.js";
import { split } from "../ui/split.js";
import { table, tableRowHeight } from "../ui/table.js";
import { group, notice, slot } from "../ui/view.js";
import { statusText } from "./data.js";

/** @typedef {import("./data.js").History} History */
/** @typedef {import("./data.js").Step} Step */

/** @param {History} history */
export function historyTables(history) {
  const current = () => chosen("list", history.steps.length > 0 ? ["steps", "points"] : ["points", "steps"]);
  const list = slot(current, () => {
    const lead = switcher({
      name: "list",
      label: "List",
      current,
      choices: [
        ["steps", "Steps"],
        ["points", "All points"],
      ],
    });
    lead.update?.();
    return (current() === "steps" ? stepTable : pointTable)(history, lead.element);
  });
  const detail = slot(
    () => history.selected(),
    () => pointDetail(history, history.selected()),
  );
  return split("beside", "48%", list, detail, "32%");
}

/**
 * Labels, which sort from old to new.
 * @template Row
 * @param {string} title
 * @param {History} history
 * @param {(row: Row) => number} pointOf
 * @returns {import("../ui/columns.js").Column<Row>}
 */
function labelColumn(title, { points }, pointOf) {
  const longest = points.reduce((most, point) => Math.max(most, point.label.length), 7);
  const column = textColumn(title, (/** @type {Row} */ row) => points[pointOf(row)].label, { className: "name" });
  return { ...column, order: pointOf, width: `calc(${Math.min(longest, 20)}ch + 20px)` };
}

/** @param {import("./data.js").Point} point */
const searchText = ({ label, revision, date, subject }) => `${label} ${revision} ${date} ${subject}`;

/** @type {(history: History, lead: HTMLElement) => import("../ui/view.js").View} */
function stepTable(history, lead) {
  const { steps, points, book, cost, stepEvent } = history;
  const isOtherEvent = cost.name !== stepEvent;
  const change = (/** @type {Step} */ step) => cost.changeAt(step.to, step.from) ?? { before: 0, after: 0 };
  const delta = (/** @type {Step} */ step) => deltaOf(change(step));
  const changedMost = isOtherEvent ? `Changed most in ${stepEvent}` : "Changed most";
  const cause = (/** @type {Step} */ step) => step.changes.join("; ").replace(/->/g, "→");
  const note = (/** @type {Step} */ step) => points[step.to].subject || cause(step);
  return table({
    noun: "step",
    rows: steps,
    lead,
    columns: [
      deltaColumn(`${cost.name} change`, steps, delta),
      expendable(1, percentColumn("Percent", delta, (step) => change(step).before)),
      isOtherEvent && expendable(3, deltaColumn(`${stepEvent} change`, steps, deltaOf)),
      labelColumn("At", history, (step) => step.to),
      {
        ...nameColumn(changedMost, (/** @type {Step} */ step) => step.functions[0]?.name ?? "", { least: "12em" }),
        key: "Changed most",
      },
      steps.some(note) && expendable(2, textColumn("Note", note, { share: 3 })),
    ],
    searchText: (step) =>
      [searchText(points[step.to]), ...step.changes, ...step.functions.map((it) => searchableName(it.name))].join(" "),
    total: (found) => deltaText(sum(found, delta)),
    selection: {
      row: () => history.stepTo.get(history.selected()),
      settings: (step) => ({ point: book.key(step.to) }),
    },
    empty: "The count never changed.",
  });
}

/** @type {(history: History, lead: HTMLElement) => import("../ui/view.js").View} */
function pointTable(history, lead) {
  const { points, book, cost, size } = history;
  const rows = [...points.keys()];
  /** @param {import("./data.js").Series} series */
  const column = ({ name, counts }) =>
    countColumn(
      name,
      rows,
      (row) => counts[row] ?? 0,
      (row) => (counts[row] === null ? "–" : countText(counts[row] ?? 0)),
    );
  return table({
    noun: "point",
    rows,
    lead,
    columns: [
      labelColumn("Point", history, (row) => row),
      points.some((point) => point.date) && {
        ...textColumn("Date", (/** @type {number} */ row) => points[row].date, { className: "faint" }),
        width: "calc(10ch + 20px)",
      },
      column(cost),
      size.last >= 0 && expendable(1, column(size)),
      textColumn("Subject", (row) => [statusText(points[row]), points[row].subject].filter(Boolean).join(": "), {
        share: 4,
      }),
    ],
    searchText: (row) => `${searchText(points[row])} ${statusText(points[row])}`,
    selection: { row: () => history.selected(), settings: (row) => ({ point: book.key(row) }) },
  });
}

/**
 * @param {History} history
 * @param {number} index
 */
function pointDetail(history, index) {
  const { points, cost, size, book } = history;
  const point = points[index];
  const step = history.stepTo.get(index);
  const subtitle = [point.date, point.revision !== point.label && point.revision].filter(Boolean).join(" · ");
  const heading = html(
    "div",
    "detail-heading",
    html("h2", {}, step && html("span", "faint", `${points[step.from].label} → `), point.label),
    html("p", {}, subtitle),
    point.subject && html("p", { class: "subject", title: point.subject }, point.subject),
  );
  if (point.status !== "ok") {
    const log = html("pre", { class: "log", tabindex: 0 }, `${statusText(point)}.\n\n${point.failure ?? ""}`);
    return group("column", heading, log);
  }

  const figures = [cost, size].map((series) => {
    const count = series.counts[index];
    const change = series.changeAt(index);
    const percent =
      change && html("small", direction(deltaOf(change)), percentChangeText(deltaOf(change), change.before));
    return count !== null && figure(series.name, countText(count), percent);
  });
  const rebase = button("Make this 100%", "b", () => go({ base: book.key(index) }));
  const gaps = step && step.to - step.from > 1 && "The points just before it were not measured, and may be the cause.";
  const otherEvent =
    step &&
    cost.name !== history.stepEvent &&
    `These functions are compared by ${eventLabel(history.stepEvent)}. ` +
      `To compare them by ${eventLabel(cost.name)}, write the page with --event ${cost.name}.`;
  const remarks = [otherEvent, gaps, ...(step?.changes ?? [])].flatMap((text) =>
    text ? html("li", {}, text.replace(/->/g, "→")) : [],
  );
  return group(
    "column",
    heading,
    group("figures", ...figures, html("span", "spacer"), rebase),
    remarks.length > 0 && html("ul", "remarks", ...remarks),
    step
      ? stepCauses(step, history.stepEvent)
      : notice(cost.previous[index] < 0 ? "The first point measured." : `No step in ${history.stepEvent}.`),
  );
}

/**
 * The largest steps have the user's own lines too, with the cost of the library code that they led to.
 * @param {Step} step
 * @param {string} event
 */
function stepCauses(step, event) {
  const rows = step.lines;
  if (!rows) return stepFunctions(step, event);
  const lines = table({
    noun: "line",
    rows,
    sortSetting: "line-sort",
    columns: [
      ...changeColumns(rows, step.before, event),
      pathColumn("Line", (row) => row.place, { className: "name" }),
      expendable(2, textColumn("Source", (row) => row.text, { share: 2 })),
    ],
  });
  const height = `min(${32 + tableRowHeight * rows.length}px, 50%)`;
  return split("above", height, lines, stepFunctions(step, event));
}

/**
 * @param {Step} step
 * @param {string} event
 */
function stepFunctions(step, event) {
  const rows = step.functions;
  if (rows.length === 0) return notice("The store names no function for this step.");
  const rest = deltaOf(step) - sum(rows, deltaOf);
  const list = table({
    noun: "function",
    rows,
    sortSetting: "function-sort",
    columns: [...changeColumns(rows, step.before, event), nameColumn("Function", (row) => row.name)],
  });
  return group("column", list, rest !== 0n && html("p", "rest", `${deltaText(rest)} ${event} in all other functions`));
}
