// What ../../diff_page.cpp writes. A line number of 0 means that the line is not on that side.

/** @typedef {import("../ui/counts.js").Count} Count */
/** @typedef {import("../ui/counts.js").Change} Change */
/** @typedef {import("../ui/parts.js").Part} Part */

/**
 * @typedef {object} DiffData
 * @property {string} oldLabel
 * @property {string} newLabel
 * @property {string[]} warnings
 * @property {(Change & {name: string, part: Part})[]} benchmarks The measured ones. Each part is a `ProfileDiff`.
 */

/**
 * @typedef {object} ProfileDiff Its lists start with the largest change.
 * @property {string} event
 * @property {(Change & {name: string})[]} events
 * @property {Change} [codeSize]
 * @property {boolean} comparable
 * @property {import("../ui/facts.js").Facts} oldFacts
 * @property {import("../ui/facts.js").Facts} newFacts
 * @property {FunctionChange[]} functions Includes the unchanged ones.
 * @property {LineChange[]} lines
 * @property {FileChange[]} files Those whose cost or text changed.
 * @property {(Change & {name: string})[]} regions
 * @property {{name: string, text: Change, data: Change, bss: Change}[]} sizes
 * @property {Part | null} flame Its columns are the old cost, the new, and how far they are apart.
 */

/** @typedef {{file: string, oldLine: number, newLine: number}} Place */
/** @typedef {Change & Place & {name: string, object: string, why: string, bytesRun: Change}} FunctionChange */
/** @typedef {Change & Place & {function: string, text: string, edit: string}} LineChange */
/** @typedef {Change & {path: string, oldPath: string, editedLines: number, source: Part | null}} FileChange */

/**
 * @typedef {object} AlignedSource
 * @property {Part} newText
 * @property {[oldLine: number, newLine: number, length: number][]} runs The rows, in order.
 * @property {number[]} rewritten The rows whose old text is not the new.
 * @property {string[]} oldText The old text of each rewritten row.
 * @property {number[]} ran The rows with cost.
 * @property {[before: Count[], after: Count[]]} costs The costs of each row that ran.
 */

/**
 * The totals of the event that was compared.
 * @param {ProfileDiff} diff
 */
export const totalOf = ({ events, event }) => events.find(({ name }) => name === event) ?? events[0];

/**
 * A line's name in an address: "52", or "old52" for one that was removed.
 * @param {{oldLine: number, newLine: number}} place
 */
export const lineKey = ({ oldLine, newLine }) => (newLine !== 0 ? String(newLine) : `old${oldLine}`);
