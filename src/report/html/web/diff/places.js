// Joins functions to places in the source, and finds the user's edit.

import { isLibrarySource } from "../ui/own_code.js";
import { lineKey } from "./data.js";

/** @typedef {import("./data.js").ProfileDiff} ProfileDiff */
/** @typedef {import("./data.js").FunctionChange} FunctionChange */
/** @typedef {import("./data.js").LineChange} LineChange */

/**
 * A line may also be one of `stopNames`.
 * @typedef {{file: string, line: string}} Spot
 */

/** The names in an address for a file's first and last change, and for its first and last edit. */
export const stopNames = { change: ["first", "last"], edit: ["first-edit", "last-edit"] };

/** @type {(place: import("./data.js").Place) => Spot} */
export const spotOf = (place) => ({ file: place.file, line: lineKey(place) });

/**
 * The name of a renamed function goes on to give its old name.
 * @type {(line: LineChange, row: FunctionChange) => boolean}
 */
const bearsName = (line, row) => row.name === line.function || row.name.startsWith(`${line.function} (was `);

/**
 * A function opens at its line that changed most. Others of its name may be in other files.
 * @param {ProfileDiff} diff
 * @param {FunctionChange} row
 */
export function spotOfFunction(diff, row) {
  const named = diff.lines.filter((line) => bearsName(line, row));
  return spotOf(named.find((line) => line.file === row.file) ?? named[0] ?? row);
}

/**
 * The function whose cost changed on a line, or failing that the last one to be defined above it.
 * @param {ProfileDiff} diff
 * @param {Spot} spot
 * @param {FunctionChange} [chosen] The instances of a template share their lines, and this one wins among them.
 */
export function functionAt(diff, { file, line: key }, chosen) {
  const side = key.startsWith("old") ? "oldLine" : "newLine";
  const number = Number(key.replace("old", ""));
  /** @type {<Item extends import("./data.js").Place>(places: Item[]) => Item | undefined} */
  const lastAbove = (places) =>
    places
      .filter((place) => place.file === file && place[side] > 0 && place[side] <= number)
      .sort((left, right) => right[side] - left[side])[0];
  const [line, defined] = [lastAbove(diff.lines), lastAbove(diff.functions)];
  // Other tools' files do not say where a function is defined, so there the changed line above has to do.
  const named = line && (!defined || line[side] === number) ? diff.functions.filter((row) => bearsName(line, row)) : [];
  /** @type {FunctionChange | undefined} */
  const found = named.find((row) => row.file === file) ?? named[0] ?? defined;
  const isTwin = found && chosen && found[side] > 0 && found[side] === chosen[side] && found.file === chosen.file;
  return isTwin ? chosen : found;
}

/**
 * Tells of a path whether it is the user's own source.
 * @param {ProfileDiff} diff
 * @returns {(path: string) => boolean}
 */
export function ownSources(diff) {
  const own = diff.files.filter((file) => file.source !== null && !isLibrarySource(file.path));
  const paths = new Set(own.map((file) => file.path));
  return (path) => paths.has(path);
}

/**
 * The files that the user edited. A library's header counts as added or removed when only one side ran code of it.
 * @param {ProfileDiff} diff
 */
export const editedFiles = (diff) => diff.files.filter((file) => file.editedLines > 0 && !isLibrarySource(file.path));

/**
 * Where a diff opens: at the edited line whose cost changed most, else at any edit, else at a change in own code.
 * @param {ProfileDiff} diff
 * @returns {Spot | undefined}
 */
export function openingSpot(diff) {
  const isOwn = ownSources(diff);
  const ownLines = diff.lines.filter((line) => isOwn(line.file));
  const editedLine = ownLines.find((line) => line.edit !== "");
  const [editedFile] = editedFiles(diff);
  if (!editedLine && editedFile) return { file: editedFile.path, line: stopNames.edit[0] };
  const line = editedLine ?? ownLines[0];
  return line && spotOf(line);
}
