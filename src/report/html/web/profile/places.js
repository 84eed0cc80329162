// The tables whose rows are places in the source: branches, allocations and copies. Each is beside its source.

import { AddressBook } from "../ui/address.js";
import { countColumn, expendable, nameColumn, pathColumn, textColumn } from "../ui/columns.js";
import { shareText } from "../ui/counts.js";
import { loadData } from "../ui/parts.js";
import { split } from "../ui/split.js";
import { table } from "../ui/table.js";
import { notice, slot } from "../ui/view.js";
import { noDetail } from "./data.js";
import { timesRun } from "./details.js";
import { fileSource } from "./source.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./details.js").Place} Place */
/** @typedef {import("./details.js").List} List */
/** @typedef {Place & import("./details.js").Branch} BranchRow */
/** @typedef {Place & import("./details.js").HeapRow} HeapRow */

/**
 * @template {Place} Row
 * @param {Profile} profile
 * @param {string} noun
 * @param {List} list
 * @param {(rows: Row[]) => (import("../ui/columns.js").Column<Row> | false)[]} figures
 */
async function placesView(profile, noun, list, figures) {
  /** @type {Row[]} */
  const rows = (await loadData(list.part)).rows;
  if (rows.length === 0) return notice("None was counted.");
  const placeOf = (/** @type {Row} */ row) => (row.file < 0 ? "" : `${profile.data.files[row.file].path}:${row.line}`);
  const book = new AddressBook(rows, (row) => placeOf(row) || row.name);
  const fallback = rows.find((row) => row.isOwn) ?? rows[0];
  const selection = {
    row: () => book.named("place") ?? fallback,
    settings: (/** @type {Row} */ row) => ({ ...noDetail, place: book.key(row) }),
  };
  const places = table({
    noun,
    rows,
    columns: [
      ...figures(rows),
      pathColumn("Line", (/** @type {Row} */ row) => placeOf(row) || row.name, { share: 2, className: "name" }),
      expendable(3, nameColumn("Function", (/** @type {Row} */ row) => row.name, { least: "12em", share: 2 })),
    ],
    isOwn: (row) => row.isOwn === true,
    searchText: (row) => `${placeOf(row)} ${row.name}`,
    selection,
  });
  const source = slot(selection.row, () => {
    const { file, line } = selection.row();
    if (file < 0) return notice("This code has no line information; build it with -g.");
    return fileSource(profile, file, undefined, line);
  });
  return split("beside", "50%", places, source);
}

/** @type {(profile: Profile, list: List) => Promise<import("../ui/view.js").View>} */
export const branchesView = (profile, list) =>
  placesView(profile, "branch", list, (/** @type {BranchRow[]} */ rows) => [
    countColumn("Runs", rows, timesRun),
    {
      ...countColumn("Taken", rows, () => 1000000, (row) => shareText(row.taken, timesRun(row)) || "0%"),
      order: (row) => Number(row.taken) / Number(timesRun(row)),
    },
    expendable(1, {
      ...countColumn("Trips", rows, () => 1000000, (row) => row.trips ?? ""),
      order: (row) => Number(row.trips?.replace(/,/g, "") ?? 0),
    }),
  ]);

/** @type {import("../ui/columns.js").Column<HeapRow>} */
const usualSize = {
  ...textColumn("Usual size", (/** @type {HeapRow} */ row) => row.usualSize, { className: "faint" }),
  width: "calc(15ch + 20px)",
  order: (row) => Number(row.bytes) / Number(row.calls),
};

/** @type {(profile: Profile, list: List) => Promise<import("../ui/view.js").View>} */
export const allocationsView = (profile, list) =>
  placesView(profile, "place", list, (/** @type {HeapRow[]} */ rows) => [
    countColumn("Blocks", rows, (row) => row.calls),
    countColumn("Bytes", rows, (row) => row.bytes),
    countColumn("At peak", rows, (row) => row.atPeak),
    expendable(1, countColumn("Short-lived", rows, (row) => row.shortLived)),
    rows.some((row) => row.regrown) && expendable(2, countColumn("Regrown", rows, (row) => row.regrown)),
    expendable(4, usualSize),
  ]);

/** @type {(profile: Profile, list: List) => Promise<import("../ui/view.js").View>} */
export const copiesView = (profile, list) =>
  placesView(profile, "place", list, (/** @type {HeapRow[]} */ rows) => [
    countColumn("Calls", rows, (row) => row.calls),
    countColumn("Bytes", rows, (row) => row.bytes),
    { ...textColumn("Of", (/** @type {HeapRow} */ row) => row.of), width: "calc(7ch + 20px)" },
    expendable(1, usualSize),
  ]);
