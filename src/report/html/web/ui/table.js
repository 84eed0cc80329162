import { adjust, go, setting } from "./address.js";
import { searchBox, searchMatcher } from "./controls.js";
import { countText, plural } from "./counts.js";
import { html, onKeys } from "./dom.js";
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
 * @property {(rows: Row[]) => string} [total] Sums up the rows that a search found.
 * @property {{row: () => Row | undefined, settings: (row: Row) => Settings}} [selection] Ties a row to the address.
 * @property {(row: Row) => void} [open] For a row that leads to another view.
 * @property {string} [empty]
 * @property {HTMLElement} [lead] Stands first in the tool bar.
 */

export const tableRowHeight = 26;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * A table that sorts, searches and scrolls at any length.
 * @template Row
 * @param {TableOptions<Row>} options
 * @returns {import("./view.js").View}
 */
export function table(options) {
  const { noun, rows, searchText, selection, open, sortSetting = "sort" } = options;
  const columns = options.columns.flatMap((column) => column || []);
  let sorted = rows;
  let shown = rows;
  /** @type {{sort?: string, search?: string}} */
  const applied = {};

  const list = new VirtualList({
    rowHeight: tableRowHeight,
    render: (index) => tableRow(columns, shown[index], index),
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
  grid.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
  grid.classList.toggle("inert", !selection && !open);

  function arrange() {
    if (applied.sort !== setting(sortSetting)) sorted = heading.sort(rows);
    applied.sort = setting(sortSetting);
    applied.search = setting("q");
    const matches = searchMatcher();
    shown = searchText && applied.search ? sorted.filter((row) => matches(searchText(row))) : sorted;
    const found = shown.length < rows.length ? `${countText(shown.length)} of ` : "";
    const total = found && shown.length > 0 && options.total ? ` · ${options.total(shown)}` : "";
    status.textContent = found + plural(rows.length, noun) + total;
    nothing.textContent = rows.length === 0 ? (options.empty ?? "None.") : "Nothing matches the search.";
    nothing.hidden = shown.length > 0;
    grid.setAttribute("aria-rowcount", String(shown.length + 1));
    list.select(-1);
    list.top = 0;
    list.reset(shown.length);
  }

  function update() {
    const stale = applied.sort !== setting(sortSetting) || applied.search !== setting("q");
    const staysAtTop = stale && applied.sort !== undefined;
    if (stale) arrange();
    if (!selection) return;
    const row = selection.row();
    const index = row === undefined ? -1 : shown.indexOf(row);
    if (index === list.selected) return;
    list.select(index);
    if (index >= 0 && !staysAtTop) list.reveal(index);
  }

  const tools = searchText && group("tool-bar", options.lead, searchBox("Search", list.element), status);
  return group("column", tools, { element: html("div", "table-frame", grid), update });
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 * @param {number} index
 */
function tableRow(columns, row, index) {
  const cells = columns.map((column) => {
    const cell = column.cell(row);
    cell.setAttribute("role", "gridcell");
    if (column.numeric) cell.classList.add("numeric");
    return cell;
  });
  return html("div", { role: "row", "aria-rowindex": index + 2 }, ...cells);
}

/**
 * The row of headings. The setting holds a column's title, after a "-" for the reverse of its natural order.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {string} name The name of that setting.
 */
function sortHeading(columns, name) {
  const current = () => ({
    column: columns.find(({ title }) => title === setting(name).replace(/^-/, "")) ?? columns[0],
    reversed: setting(name).startsWith("-"),
  });
  const cells = columns.map((column) => {
    const reverses = () => current().column === column && !current().reversed;
    const onclick = () => go({ [name]: (reverses() ? "-" : "") + column.title });
    const control = html("button", { onclick }, column.title);
    return html("span", { role: "columnheader", class: column.numeric ? "numeric" : "" }, control);
  });
  return {
    element: html("div", { class: "heading", role: "row" }, ...cells),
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
