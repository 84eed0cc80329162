// What ../../growth_page.cpp writes.

/** @typedef {import("../ui/counts.js").Count} Count */

/**
 * @typedef {object} Row A line, a function or the total.
 * @property {string} name Of the function.
 * @property {string} file
 * @property {string} place
 * @property {string} source The text of its line.
 * @property {Count[]} costs One for each size.
 * @property {string} growth
 * @property {number} rank Higher for a steeper class.
 * @property {number | null} exponent
 * @property {0 | 1 | 2} outgrows Whether it grows faster than the input: no, maybe or yes.
 * @property {string} takeover
 * @property {number} [takeoverSize]
 * @property {[size: number, steep: number, slower: number][]} [forecast] From the largest size to past the takeover.
 */

/**
 * @typedef {object} Series
 * @property {string} headline
 * @property {number[]} sizes
 * @property {boolean} isOfCases Costs are then those of one iteration.
 * @property {Row} total
 * @property {Row[]} lines
 * @property {Row[]} functions
 */

/**
 * @typedef {object} GrowthData
 * @property {string} title
 * @property {string} event
 * @property {string[]} warnings
 * @property {import("../ui/facts.js").Facts} facts
 * @property {{name: string, growth: string, part: import("../ui/parts.js").Part}[]} series
 */

/** @param {Row} row */
export const largestCost = (row) => row.costs[row.costs.length - 1];

/**
 * What outgrows the input comes first, by class. The rest is in order of cost, since a steep trifle is no finding.
 * @param {Row} row
 */
export const urgency = (row) =>
  1e6 * row.outgrows + (row.outgrows === 2 ? 1e3 * row.rank : 0) + Math.log1p(Math.max(Number(largestCost(row)), 0));

/**
 * The class that colours a row's growth.
 * @param {Row} row
 */
export const tone = (row) => ["faint", "doubtful", "more"][row.outgrows];
