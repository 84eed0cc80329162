import { adjust, go, isOpening, setting } from "./address.js";
import { button, searchBox, searchMatcher } from "./controls.js";
import { countText, plural } from "./counts.js";
import { html, onKeys } from "./dom.js";
import { oneTabStop } from "./keyboard.js";
import { group } from "./view.js";
import { VirtualList } from "./virtual_list.js";

/** @typedef {import("./address.js").Settings} Settings */
/**
 * @template Row
 * @typedef {import("./columns.js").Column<Row>} Column
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} noun What one row is.
 * @property {Row[]} rows
 * @property {(Column<Row> | false)[]} columns Until the reader chooses, the first orders the rows.
 * @property {string} [sortSetting] The setting that holds the order, for a view with several tables.
 * @property {(row: Row) => string} [searchText] Makes the table searchable.
 * @property {(row: Row) => boolean} [isOwn] Offers to list only the user's own code.
 * @property {(rows: Row[]) => string} [total] Sums up the rows that a search found.
 * @property {{row: () => Row | undefined, settings: (row: Row) => Settings}} [selection] Ties a row to the address.
 * @property {boolean} [revealsOpening] Scrolls to the row at which the page opens, rather than showing the top rows.
 * @property {(row: Row) => void} [open] For a row that leads to another view.
 * @property {string} [empty]
 * @property {HTMLElement} [lead] Stands first in the tool bar.
 */

export const tableRowHeight = 26;
const cellPaddingPixels = 20;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * A table that sorts, searches and scrolls at any length.
 * @template Row
 * @param {TableOptions<Row>} options
 * @returns {import("./view.js").View}
 */
export function table(options) {
  const { noun, rows, searchText, isOwn, selection, open, sortSetting = "sort" } = options;
  const columns = options.columns.flatMap((column) => column || []);
  let sorted = rows;
  let shown = rows;
  /** @type {{sort?: string, filter?: string}} */
  const applied = {};
  /** @type {(number | undefined)[]} In pixels, for the columns that are shown. */
  let widths = [];

  const list = new VirtualList({
    rowHeight: tableRowHeight,
    render: (index) => tableRow(columns, widths, shown[index], index),
    onClick: activate,
  });
  /** @param {number} index */
  function activate(index) {
    if (open) open(shown[index]);
    else moveTo(index, go);
  }
  /** @param {number} index */
  function moveTo(index, move = adjust) {
    list.select(index);
    list.reveal(index);
    if (selection) move(selection.settings(shown[index]));
  }
  list.element.onkeydown = onKeys({
    ...list.movementKeys(moveTo),
    Enter: () => shown.length > 0 && activate(Math.max(list.selected, 0)),
  });
  list.element.setAttribute("role", "rowgroup");
  list.element.setAttribute("aria-label", `${noun} rows`);

  const heading = sortHeading(columns, sortSetting);
  const status = html("span", { class: "status", role: "status" });
  const nothing = html("p", "notice");
  const grid = html(
    "div",
    { class: "table", role: "grid", "aria-label": noun },
    heading.element,
    nothing,
    list.element,
  );
  grid.classList.toggle("inert", !selection && !open);
  const frame = html("div", "table-frame", grid);

  /** Leaves out expendable columns until the others fit. The one that orders the rows always stays. */
  function fitColumns() {
    const ranks = new Set(columns.flatMap((column) => column.expendable ?? []).sort((left, right) => right - left));
    for (const limit of [Infinity, ...ranks]) {
      const kept = columns.filter((column) => (column.expendable ?? 0) < limit || column === heading.column());
      grid.style.setProperty("--columns", kept.map((column) => column.width).join(" "));
      heading.showOnly(kept);
      if (grid.offsetWidth <= frame.clientWidth) break;
    }
    const before = String(widths);
    widths = heading.widths();
    if (String(widths) !== before) list.reset(list.length);
  }
  new ResizeObserver(fitColumns).observe(frame);

  const offersOwn = isOwn !== undefined && rows.some(isOwn) && !rows.every(isOwn);
  const onlyOwn = () => offersOwn && setting("only") === "own";
  const ownButton = button("Own code", "m", () => go({ only: onlyOwn() ? "" : "own" }));
  const filter = () => `${onlyOwn()} ${setting("q")}`;

  function arrange() {
    if (applied.sort !== setting(sortSetting)) sorted = heading.sort(rows);
    applied.sort = setting(sortSetting);
    applied.filter = filter();
    const matches = searchMatcher();
    shown = isOwn && onlyOwn() ? sorted.filter(isOwn) : sorted;
    if (searchText && setting("q")) shown = shown.filter((row) => matches(searchText(row)));
    ownButton.setAttribute("aria-pressed", String(onlyOwn()));
    const found = shown.length < rows.length ? `${countText(shown.length)} of ` : "";
    const total = found && shown.length > 0 && options.total ? ` · ${options.total(shown)}` : "";
    status.textContent = found + plural(rows.length, noun) + total;
    nothing.textContent = rows.length === 0 ? (options.empty ?? "None.") : "Nothing matches the search.";
    nothing.hidden = shown.length > 0;
    grid.setAttribute("aria-rowcount", String(shown.length + 1));
    fitColumns();
    list.select(-1);
    list.top = 0;
    list.reset(shown.length);
  }

  function update() {
    const stale = applied.sort !== setting(sortSetting) || applied.filter !== filter();
    const staysAtTop = (stale && applied.sort !== undefined) || (isOpening() && !options.revealsOpening);
    if (stale) arrange();
    if (!selection) return;
    const row = selection.row();
    const index = row === undefined ? -1 : shown.indexOf(row);
    if (index === list.selected) return;
    list.select(index);
    if (index >= 0 && !staysAtTop) list.reveal(index);
  }

  const search = searchText && searchBox("Search", list.element);
  const tools = search && group("tool-bar", options.lead, search, offersOwn && ownButton, status);
  return group("column", tools, { element: frame, update });
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(number | undefined)[]} widths
 * @param {Row} row
 * @param {number} index
 */
function tableRow(columns, widths, row, index) {
  const cells = columns.map((column, at) => {
    const cell = column.cell(row, (widths[at] ?? 0) - cellPaddingPixels);
    cell.setAttribute("role", "gridcell");
    cell.hidden = widths[at] === undefined;
    if (column.numeric) cell.classList.add("numeric");
    return cell;
  });
  return html("div", { role: "row", "aria-rowindex": index + 2 }, ...cells);
}

/**
 * The row of headings. The setting names a column, after a "-" for the reverse of its natural order.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {string} name The name of that setting.
 */
function sortHeading(columns, name) {
  const keyOf = (/** @type {Column<Row>} */ column) => column.key ?? column.title;
  const current = () => ({
    column: columns.find((column) => keyOf(column) === setting(name).replace(/^-/, "")) ?? columns[0],
    reversed: setting(name).startsWith("-"),
  });
  const controls = columns.map((column) => {
    const reverses = () => current().column === column && !current().reversed;
    const onclick = () => go({ [name]: (reverses() ? "-" : "") + keyOf(column) });
    return html("button", { onclick }, column.title);
  });
  const cells = columns.map((column, at) =>
    html("span", { role: "columnheader", class: column.numeric ? "numeric" : "" }, controls[at]),
  );
  const arriveAt = oneTabStop(controls);
  return {
    element: html("div", { class: "heading", role: "row" }, ...cells),
    column: () => current().column,
    widths: () => cells.map((cell) => (cell.hidden ? undefined : cell.offsetWidth)),
    /** @param {Column<Row>[]} kept */
    showOnly(kept) {
      cells.forEach((cell, at) => (cell.hidden = !kept.includes(columns[at])));
      arriveAt(columns.indexOf(current().column));
    },
    /** @param {Row[]} rows */
    sort(rows) {
      const { column, reversed } = current();
      const sign = Boolean(column.numeric) === reversed ? 1 : -1;
      for (const cell of cells) cell.removeAttribute("aria-sort");
      cells[columns.indexOf(column)].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      /** @type {(left: any, right: any) => number} */
      const compare = column.numeric ? (left, right) => (left < right ? -1 : left > right ? 1 : 0) : collator.compare;
      const keyed = rows.map((row) => ({ row, key: column.order(row) }));
      return keyed.sort((left, right) => sign * compare(left.key, right.key)).map(({ row }) => row);
    },
  };
}
