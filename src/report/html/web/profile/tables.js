// The cost by function, by file and by the other groupings, each beside the detail of the selected row.

import { AddressBook, goToView, setting } from "../ui/address.js";
import { countColumn, expendable, nameColumn, pathColumn, shareColumn, textColumn } from "../ui/columns.js";
import { chosen, figure, switcher } from "../ui/controls.js";
import { countText, shareText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { nameLabel, searchableName, wholeName } from "../ui/names.js";
import { split } from "../ui/split.js";
import { table } from "../ui/table.js";
import { group, notice, slot } from "../ui/view.js";
import { callersAndCallees } from "./calls.js";
import { noDetail } from "./data.js";
import { machineCode } from "./machine_code.js";
import { costliest, costliestWithSource } from "./opening.js";
import { fileSource, functionSource } from "./source.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./data.js").FunctionRow} FunctionRow */
/** @typedef {import("./data.js").GroupRow} GroupRow */
/** @typedef {{self: import("../ui/counts.js").Count[]}} Costly */

/**
 * What tables of cost share: the count and its share as the first columns, and the sum of a search.
 * @template {Costly} Row
 * @param {Row[]} rows
 * @param {(row: Row) => bigint} cost
 * @param {bigint} whole
 * @param {string} title
 * @param {(import("../ui/columns.js").Column<Row> | false)[]} more
 */
const costTable = (rows, cost, whole, title, more) => ({
  rows,
  columns: [countColumn(title, rows, cost), expendable(1, shareColumn("Share", rows, cost, whole)), ...more],
  total: (/** @type {Row[]} */ found) => `${countText(sum(found, cost))} ${shareText(sum(found, cost), whole)}`,
});

/**
 * The row that the address names, or else the costliest.
 * @template {Costly} Row
 * @param {Profile} profile
 * @param {Row[]} rows Not empty.
 * @param {AddressBook<Row>} book
 * @param {string} name The name of the setting that holds the choice.
 */
function selectionOf(profile, rows, book, name) {
  const fallback = costliest(rows, (row) => profile.self(row)) ?? rows[0];
  return {
    row: () => book.named(name) ?? fallback,
    settings: (/** @type {Row} */ row) => ({ ...noDetail, [name]: book.key(row) }),
  };
}

/** @type {(profile: Profile, row: FunctionRow) => string} */
const inclusiveText = (profile, row) => (row.atLeast ? "≥" : "") + countText(profile.inclusive(row));

/**
 * @param {Profile} profile
 * @param {FunctionRow[]} rows
 */
function functionTable(profile, rows) {
  const hasCalls = profile.data.calls !== null;
  const inclusive = (/** @type {FunctionRow} */ row) => profile.inclusive(row);
  /** @type {(import("../ui/columns.js").Column<FunctionRow> | false)[]} */
  const columns = [
    hasCalls && countColumn("Inclusive", rows, inclusive, (row) => inclusiveText(profile, row)),
    nameColumn("Function", (row) => row.name, { share: 5, least: "19em" }),
    expendable(2, textColumn("In", (row) => profile.shortHome(row), { share: 1.25, className: "faint" })),
  ];
  return {
    ...costTable(rows, (row) => profile.self(row), profile.total, "Self", columns),
    noun: "function",
    isOwn: (/** @type {FunctionRow} */ row) => profile.isOwn(row),
    searchText: (/** @type {FunctionRow} */ row) => `${searchableName(row.name)} ${profile.home(row)} ${row.object}`,
  };
}

/**
 * @param {Profile} profile
 * @param {import("./opening.js").Request} request
 */
export function functionsView(profile, request) {
  const rows = profile.data.functions;
  if (rows.length === 0) return notice("Nothing was counted.");
  const selection = selectionOf(profile, rows, profile.functionBook, "function");
  // The page opens at this function while the table shows its top, so a tag says why it was chosen.
  const costliestOwn = costliest(
    rows.filter((row) => profile.isOwn(row)),
    (row) => profile.self(row),
  );
  const tagOf = (/** @type {FunctionRow} */ row) => (row === costliestOwn ? "costliest in your code" : "");
  const detail = slot(selection.row, () => functionDetail(profile, selection.row(), tagOf(selection.row())));
  return split(
    "beside",
    profile.data.calls === null ? "46%" : "50%",
    table({ ...functionTable(profile, rows), selection, revealsOpening: request.function >= 0 }),
    detail,
  );
}

/**
 * @param {Profile} profile
 * @param {FunctionRow} row
 * @param {string} tag
 */
function functionDetail(profile, row, tag) {
  const panes = { source: functionSource, code: machineCode, calls: callersAndCallees };
  // Without source, the machine code is the best there is, unless the address names a line and no instruction.
  const namesOnlyLine = row.file >= 0 && setting("line") && !setting("address") && !setting("symbol");
  const fallback = !profile.hasSource(row) && !namesOnlyLine && profile.data.code !== null ? "code" : "source";
  const current = () => /** @type {keyof panes} */ (chosen("pane", [fallback, ...Object.keys(panes)]));
  const place = profile.home(row) + (row.file >= 0 && row.line > 0 ? `:${row.line}` : "");
  const [entries, isInlined] = profile.details.entries?.[profile.data.functions.indexOf(row)] ?? [];
  const isOnlyInlined = (row.atLeast || isInlined) && !Number(row.calls);
  const share = (/** @type {bigint} */ count) => html("small", {}, shareText(count, profile.total));
  const heading = html(
    "div",
    "detail-heading",
    html("h2", {}, nameLabel(row.name)),
    html("p", "tail", html("bdi", { dir: "ltr" }, place, row.file >= 0 && row.object && ` · ${row.object}`)),
    tag && html("span", "tag", tag),
    wholeName(row.name),
  );
  const figures = group(
    "figures",
    figure("Self", countText(profile.self(row)), share(profile.self(row))),
    row.inclusive && figure("Inclusive", inclusiveText(profile, row), share(profile.inclusive(row))),
    row.calls !== undefined && figure("Calls", isOnlyInlined ? "inlined" : countText(row.calls)),
    entries !== undefined &&
      Number(entries) !== Number(row.calls) &&
      figure("Entries", (isInlined ? "~" : "") + countText(entries)),
    switcher({
      name: "pane",
      label: "Detail",
      current,
      choices: [
        ["source", "Source"],
        ["code", "Machine code"],
        ["calls", "Calls"],
      ],
    }),
  );
  return group(
    "column",
    heading,
    figures,
    slot(current, () => panes[current()](profile, row)),
  );
}

/**
 * An amalgamation is listed as the files that it was made from.
 * @param {Profile} profile
 * @returns {(Costly & {name: string, within: string, file: number, ranges?: number[][]})[]}
 */
export function fileRows({ data }) {
  const rows = data.files.flatMap(({ path, self, originals }, file) =>
    originals.length === 0
      ? { name: path, within: "", file, self }
      : originals.map((part) => ({ ...part, name: part.name || path, within: part.name && path, file })),
  );
  const unknown = { name: "(no file)", within: "", file: -1, self: data.withoutFile };
  return [...rows, unknown].filter((row) => row.self.some((count) => Number(count) !== 0));
}

/** @param {Profile} profile */
export function filesOpening(profile) {
  const rows = fileRows(profile);
  const cost = (/** @type {Costly} */ row) => profile.self(row);
  const row = costliestWithSource(profile, rows, cost);
  return { file: row && row !== costliest(rows, cost) ? new AddressBook(rows, (each) => each.name).key(row) : "" };
}

/** @param {Profile} profile */
export function filesView(profile) {
  const rows = fileRows(profile);
  if (rows.length === 0) return notice("Nothing was counted.");
  const selection = selectionOf(profile, rows, new AddressBook(rows, (row) => row.name), "file");
  const list = table({
    ...costTable(rows, (row) => profile.self(row), profile.total, "Self", [
      pathColumn("File", (row) => row.name, { share: 3, className: "name" }),
      rows.some((row) => row.within) && pathColumn("In", (row) => row.within),
    ]),
    noun: "file",
    isOwn: (row) => profile.isOwn(row),
    searchText: (row) => `${row.name} ${row.within}`,
    selection,
  });
  const detail = slot(selection.row, () => fileSource(profile, selection.row().file, selection.row().ranges));
  return split("beside", "38%", list, detail);
}

/** @type {Record<string, {title: string, noun: string, detail?: string}>} */
export const groupNames = {
  object: { title: "Objects", noun: "object", detail: "Path" },
  region: { title: "Regions", noun: "region" },
  process: { title: "Processes", noun: "process", detail: "Command" },
  thread: { title: "Threads", noun: "thread", detail: "Process" },
  syscall: { title: "System calls", noun: "system call" },
};

/**
 * @param {Profile} profile
 * @param {string} by
 * @param {GroupRow[]} rows
 */
export function groupView(profile, by, rows) {
  const { noun, detail } = groupNames[by];
  // System calls have the one event, whichever is chosen.
  const cost = (/** @type {GroupRow} */ row) => (by === "syscall" ? BigInt(row.self[0]) : profile.self(row));
  const options = {
    ...costTable(rows, cost, sum(rows, cost), by === "syscall" ? "Calls" : "Self", [
      by === "region" && countColumn("Entries", rows, (row) => row.calls ?? 0),
      textColumn("Name", (row) => row.name, { className: "name" }),
      detail !== undefined && textColumn(detail, (row) => row.detail, { className: "faint" }),
    ]),
    noun,
    searchText: (/** @type {GroupRow} */ row) => `${row.name} ${row.detail}`,
  };
  if (by !== "object" || rows.length === 0) return table(options);

  const selection = selectionOf(profile, rows, new AddressBook(rows, (row) => row.name), "object");
  const functions = slot(selection.row, () => {
    const own = profile.data.functions.filter((row) => (row.object || "(unknown)") === selection.row().name);
    return table({
      ...functionTable(profile, own),
      searchText: undefined,
      isOwn: undefined,
      sortSetting: "function-sort",
      open: (row) => goToView(profile.placeOf(row)),
    });
  });
  return split("beside", "45%", table({ ...options, selection }), functions);
}
