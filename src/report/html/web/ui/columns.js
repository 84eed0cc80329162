// The kinds of column that tables are made of.

import { countText, deltaOf, deltaText, direction, magnitude, peak } from "./counts.js";
import { percentChangeText, ratio, shareText } from "./counts.js";
import { html } from "./dom.js";
import { nameLabel, nameRoom, shortName } from "./names.js";

/** @typedef {import("./counts.js").Count | bigint} Count */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [key] Its name in an address, if that is not its title.
 * @property {number} [expendable] A table without room leaves such columns out, those with the highest number first.
 * @property {string} width A track of a CSS grid.
 * @property {boolean} [numeric] Stands to the right, and sorts with the largest first.
 * @property {(row: Row) => string | number | bigint} order
 * @property {(row: Row, pixels: number) => HTMLElement} cell Gets the width that its content has.
 */

/** @type {(title: string, characters: number) => string} */
const widthFor = (title, characters) => `calc(${Math.max(characters, title.length + 1)}ch + 20px)`;

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} text
 * @param {{share?: number, className?: string}} options `share` is of the room that the figures leave.
 * @returns {Column<Row>}
 */
export const textColumn = (title, text, { share = 1, className = "" } = {}) => ({
  title,
  width: `minmax(${Math.min(4 * share + 3, 10)}em, ${share}fr)`,
  order: text,
  cell: (row) => html("span", { class: className, title: text(row) }, text(row)),
});

/**
 * Functions, by their short names.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} name
 * @param {{share?: number, least?: string, className?: string}} options Other columns go to keep it at `least`.
 * @returns {Column<Row>}
 */
export const nameColumn = (title, name, { share = 3, least = "17em", className = "" } = {}) => ({
  title,
  width: `minmax(${least}, ${share}fr)`,
  order: (row) => shortName(name(row)),
  cell: (row, pixels) => html("span", `name ${className}`, nameLabel(name(row), nameRoom(pixels))),
});

/**
 * @template Row
 * @param {number} rank Columns go in the order of their ranks, the highest first.
 * @param {Column<Row>} column
 * @returns {Column<Row>}
 */
export const expendable = (rank, column) => ({ ...column, expendable: rank });

/**
 * A path that is too long loses its start rather than its name.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} path
 * @returns {Column<Row>}
 */
export const pathColumn = (title, path, { share = 1, className = "faint" } = {}) => ({
  ...textColumn(title, path, { share }),
  cell: (row) => html("span", { class: `tail ${className}`, title: path(row) }, html("bdi", { dir: "ltr" }, path(row))),
});

/**
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => Count} count
 * @param {(row: Row) => string} [text]
 * @returns {Column<Row>}
 */
export const countColumn = (title, rows, count, text = (row) => countText(count(row))) => ({
  title,
  width: widthFor(title, countText(Math.round(peak(rows, count))).length),
  numeric: true,
  order: (row) => BigInt(count(row)),
  cell: (row) => html("span", Number(count(row)) === 0 ? "faint" : "", text(row)),
});

/**
 * A percentage over a bar.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => Count} count
 * @param {Count} whole
 * @returns {Column<Row>}
 */
export function shareColumn(title, rows, count, whole) {
  const longest = peak(rows, count);
  return {
    title,
    width: widthFor(title, 8),
    numeric: true,
    order: (row) => BigInt(count(row)),
    cell: (row) => bar("cost", ratio(count(row), longest), shareText(count(row), whole)),
  };
}

/**
 * @param {string} className
 * @param {number} length Up to 1.
 * @param {string} text
 */
const bar = (className, length, text) =>
  html("span", { class: `bar ${className}`, style: `--length: ${Math.abs(length).toFixed(3)}` }, text);

/**
 * A difference, which sorts by its size whatever its sign.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => bigint} delta
 * @returns {Column<Row>}
 */
export function deltaColumn(title, rows, delta) {
  const longest = peak(rows, delta);
  return {
    title,
    width: widthFor(title, Math.max(countText(Math.round(longest)).length + 1, 9)),
    numeric: true,
    order: (row) => magnitude(delta(row)),
    cell: (row) => bar(direction(delta(row)), ratio(delta(row), longest), deltaText(delta(row))),
  };
}

/**
 * A signed percentage, which sorts from the largest rise to the largest fall.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => bigint} delta
 * @param {(row: Row) => Count} whole
 * @returns {Column<Row>}
 */
export const percentColumn = (title, delta, whole) => ({
  title,
  width: widthFor(title, 10),
  numeric: true,
  order: (row) => ratio(delta(row), whole(row)),
  cell(row) {
    const isNew = Number(whole(row)) === 0 && delta(row) !== 0n;
    return html("span", direction(delta(row)), isNew ? "new" : percentChangeText(delta(row), whole(row)));
  },
});

/**
 * The difference, its share of `whole`, and both sides.
 * @template {import("./counts.js").Change} Row
 * @param {Row[]} rows
 * @param {Count} whole
 * @param {string} [event] Goes into the titles, on a page that shows more than one.
 * @returns {Column<Row>[]}
 */
export const changeColumns = (rows, whole, event) => [
  { ...deltaColumn(event ? `${event} change` : "Change", rows, deltaOf), key: "Change" },
  expendable(1, percentColumn("Of total", deltaOf, () => whole)),
  { ...expendable(4, countColumn(event ? `Old ${event}` : "Old", rows, (row) => row.before)), key: "Old" },
  { ...expendable(4, countColumn(event ? `New ${event}` : "New", rows, (row) => row.after)), key: "New" },
];
