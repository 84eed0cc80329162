// Where the tabs open when the address says no more than which tab it is.

/** @typedef {import("./data.js").Profile} Profile */

/**
 * @typedef {object} Request What the command line asked for, besides the grouping and the event.
 * @property {number} function -1 for none.
 * @property {boolean} inclusive
 */

/**
 * The costliest row in the user's own source, or failing that in any source. The costliest of all is often in libc.
 * @template {{file: number}} Row
 * @param {Profile} profile
 * @param {Row[]} rows
 * @param {(row: Row) => bigint} cost
 * @returns {Row | undefined}
 */
export function costliestWithSource(profile, rows, cost) {
  const readable = rows.filter((row) => cost(row) > 0n && profile.hasSource(row));
  const own = readable.filter((row) => profile.isOwn(row));
  return costliest(own, cost) ?? costliest(readable, cost);
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => bigint} cost
 */
export const costliest = (rows, cost) =>
  rows.length > 0 ? rows.reduce((best, row) => (cost(row) > cost(best) ? row : best)) : undefined;

/**
 * @param {Profile} profile
 * @param {Request} request
 * @returns {import("../ui/address.js").Settings}
 */
export function functionsOpening(profile, request) {
  const rows = profile.data.functions;
  const sort = request.inclusive ? "Inclusive" : "";
  if (request.function >= 0) return { sort, function: profile.functionBook.key(rows[request.function]), pane: "calls" };
  const self = (/** @type {import("./data.js").FunctionRow} */ row) => profile.self(row);
  const cost = request.inclusive ? profile.inclusive.bind(profile) : self;
  const row = costliestWithSource(profile, rows, cost) ?? costliest(rows, cost);
  return { sort, function: row && row !== costliest(rows, self) ? profile.functionBook.key(row) : "" };
}
