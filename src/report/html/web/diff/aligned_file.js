import { deltaOf } from "../ui/counts.js";
import { loadData, loadLines } from "../ui/parts.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").LineChange} LineChange */

/** Both versions of a file as one list of rows. */
export class AlignedFile {
  /** @param {number} rowCount */
  constructor(rowCount) {
    this.rowCount = rowCount;
    this.oldLine = new Uint32Array(rowCount);
    this.newLine = new Uint32Array(rowCount);
    /** @type {string[] | undefined} By line. Absent where the profiles have no source to align. */
    this.newText = undefined;
    /** @type {Map<number, string>} By row, where it is not the new text. */
    this.oldText = new Map();
    /** @type {Map<number, Change>} By row. */
    this.costs = new Map();
  }

  /** @param {import("./data.js").Part} part */
  static async load(part) {
    /** @type {import("./data.js").AlignedSource} */
    const source = await loadData(part);
    const file = new AlignedFile(source.runs.reduce((rows, [, , length]) => rows + length, 0));
    let row = 0;
    for (const [oldLine, newLine, length] of source.runs) {
      for (let offset = 0; offset < length; offset++, row++) {
        file.oldLine[row] = oldLine && oldLine + offset;
        file.newLine[row] = newLine && newLine + offset;
      }
    }
    const [before, after] = source.costs;
    file.newText = await loadLines(source.newText);
    file.oldText = new Map(source.rewritten.map((each, at) => [each, source.oldText[at]]));
    file.costs = new Map(source.ran.map((each, at) => [each, { before: before[at], after: after[at] }]));
    return file;
  }

  /**
   * With no source, there are only the lines whose cost changed.
   * @param {LineChange[]} lines
   */
  static ofLines(lines) {
    const file = new AlignedFile(lines.length);
    const number = (/** @type {LineChange} */ line) => line.newLine || line.oldLine;
    [...lines]
      .sort((left, right) => number(left) - number(right))
      .forEach((line, row) => {
        file.oldLine[row] = line.oldLine;
        file.newLine[row] = line.newLine;
        file.costs.set(row, line);
      });
    return file;
  }

  /**
   * @param {number} row
   * @returns {[string, string]}
   */
  texts(row) {
    const after = this.newText?.[this.newLine[row] - 1] ?? "";
    return [this.oldText.get(row) ?? (this.oldLine[row] === 0 ? "" : after), after];
  }

  /**
   * A change of indentation alone does not count as an edit.
   * @param {number} row
   */
  isEdited(row) {
    if (!this.newText) return false;
    if (this.oldLine[row] === 0 || this.newLine[row] === 0) return true;
    return this.oldText.has(row) && this.texts(row)[0].trim() !== this.texts(row)[1].trim();
  }

  /**
   * Whether a row was edited and has both sides.
   * @param {number} row
   */
  isRewritten(row) {
    return this.oldLine[row] !== 0 && this.newLine[row] !== 0 && this.isEdited(row);
  }

  /** @param {number} row */
  place(row) {
    return { oldLine: this.oldLine[row], newLine: this.newLine[row] };
  }

  /** @param {number} row */
  delta(row) {
    const cost = this.costs.get(row);
    return cost ? deltaOf(cost) : 0n;
  }

  /** The rows whose text or cost changed, in order. */
  changedRows() {
    const rows = [];
    for (let row = 0; row < this.rowCount; row++) if (this.isEdited(row) || this.delta(row) !== 0n) rows.push(row);
    return rows;
  }

  /** @param {string} key As `lineKey` gives it. */
  rowOf(key) {
    const [, old, line] = /^(old)?([1-9]\d*)$/.exec(key) ?? [];
    return (old ? this.oldLine : this.newLine).indexOf(Number(line));
  }
}
