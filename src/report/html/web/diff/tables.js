// What changed, by function, line and file, each above the source; and by region and size.

import { AddressBook, setting } from "../ui/address.js";
import { changeColumns, countColumn, deltaColumn, expendable, nameColumn } from "../ui/columns.js";
import { pathColumn, percentColumn, textColumn } from "../ui/columns.js";
import { deltaOf, deltaText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { searchableName } from "../ui/names.js";
import { split } from "../ui/split.js";
import { table, tableRowHeight } from "../ui/table.js";
import { notice } from "../ui/view.js";
import { lineKey, totalOf } from "./data.js";
import { functionAt, ownSources, spotOf, spotOfFunction } from "./places.js";
import { sideBySide } from "./side_by_side.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").ProfileDiff} ProfileDiff */
/** @typedef {import("./data.js").FunctionChange} FunctionChange */
/** @typedef {import("./data.js").LineChange} LineChange */

/** @param {ProfileDiff} diff */
export const changedFunctions = (diff) => diff.functions.filter((row) => deltaOf(row) !== 0n);

/** @param {ProfileDiff} diff */
export const functionBook = (diff) => new AddressBook(diff.functions, (row) => row.name);

/** @param {FunctionChange} row */
const functionSearchText = (row) => `${searchableName(row.name)} ${row.file} ${row.object}`;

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

/** @param {ProfileDiff} diff */
function firstFile(diff) {
  const file = diff.files.find(({ path }) => path);
  return file && { file: file.path, line: "first" };
}

/** @param {ProfileDiff} diff */
export function functionsView(diff) {
  const rows = changedFunctions(diff);
  const book = functionBook(diff);
  const isOwn = ownSources(diff);
  /**
   * Once the reader moves in the source, the table follows.
   * @returns {FunctionChange | undefined}
   */
  function selected() {
    const chosen = book.named("function");
    if (!setting("file")) return chosen ?? rows[0];
    return functionAt(diff, { file: setting("file"), line: setting("line") }, chosen);
  }
  const list = changeTable(diff, {
    noun: "function",
    rows,
    columns: [
      expendable(5, percentColumn("Of itself", deltaOf, (row) => row.before)),
      nameColumn("Function", (row) => row.name, { share: 4 }),
      expendable(3, pathColumn("In", (row) => row.file || row.object, { share: 2 })),
      rows.some((row) => row.why) &&
        expendable(2, textColumn("Why", (row) => row.why.replace(/->/g, "→"), { share: 4 })),
    ],
    searchText: functionSearchText,
    isOwn: (row) => isOwn(row.file),
    selection: { row: selected, settings: (row) => ({ function: book.key(row), file: "", line: "" }) },
  });
  const source = sideBySide(diff, () => {
    const row = selected();
    return row ? spotOfFunction(diff, row) : firstFile(diff);
  });
  return above(rows.length, list, source);
}

/** @param {ProfileDiff} diff */
export function linesView(diff) {
  const rows = diff.lines;
  const isOwn = ownSources(diff);
  const placeText = (/** @type {LineChange} */ row) =>
    row.file ? `${row.file}:${row.newLine || row.oldLine}` : "(no line information)";
  const isNamed = (/** @type {LineChange} */ row) =>
    row.file === setting("file") && [lineKey(row), `old${row.oldLine}`].includes(setting("line"));
  /** @returns {LineChange | undefined} */
  const selected = () => (setting("line") ? rows.find(isNamed) : rows[0]);
  const list = changeTable(diff, {
    noun: "line",
    rows,
    columns: [
      pathColumn("Line", placeText, { share: 1.5 }),
      expendable(2, nameColumn("Function", (row) => row.function, { share: 2.5 })),
      {
        ...textColumn("Source", (/** @type {LineChange} */ row) => row.text, { share: 5 }),
        cell: (row) => html("span", "name", row.edit && html("span", "tag", row.edit), row.text),
      },
    ],
    searchText: (row) => `${placeText(row)} ${searchableName(row.function)} ${row.edit} ${row.text}`,
    isOwn: (row) => isOwn(row.file),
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
  const isOwn = ownSources(diff);
  const selected = () => (setting("line") ? rows.find((row) => row.path === setting("file")) : rows[0]);
  const list = changeTable(diff, {
    noun: "file",
    rows,
    columns: [
      countColumn("Edited lines", rows, (row) => row.editedLines),
      pathColumn("File", (row) => row.path || "(no file)", { className: "name" }),
    ],
    searchText: (row) => `${row.path} ${row.oldPath}`,
    isOwn: (row) => isOwn(row.path),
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
      expendable(1, percentColumn("Of itself", (row) => deltaOf(row.text), (row) => row.text.before)),
      expendable(2, countColumn("Old text", sizes, (row) => row.text.before)),
      expendable(2, countColumn("New text", sizes, (row) => row.text.after)),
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
      expendable(1, countColumn("Old", rows, (row) => row.bytesRun.before)),
      expendable(1, countColumn("New", rows, (row) => row.bytesRun.after)),
      nameColumn("Function", (row) => row.name),
      expendable(2, pathColumn("In", (row) => row.file || row.object, { share: 1.5 })),
    ],
    searchText: functionSearchText,
    total: (found) => deltaText(sum(found, (row) => deltaOf(row.bytesRun))),
    empty: "In no function did the code that ran change its size.",
  });
  return above(sizes.length - 1, objects, code);
}
