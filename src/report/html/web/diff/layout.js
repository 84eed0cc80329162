// How the rows of an aligned file are drawn: the sides beside each other, or in a narrow window the old above the new.

import { countText, deltaText, direction } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { highlighted } from "../ui/highlight.js";
import { lineKey } from "./data.js";

/** @typedef {import("./aligned_file.js").AlignedFile} AlignedFile */
/** @typedef {0 | 1} Side The old or the new. */

/**
 * @typedef {object} Layout A line is a row of the listing. Each of the file's rows has one line, or two.
 * @property {string} className
 * @property {HTMLElement} heading
 * @property {number} lineCount
 * @property {(line: number) => number} rowOf
 * @property {(row: number, side?: Side) => number} lineOf The new side's unless the old is asked for.
 * @property {(line: number) => string} keyOf Its name in an address.
 * @property {(line: number, strength: number) => HTMLElement} render `strength` is the size of the change, from 0 to 1.
 */

const figureTitle = (/** @type {string} */ title) => html("span", "numeric", title);
const sideTitle = (/** @type {string} */ title) => html("span", "side", title);

/**
 * @param {AlignedFile} file
 * @param {string} event
 * @returns {Layout}
 */
export function besideEachOther(file, event) {
  const figures = [`Old ${event}`, "Change", `New ${event}`].map(figureTitle);
  return {
    className: "side-by-side",
    heading: html("div", "heading", sideTitle("Old source"), ...figures, sideTitle("New source")),
    lineCount: file.rowCount,
    rowOf: (line) => line,
    lineOf: (row) => row,
    keyOf: (row) => lineKey(file.place(row)),
    render(row, strength) {
      const counts = [countCell(file, row, 0), deltaCell(file.delta(row), strength), countCell(file, row, 1)];
      const className = file.delta(row) === 0n ? "" : "changed";
      return html("div", className, sourceCell(file, row, 0), ...counts, sourceCell(file, row, 1));
    },
  };
}

/**
 * As a patch has it: a rewritten row takes two lines, each with its own count, and the difference is on the second.
 * @param {AlignedFile} file
 * @param {string} event
 * @returns {Layout}
 */
export function stacked(file, event) {
  const firstLine = new Uint32Array(file.rowCount + 1);
  /** @type {number[]} */
  const rows = [];
  for (let row = 0; row < file.rowCount; row++) {
    if (file.isRewritten(row)) rows.push(row);
    firstLine[row + 1] = rows.push(row);
  }
  const isUpperHalf = (/** @type {number} */ line) => rows[line + 1] === rows[line];
  /** @type {(line: number) => Side} */
  const sideOf = (line) => (isUpperHalf(line) || file.newLine[rows[line]] === 0 ? 0 : 1);
  return {
    className: "side-by-side stacked",
    heading: html("div", "heading", figureTitle(event), figureTitle("Change"), sideTitle("Source")),
    lineCount: rows.length,
    rowOf: (line) => rows[line],
    lineOf: (row, side = 1) => (side === 0 ? firstLine[row] : firstLine[row + 1] - 1),
    keyOf: (line) => lineKey({ ...file.place(rows[line]), ...(isUpperHalf(line) && { newLine: 0 }) }),
    render(line, strength) {
      const [row, side] = [rows[line], sideOf(line)];
      const delta = isUpperHalf(line) ? 0n : file.delta(row);
      const cells = [countCell(file, row, side), deltaCell(delta, strength), sourceCell(file, row, side)];
      return html("div", delta === 0n ? "" : "changed", ...cells);
    },
  };
}

/** @type {(file: AlignedFile, row: number, side: Side) => HTMLElement} */
function sourceCell(file, row, side) {
  const texts = file.texts(row);
  const number = (side === 0 ? file.oldLine : file.newLine)[row];
  const state = number === 0 ? "absent" : file.isEdited(row) ? "edited" : "";
  const sign = html("span", "sign", state === "edited" && "−+"[side]);
  const place = html("span", "numeric place", number !== 0 && number);
  const code = highlighted(texts[side], file.isRewritten(row) ? editedColumns(texts)[side] : undefined);
  return html("span", `side ${side === 0 ? "old" : "new"} ${state}`, place, sign, code);
}

/** @type {(file: AlignedFile, row: number, side: Side) => HTMLElement} */
function countCell(file, row, side) {
  const name = side === 0 ? "before" : "after";
  const count = file.costs.get(row)?.[name] ?? 0;
  return html("span", `numeric ${name}`, Number(count) !== 0 && countText(count));
}

/** @type {(delta: bigint, strength: number) => HTMLElement} */
const deltaCell = (delta, strength) =>
  html(
    "span",
    { class: `numeric delta ${direction(delta)}`, style: `--heat: ${strength.toFixed(3)}` },
    delta !== 0n && deltaText(delta),
  );

/**
 * What is left of each text between the start and the end that they share, widened to whole words.
 * @param {[string, string]} texts
 * @returns {[number, number][]}
 */
function editedColumns(texts) {
  const [before, after] = texts.map((text) => text.trimStart());
  const shortest = Math.min(before.length, after.length);
  const inWord = (/** @type {string | undefined} */ character) => /[\w\ud800-\udfff]/.test(character ?? "");
  let start = 0;
  while (start < shortest && before[start] === after[start]) start++;
  while (inWord(before[start - 1]) && (inWord(before[start]) || inWord(after[start]))) start--;
  let end = 0;
  const fromEnd = (/** @type {string} */ text, offset = 0) => text[text.length - 1 - end + offset];
  while (start + end < shortest && fromEnd(before) === fromEnd(after)) end++;
  while (inWord(fromEnd(before, 1)) && (inWord(fromEnd(before)) || inWord(fromEnd(after)))) end--;
  return texts.map((text) => [text.length - text.trimStart().length + start, text.length - end]);
}
