// What changed, by function, line and file, each above the source; and by region and size.

import { AddressBook, setting } from "../ui/address.js";
import { changeColumns, countColumn, deltaColumn, pathColumn, percentColumn, textColumn } from "../ui/columns.js";
import { deltaOf, deltaText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { split } from "../ui/split.js";
import { table, tableRowHeight } from "../ui/table.js";
import { notice } from "../ui/view.js";
import { lineKey, totalOf } from "./data.js";
import { sideBySide } from "./side_by_side.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").ProfileDiff} ProfileDiff */
/** @typedef {import("./data.js").FunctionChange} FunctionChange */
/** @typedef {import("./data.js").LineChange} LineChange */

/** @param {ProfileDiff} diff */
export const changedFunctions = (diff) => diff.functions.filter((row) => deltaOf(row) !== 0n);

/** @param {ProfileDiff} diff */
export const functionBook = (diff) => new AddressBook(diff.functions, (row) => row.name);

/**
 * @template {Change} Row
 * @param {ProfileDiff} diff
 * @param {Omit<import("../ui/table.js").TableOptions<Row>, "total">} options Its columns follow those of the change.
 */
const changeTable = (diff, options) =>
  table({
    ...options,
    columns: [...changeColumns(options.rows, totalOf(diff).before), ...options.columns],
    total: (found) => deltaText(sum(found, deltaOf)),
    empty: `No ${options.noun} changed its ${diff.event}.`,
  });

/**
 * A table gets the height of its rows, up to a limit that leaves most of the window to the source.
 * @param {number} rows
 * @param {import("../ui/view.js").View} list
 * @param {import("../ui/view.js").View} below
 */
const above = (rows, list, below) =>
  split("above", `min(${74 + tableRowHeight * Math.max(rows, 2)}px, max(34%, 150px))`, list, below);

/** @param {import("./data.js").Place} place */
const spotOf = (place) => ({ file: place.file, line: lineKey(place) });

/** @param {ProfileDiff} diff */
function firstFile(diff) {
  const file = diff.files.find(({ path }) => path);
  return file && { file: file.path, line: "first" };
}

/** @param {ProfileDiff} diff */
export function functionsView(diff) {
  const rows = changedFunctions(diff);
  const book = functionBook(diff);
  /** @returns {FunctionChange | undefined} */
  const selected = () => book.named("function") ?? rows[0];
  const list = changeTable(diff, {
    noun: "function",
    rows,
    columns: [
      percentColumn("Of itself", deltaOf, (row) => row.before),
      textColumn("Function", (row) => row.name, { share: 3, className: "name" }),
      pathColumn("In", (row) => row.file || row.object, { share: 1.5 }),
      rows.some((row) => row.why) && textColumn("Why", (row) => row.why.replace(/->/g, "→"), { share: 4 }),
    ],
    searchText: (row) => `${row.name} ${row.file} ${row.object}`,
    selection: { row: selected, settings: (row) => ({ function: book.key(row), file: "", line: "" }) },
  });
  // A function opens at its line that changed most. Others of its name may be in other files.
  const source = sideBySide(diff, () => {
    const row = selected();
    if (!row) return firstFile(diff);
    const named = diff.lines.filter((line) => line.function === row.name);
    return spotOf(named.find((line) => line.file === row.file) ?? named[0] ?? row);
  });
  return above(rows.length, list, source);
}

/** @param {ProfileDiff} diff */
export function linesView(diff) {
  const rows = diff.lines;
  const placeText = (/** @type {LineChange} */ row) =>
    row.file ? `${row.file}:${row.newLine || row.oldLine}` : "(no line information)";
  const isNamed = (/** @type {LineChange} */ row) => row.file === setting("file") && lineKey(row) === setting("line");
  /** @returns {LineChange | undefined} */
  const selected = () => (setting("line") ? rows.find(isNamed) : rows[0]);
  const list = changeTable(diff, {
    noun: "line",
    rows,
    columns: [
      pathColumn("Line", placeText, { share: 1.5 }),
      textColumn("Function", (row) => row.function, { share: 2, className: "name" }),
      {
        ...textColumn("Source", (/** @type {LineChange} */ row) => row.text, { share: 5 }),
        cell: (row) => html("span", "name", row.edit && html("span", "tag", row.edit), row.text),
      },
    ],
    searchText: (row) => `${placeText(row)} ${row.function} ${row.edit} ${row.text}`,
    selection: { row: selected, settings: spotOf },
  });
  const source = sideBySide(diff, () => {
    const row = selected();
    return row ? spotOf(row) : firstFile(diff);
  });
  return above(rows.length, list, source);
}

/** @param {ProfileDiff} diff */
export function filesView(diff) {
  const rows = diff.files;
  const selected = () => (setting("line") ? rows.find((row) => row.path === setting("file")) : rows[0]);
  const list = changeTable(diff, {
    noun: "file",
    rows,
    columns: [
      countColumn("Edited lines", rows, (row) => row.editedLines),
      pathColumn("File", (row) => row.path || "(no file)", { className: "name" }),
    ],
    searchText: (row) => `${row.path} ${row.oldPath}`,
    selection: { row: selected, settings: (row) => ({ file: row.path, line: "first" }) },
  });
  const source = sideBySide(diff, () => {
    const row = selected();
    return row && { file: row.path, line: "first" };
  });
  return above(rows.length, list, source);
}

/** @param {ProfileDiff} diff */
export const regionsView = (diff) =>
  changeTable(diff, {
    noun: "region",
    rows: diff.regions,
    columns: [
      percentColumn("Of itself", deltaOf, (row) => row.before),
      textColumn("Region", (row) => row.name, { className: "name" }),
    ],
    searchText: (row) => row.name,
  });

/** @param {ProfileDiff} diff */
export function sizeView({ sizes, functions }) {
  if (sizes.length === 0) return notice("These profiles hold no sizes; those that whittle run makes do.");
  const objects = table({
    noun: "object",
    rows: sizes,
    sortSetting: "object-sort",
    columns: [
      deltaColumn("Text change", sizes, (row) => deltaOf(row.text)),
      percentColumn(
        "Of itself",
        (row) => deltaOf(row.text),
        (row) => row.text.before,
      ),
      countColumn("Old text", sizes, (row) => row.text.before),
      countColumn("New text", sizes, (row) => row.text.after),
      deltaColumn("Data change", sizes, (row) => deltaOf(row.data)),
      deltaColumn("Bss change", sizes, (row) => deltaOf(row.bss)),
      textColumn("Object, in bytes", (row) => row.name, { className: "name" }),
    ],
  });
  // A profile holds the instructions that ran, and not the others.
  const rows = functions.filter((row) => deltaOf(row.bytesRun) !== 0n);
  if (!functions.some((row) => Number(row.bytesRun.before) > 0)) return objects;
  const code = table({
    noun: "function",
    rows,
    lead: html("strong", {}, "Bytes of code that ran"),
    columns: [
      deltaColumn("Change", rows, (row) => deltaOf(row.bytesRun)),
      countColumn("Old", rows, (row) => row.bytesRun.before),
      countColumn("New", rows, (row) => row.bytesRun.after),
      textColumn("Function", (row) => row.name, { share: 3, className: "name" }),
      pathColumn("In", (row) => row.file || row.object, { share: 1.5 }),
    ],
    searchText: (row) => `${row.name} ${row.file} ${row.object}`,
    total: (found) => deltaText(sum(found, (row) => deltaOf(row.bytesRun))),
    empty: "In no function did the code that ran change its size.",
  });
  return above(sizes.length - 1, objects, code);
}
