import { AddressBook } from "../ui/address.js";
import { countColumn, expendable, nameColumn, pathColumn, shareColumn } from "../ui/columns.js";
import { countText, shareText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { searchableName } from "../ui/names.js";
import { isLibrarySource } from "../ui/own_code.js";
import { split } from "../ui/split.js";
import { table } from "../ui/table.js";
import { slot } from "../ui/view.js";
import { curves } from "./curves.js";
import { largestCost, tone, urgency } from "./data.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {import("../ui/columns.js").Column<Row>} Column */

/** How many of the first rows are drawn behind the selected one. */
const otherCurves = 8;

/**
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => string} text
 * @param {(row: Row) => number} order
 * @param {(row: Row) => string} [className]
 * @returns {Column}
 */
function figureColumn(title, rows, text, order, className = () => "") {
  const characters = rows.reduce((most, row) => Math.max(most, text(row).length), title.length + 1);
  return {
    title,
    width: `calc(${Math.min(characters, 14)}ch + 20px)`,
    numeric: true,
    order,
    cell: (row) => html("span", { class: className(row), title: text(row) }, text(row)),
  };
}

/**
 * A table of lines or functions, beside the curve of the selected one.
 * @param {import("./data.js").Series} series
 * @param {"line" | "function"} noun
 * @param {string} event
 */
export function rowsView(series, noun, event) {
  const isLine = noun === "line";
  const rows = [...(isLine ? series.lines : series.functions)].sort((left, right) => urgency(right) - urgency(left));
  const book = new AddressBook(rows, (row) => (isLine ? row.place.slice(-80) : row.name));
  const current = () => book.named(noun) ?? rows[0];
  const whole = largestCost(series.total);
  /** @param {Row} row */
  const soonness = (row) => -(row.takeoverSize ?? Infinity);
  /** @param {Row} row */
  const exponentText = (row) => row.exponent?.toFixed(2) ?? "";
  const placeStyle = { share: 2, className: isLine ? "" : "faint" };
  const place = pathColumn(isLine ? "Line" : "In", (/** @type {Row} */ row) => row.place, placeStyle);
  const name = nameColumn("Function", (/** @type {Row} */ row) => row.name, { least: isLine ? "10em" : "15em" });
  const largest = `${event} at ${countText(series.sizes[series.sizes.length - 1])}`;
  const list = table({
    noun,
    rows,
    columns: [
      figureColumn("Growth", rows, (row) => row.growth, urgency, tone),
      expendable(3, figureColumn("Exponent", rows, exponentText, (row) => row.exponent ?? -Infinity)),
      { ...expendable(4, countColumn(largest, rows, largestCost)), key: "Cost" },
      expendable(1, shareColumn("Share", rows, largestCost, whole)),
      rows.some((row) => row.takeover) && figureColumn("Takes over at", rows, (row) => row.takeover, soonness),
      isLine ? place : name,
      expendable(2, isLine ? name : place),
    ],
    searchText: (row) => `${row.growth} ${row.place} ${searchableName(row.name)}`,
    isOwn: (row) => row.source !== "" && !isLibrarySource(row.file),
    total: (found) => shareText(sum(found, (row) => BigInt(largestCost(row))), whole),
    selection: { row: current, settings: (row) => ({ [noun]: book.key(row) }) },
  });
  const detail = slot(current, () => {
    const others = rows.slice(0, otherCurves).filter((row) => row !== current());
    return curves(series, { selected: current(), others, noun }, event);
  });
  return split("beside", "56%", list, detail, "42%");
}
