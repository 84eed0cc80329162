/** @typedef {{first: number, last: number}} RowRange Both ends are included. */

/** A fold takes a row itself, and breaks the reading, so a few rows are better shown. */
const shortestFold = 6;

/** Which rows of a listing are shown, as a list of entries: a row's number, or a range that is folded. */
export class Folds {
  /**
   * @param {number} rowCount
   * @param {number[]} wanted Rows to show.
   * @param {(row: number) => number} context How many to show on each side of one.
   */
  constructor(rowCount, wanted, context = () => 3) {
    this.open = new Uint8Array(rowCount);
    for (const row of wanted) this.open.fill(1, Math.max(row - context(row), 0), row + context(row) + 1);
    this.allOpen = false;
    /** @type {(number | RowRange)[]} */
    this.entries = [];
    /** For each row, its entry or that of its fold. */
    this.entryOf = new Int32Array(rowCount);
    this.arrange();
  }

  arrange() {
    const { open, entryOf } = this;
    this.entries = [];
    for (let row = 0; row < open.length;) {
      let end = row;
      while (!this.allOpen && end < open.length && !open[end]) end++;
      if (end - row >= shortestFold) {
        entryOf.fill(this.entries.length, row, end);
        this.entries.push({ first: row, last: end - 1 });
        row = end;
      } else {
        entryOf[row] = this.entries.length;
        this.entries.push(row++);
      }
    }
  }

  /** @param {RowRange} range */
  unfold({ first, last }) {
    this.open.fill(1, Math.max(first, 0), last + 1);
    this.arrange();
  }

  /** @param {number} row */
  hides(row) {
    return this.entries[this.entryOf[row]] !== row;
  }
}
