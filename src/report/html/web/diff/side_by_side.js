// Old and new source, aligned, with both counts and their difference between them.

import { adjust, setting } from "../ui/address.js";
import { countText, deltaText, direction, peak, ratio } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { highlighted } from "../ui/highlight.js";
import { listing } from "../ui/listing.js";
import { notice, slot } from "../ui/view.js";
import { AlignedFile } from "./aligned_file.js";
import { lineKey } from "./data.js";

/** @typedef {import("./data.js").ProfileDiff} ProfileDiff */
/** @typedef {{file: string, line: string}} Spot A line may also be "first" or "last", of the changes. */

/**
 * @param {ProfileDiff} diff
 * @param {() => Spot | undefined} fallback What to show where the address names no file.
 */
export function sideBySide(diff, fallback) {
  const spot = () => (setting("file") ? { file: setting("file"), line: setting("line") } : fallback());
  return slot(
    () => spot()?.file,
    async () => {
      const path = spot()?.file;
      if (path === undefined) return notice("No source line changed.");
      if (path === "") return notice("This code has no line information; build it with -g.");
      const source = diff.files.find((file) => file.path === path)?.source ?? null;
      const lines = diff.lines.filter((line) => line.file === path);
      const file = source === null ? AlignedFile.ofLines(lines) : await AlignedFile.load(source);
      if (file.rowCount === 0) return notice(`No line of ${path} is known to have changed.`);
      return fileListing(diff, path, file, lines, () => spot()?.line ?? "");
    },
  );
}

/**
 * @param {ProfileDiff} diff
 * @param {string} path
 * @param {AlignedFile} file
 * @param {import("./data.js").LineChange[]} lines Those of this file whose cost changed.
 * @param {() => string} currentLine
 */
function fileListing(diff, path, file, lines, currentLine) {
  const changed = file.changedRows();
  const starts = changed.filter((row, at) => changed[at - 1] !== row - 1);
  const largest = peak(changed, (row) => file.delta(row));
  const strength = (/** @type {number} */ row) => Math.sqrt(Math.abs(ratio(file.delta(row), largest)));
  const keyOf = (/** @type {number} */ row) => lineKey({ oldLine: file.oldLine[row], newLine: file.newLine[row] });
  const functionAt = new Map(lines.map((line) => [lineKey(line), line.function]));
  const highest = peak([...file.costs.values()], ({ before, after }) => Math.max(Number(before), Number(after)));
  const lastLine = Math.max(...[file.oldLine, file.newLine].map((side) => side.reduce((a, b) => Math.max(a, b))));

  const paths = diff.files.map((each) => each.path).filter(Boolean);
  /** @param {1 | -1} step */
  const toNextFile = (step) => {
    const next = paths[(paths.indexOf(path) + step + paths.length) % paths.length] ?? path;
    adjust({ file: next, line: step > 0 ? "first" : "last" });
  };
  const oldPath = diff.files.find((each) => each.path === path)?.oldPath;

  return listing({
    className: "side-by-side",
    label: `Old and new source of ${path}`,
    tools: [
      html("span", { class: "path", title: path }, oldPath ? `${oldPath} → ${path}` : path),
      !file.newText && html("span", "tag", "no source to align"),
    ],
    heading: html(
      "div",
      "heading",
      html("span", "side", "Old source"),
      ...[`Old ${diff.event}`, "Change", `New ${diff.event}`].map((title) =>
        html("span", "numeric", title),
      ),
      html("span", "side", "New source"),
    ),
    widths: {
      "--count": Math.max(countText(Math.round(highest)).length, diff.event.length + 4),
      "--delta": Math.max(countText(Math.round(largest)).length + 1, 6),
      "--place": String(lastLine).length,
    },
    rowCount: file.rowCount,
    wanted: changed,
    // The few changes that make the difference deserve to be read in their surroundings.
    context: (row) => (strength(row) > 0.5 ? 12 : 3),
    render: (row) => alignedRow(file, row, strength(row)),
    foldNote({ last }) {
      // The function that the next change is in, as a patch names it.
      for (let row = last + 1; row < Math.min(last + 20, file.rowCount); row++) {
        if (functionAt.has(keyOf(row))) return functionAt.get(keyOf(row)) ?? "";
      }
      return "";
    },
    marks: changed.map((row) => ({ row, className: direction(file.delta(row)), strength: strength(row) })),
    stops: { noun: "change", rows: starts, beyond: toNextFile },
    cursor() {
      const row = file.rowOf(currentLine());
      return row >= 0 ? row : (starts[currentLine() === "last" ? starts.length - 1 : 0] ?? -1);
    },
    settings: (row) => ({ file: path, line: keyOf(row) }),
  });
}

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

/**
 * @param {AlignedFile} file
 * @param {number} row
 * @param {number} strength How large the row's change is, from 0 to 1.
 */
function alignedRow(file, row, strength) {
  const texts = file.texts(row);
  const numbers = [file.oldLine[row], file.newLine[row]];
  const edited = file.isEdited(row);
  const columns = edited && !numbers.includes(0) ? editedColumns(texts) : [];
  const [before, after] = ["old", "new"].map((side, at) => {
    const state = numbers[at] === 0 ? "absent" : edited ? "edited" : "";
    const sign = html("span", "sign", state === "edited" && "−+"[at]);
    const place = html("span", "numeric place", numbers[at] !== 0 && numbers[at]);
    return html("span", `side ${side} ${state}`, place, sign, highlighted(texts[at], columns[at]));
  });
  const cost = file.costs.get(row);
  const delta = file.delta(row);
  const count = (/** @type {"before" | "after"} */ side) =>
    html("span", `numeric ${side}`, cost && Number(cost[side]) !== 0 && countText(cost[side]));
  const change = html(
    "span",
    { class: `numeric delta ${direction(delta)}`, style: `--heat: ${strength.toFixed(3)}` },
    delta !== 0n && deltaText(delta),
  );
  return html("div", delta === 0n ? "" : "changed", before, count("before"), change, count("after"), after);
}
