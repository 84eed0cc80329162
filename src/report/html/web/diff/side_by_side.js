// Old and new source, aligned, with their counts and the difference.

import { adjust, adjustOpening, setting } from "../ui/address.js";
import { countText, direction, peak, ratio } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { listing } from "../ui/listing.js";
import { shortName } from "../ui/names.js";
import { narrowWindow } from "../ui/narrow.js";
import { notice, slot } from "../ui/view.js";
import { AlignedFile } from "./aligned_file.js";
import { lineKey } from "./data.js";
import { besideEachOther, stacked } from "./layout.js";
import { editedFiles, stopNames } from "./places.js";

/** @typedef {import("./data.js").ProfileDiff} ProfileDiff */

/**
 * @param {ProfileDiff} diff
 * @param {() => import("./places.js").Spot | undefined} fallback What to show where the address names no file.
 */
export function sideBySide(diff, fallback) {
  const spot = () => (setting("file") ? { file: setting("file"), line: setting("line") } : fallback());
  return slot(
    () => `${narrowWindow.matches} ${spot()?.file}`,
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
 * Leads from the last or first stop of one file to the nearest stop of the next among `files`.
 * @param {string} path
 * @param {import("./data.js").FileChange[]} files
 * @param {string[]} names What the address calls a file's first and last stop.
 * @returns {(step: 1 | -1) => boolean}
 */
const toNextFile = (path, files, names) => (step) => {
  const paths = files.map((each) => each.path).filter(Boolean);
  const at = paths.indexOf(path);
  const next = paths[((at < 0 && step < 0 ? 0 : at) + step + paths.length) % paths.length] ?? path;
  if (next !== path) adjust({ file: next, line: names[step > 0 ? 0 : 1] });
  return next !== path;
};

/**
 * @param {ProfileDiff} diff
 * @param {string} path
 * @param {AlignedFile} file
 * @param {import("./data.js").LineChange[]} lines Those of this file whose cost changed.
 * @param {() => string} currentLine
 * @returns {import("../ui/view.js").View}
 */
function fileListing(diff, path, file, lines, currentLine) {
  const layout = (narrowWindow.matches ? stacked : besideEachOther)(file, diff.event);
  const changed = file.changedRows();
  const startsOf = (/** @type {number[]} */ rows) =>
    rows.filter((row, at) => rows[at - 1] !== row - 1).map((row) => layout.lineOf(row));
  const starts = startsOf(changed);
  const edits = startsOf(changed.filter((row) => file.isEdited(row)));
  const largest = peak(changed, (row) => file.delta(row));
  const strength = (/** @type {number} */ row) => Math.sqrt(Math.abs(ratio(file.delta(row), largest)));
  const functionAt = new Map(lines.map((line) => [lineKey(line), line.function]));
  const highest = peak([...file.costs.values()], ({ before, after }) => Math.max(Number(before), Number(after)));
  const lastLine = Math.max(...[file.oldLine, file.newLine].map((side) => side.reduce((a, b) => Math.max(a, b))));
  const oldPath = diff.files.find((each) => each.path === path)?.oldPath;
  /** @type {(names: string[], stops: number[]) => [string, number | undefined][]} */
  const ends = ([first, last], stops) => [
    [first, stops[0]],
    [last, stops[stops.length - 1]],
  ];
  const namedStops = new Map([...ends(stopNames.change, starts), ...ends(stopNames.edit, edits)]);
  const settings = (/** @type {number} */ line) => ({ file: path, line: layout.keyOf(line) });

  const view = listing({
    className: layout.className,
    label: `Old and new source of ${path}`,
    tools: [
      html("span", { class: "path tail", title: path }, html("bdi", { dir: "ltr" }, oldPath && `${oldPath} → `, path)),
      !file.newText && html("span", "tag", "no source to align"),
    ],
    heading: layout.heading,
    widths: {
      "--count": Math.max(countText(Math.round(highest)).length, diff.event.length + 4),
      "--delta": Math.max(countText(Math.round(largest)).length + 1, 6),
      "--place": String(lastLine).length,
    },
    rowCount: layout.lineCount,
    wanted: changed.map((row) => layout.lineOf(row)),
    // The few changes that make the difference deserve to be read in their surroundings.
    context: (line) => (strength(layout.rowOf(line)) > 0.5 ? 12 : 3),
    render: (line) => layout.render(line, strength(layout.rowOf(line))),
    belongsWith: (line, cursor) => layout.rowOf(line) === layout.rowOf(cursor),
    foldNote({ last }) {
      // The function that the next change is in, as a patch names it.
      for (let line = last + 1; line < Math.min(last + 20, layout.lineCount); line++) {
        const name = functionAt.get(layout.keyOf(line));
        if (name !== undefined) return shortName(name);
      }
      return "";
    },
    marks: changed.map((row) => ({
      row: layout.lineOf(row),
      className: direction(file.delta(row)),
      strength: strength(row),
    })),
    stops: { noun: "change", rows: starts, beyond: toNextFile(path, diff.files, stopNames.change) },
    edits:
      edits.length > 0 || editedFiles(diff).length > 0
        ? { noun: "edit", rows: edits, beyond: toNextFile(path, editedFiles(diff), stopNames.edit) }
        : undefined,
    cursor() {
      const row = file.rowOf(currentLine());
      if (row >= 0) return layout.lineOf(row, currentLine().startsWith("old") ? 0 : 1);
      return namedStops.get(currentLine()) ?? starts[0] ?? -1;
    },
    settings,
  });

  // The tables above follow the address, and know lines only by number.
  function update() {
    const stop = namedStops.get(setting("line"));
    if (stop === undefined) view.update?.();
    else adjustOpening(settings(stop));
  }
  return { element: view.element, update };
}
