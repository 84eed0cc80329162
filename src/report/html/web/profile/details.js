// What ../../profile_details.cpp writes.

/** @typedef {import("../ui/counts.js").Count} Count */
/** @typedef {import("../ui/parts.js").Part} Part */
/** @typedef {{count: number, part: Part}} List Its part has the rows under "rows". */

/**
 * @typedef {object} Details
 * @property {(Part | null)[]} files For each source file, a `LineDetail` by the number of its line.
 * @property {[Count, boolean][]} [entries] For each function, and whether any are of inlined copies.
 * @property {List} [branches] Of `Place & Branch`.
 * @property {Count} [peak]
 * @property {List} [allocations] Of `Place & HeapRow`, like the next.
 * @property {List} [copies]
 */

/** @typedef {{name: string, file: number, line: number, isOwn?: boolean}} Place */
/** @typedef {{taken: Count, notTaken: Count, trips?: string}} Branch */
/** @typedef {{name: string, calls: Count, cost: Count[], isRecursive?: boolean}} Callee No calls: it is inlined. */
/** @typedef {{runs?: Count, branches?: Branch[], inCalls?: Count[], callees?: Callee[]}} LineDetail */

/**
 * @typedef {object} HeapRow
 * @property {string} of
 * @property {string} usualSize
 * @property {Count} calls
 * @property {Count} bytes
 * @property {Count} atPeak
 * @property {Count} shortLived
 * @property {Count} regrown
 */

/** @param {Branch} branch */
export const timesRun = ({ taken, notTaken }) => BigInt(taken) + BigInt(notTaken);
