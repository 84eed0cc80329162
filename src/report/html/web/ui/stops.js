// The places in a listing that a pair of keys leads to, such as its hot lines or its edits.

/**
 * @typedef {object} Stops
 * @property {string} noun
 * @property {number[]} rows
 * @property {boolean} [ranked] The rows are in order of importance, rather than from top to bottom.
 * @property {(step: 1 | -1) => boolean} [beyond] Leads on from the last or first. Unless it can, they wrap around.
 */

/**
 * The position of the stop that the cursor is at, or failing that of the last before it.
 * @param {Stops} stops
 * @param {number} cursor
 */
export function stopAt({ rows, ranked }, cursor) {
  if (ranked) return rows.indexOf(cursor);
  const next = rows.findIndex((row) => row > cursor);
  return (next < 0 ? rows.length : next) - 1;
}

/**
 * @param {Stops} stops
 * @param {number} cursor
 * @param {1 | -1} step
 * @param {(row: number) => void} moveTo
 */
export function goToNextStop(stops, cursor, step, moveTo) {
  const count = stops.rows.length;
  const at = stopAt(stops, cursor);
  const next = step < 0 && at >= 0 && stops.rows[at] !== cursor ? at : Math.max(at + step, -1);
  if ((next < 0 || next >= count) && stops.beyond?.(step)) return;
  if (count > 0) moveTo(stops.rows[(next + count) % count]);
}
