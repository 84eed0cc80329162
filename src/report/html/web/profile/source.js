import { go, setting } from "../ui/address.js";
import { menu } from "../ui/controls.js";
import { shareText, sum } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { highlighted } from "../ui/highlight.js";
import { listing } from "../ui/listing.js";
import { loadData, loadLines } from "../ui/parts.js";
import { group, notice, slot } from "../ui/view.js";
import { noDetail } from "./data.js";
import { HeatMargin, heatHeading } from "./heat.js";
import { LineMargin } from "./line_margin.js";
import { costliest } from "./opening.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./data.js").LineCosts} LineCosts */
/** @typedef {Map<number, bigint>} CostByLine */

/**
 * @param {Profile} profile
 * @param {(lines: LineCosts, entry: number) => boolean} wanted
 * @returns {Promise<Map<number, CostByLine>>} By file.
 */
async function lineCosts(profile, wanted) {
  /** @type {LineCosts} */
  const lines = await loadData(profile.data.lines);
  const files = new Map();
  lines.file.forEach((file, entry) => {
    if (!wanted(lines, entry)) return;
    const costs = files.get(file) ?? new Map();
    files.set(file, costs);
    costs.set(lines.line[entry], (costs.get(lines.line[entry]) ?? 0n) + BigInt(lines.costs[profile.event][entry]));
  });
  return files;
}

/**
 * A function's own cost on its lines. Macros and profiles without inlining can spread those over several files.
 * @param {Profile} profile
 * @param {import("./data.js").FunctionRow} row
 */
async function functionFiles(profile, row) {
  const index = profile.data.functions.indexOf(row);
  const files = [...(await lineCosts(profile, (lines, entry) => lines.function[entry] === index))]
    .map(([file, costs]) => ({ file, costs, total: sum([...costs.values()], (cost) => cost) }))
    .sort((left, right) => Number(right.total - left.total));
  const pathOf = (/** @type {{file: number}} */ { file }) => profile.data.files[file].path;
  return { files, pathOf, current: () => files.find((each) => pathOf(each) === setting("file")) ?? files[0] };
}

/**
 * The line that is selected in a function's source. If that one has no code, the next that has stands for it.
 * @param {Profile} profile
 * @param {import("./data.js").FunctionRow} row
 * @returns {Promise<{file: number, line: number} | undefined>}
 */
export async function selectedLine(profile, row) {
  const { files, current } = await functionFiles(profile, row);
  if (files.length === 0) return undefined;
  const { file, costs } = current();
  const lines = [...costs.keys()];
  const line = /^\d+$/.test(setting("line"))
    ? lines.find((each) => each >= Number(setting("line")))
    : costliest(lines, (each) => costs.get(each) ?? 0n);
  return { file, line: line ?? lines[lines.length - 1] };
}

/**
 * @param {Profile} profile
 * @param {import("./data.js").FunctionRow} row
 */
export async function functionSource(profile, row) {
  const { files, pathOf, current } = await functionFiles(profile, row);
  if (files.length === 0) {
    const bare = row.self.some((count) => Number(count) !== 0);
    return notice(bare ? "This function has no line information; build it with -g." : "It has no cost of its own.");
  }
  return slot(current, () => {
    const { file, costs } = current();
    const texts = files.map((each) => `${pathOf(each)}  ${shareText(each.total, profile.self(row))}`);
    const choose = (/** @type {number} */ at) => go({ ...noDetail, file: pathOf(files[at]) });
    const chooser = files.length > 1 ? menu("File", texts, files.indexOf(current()), choose) : undefined;
    return sourceListing(profile, file, costs, { definition: file === row.file ? row.line : 0, chooser });
  });
}

/**
 * @param {Profile} profile
 * @param {number} file
 * @param {number[][]} [ranges] The lines to show, for one of the originals of an amalgamation.
 * @param {number} [opening] The line to open at, if not the hottest.
 */
export async function fileSource(profile, file, ranges, opening) {
  const within = (/** @type {number} */ line) => ranges?.some(([first, last]) => first <= line && line <= last) ?? true;
  const files = await lineCosts(profile, (lines, entry) => lines.file[entry] === file && within(lines.line[entry]));
  const costs = files.get(file) ?? (opening && new Map());
  if (!costs) return notice("This cost has no line information; build with -g.");
  return sourceListing(profile, file, costs, { opening });
}

/**
 * @param {Profile} profile
 * @param {number} file
 * @param {CostByLine} costs
 * @param {{definition?: number, chooser?: HTMLElement, opening?: number}} options
 */
async function sourceListing(profile, file, costs, { definition = 0, chooser, opening = 0 }) {
  const { path, text: part, stale } = profile.data.files[file];
  const text = part === null ? [] : await loadLines(part);
  // Past the end of the text, or with none, only the lines that ran get a row.
  const beyond = [...costs.keys()].filter((line) => line > text.length);
  const rowsBeyond = new Map(beyond.map((line, index) => [line, text.length + index]));
  const lineOf = (/** @type {number} */ row) => (row < text.length ? row + 1 : beyond[row - text.length]);
  const rowOf = (/** @type {number} */ line) => (line <= text.length ? line - 1 : (rowsBeyond.get(line) ?? -1));

  const rowCount = text.length + beyond.length;
  const caveat = part === null ? "no source in the profile" : stale && "may not be what was compiled";
  const detailsPart = profile.details.files[file];
  const details = new LineMargin(profile, detailsPart === null ? {} : await loadData(detailsPart));
  const calling = details.callingLines([...costs.keys()]);
  const inCalls = new Map(calling.map((line) => [rowOf(line), details.inCalls(line) ?? 0n]));
  inCalls.delete(-1);
  const margin = new HeatMargin(new Map([...costs].map(([line, cost]) => [rowOf(line), cost])), profile.total, inCalls);
  const first = opening > 0 ? rowOf(opening) : (margin.ranked[0] ?? -1);
  const cursor = () => (/^\d+$/.test(setting("line")) ? rowOf(Number(setting("line"))) : first);
  /** @param {number} row */
  function render(row) {
    const code = highlighted(text[row] ?? "");
    code.append(details.remark(lineOf(row)) || "");
    const place = html("span", "numeric place", lineOf(row));
    return html("div", {}, ...margin.cells(row), ...details.cells(lineOf(row), margin), place, code);
  }
  const lines = listing({
    className: `source ${details.className}`,
    label: `Source of ${path}`,
    tools: [
      chooser ?? html("span", { class: "path", title: path }, path.replace(/.*\//, "")),
      caveat && html("span", "tag", caveat),
    ],
    heading: heatHeading(profile.eventName, "Line", "Source", details.headings()),
    widths: {
      ...details.widths,
      "--count": margin.width,
      "--place": Math.max(String(lineOf(rowCount - 1)).length, 4),
    },
    rowCount,
    wanted: [...margin.inclusive.keys(), rowOf(definition), first].filter((row) => row >= 0),
    render,
    marks: margin.marks(),
    stops: { noun: "hot line", rows: margin.ranked, ranked: true },
    cursor,
    // The machine code follows the line once no instruction is named.
    settings: (row) => ({ line: lineOf(row), symbol: "", address: "" }),
  });
  if (!details.hasRuns) return lines;
  const panel = html("div", "below-listing");
  const update = () => panel.replaceChildren(details.panel(lineOf(cursor())));
  return group("column", lines, { element: panel, update });
}
