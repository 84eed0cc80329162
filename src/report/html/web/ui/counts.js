// Whatever is shown, added or sorted is a BigInt. Floating point is for shares and for drawing.

/** @typedef {number | string} Count A count as stored: a string of digits if a number would round it. */
/** @typedef {{before: Count | bigint, after: Count | bigint}} Change */

const grouped = new Intl.NumberFormat("en-US");

/** @param {Count | bigint} count */
export const countText = (count) => grouped.format(BigInt(count));

/** @param {bigint} count */
export const magnitude = (count) => (count < 0n ? -count : count);

/** @param {Change} change */
export const deltaOf = (change) => BigInt(change.after) - BigInt(change.before);

/** @param {bigint} delta */
export const deltaText = (delta) => (delta > 0n ? "+" : delta < 0n ? "−" : "") + countText(magnitude(delta));

/**
 * The class that colours a difference.
 * @param {bigint | number} delta
 */
export const direction = (delta) => (delta > 0 ? "more" : delta < 0 ? "less" : "same");

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => bigint} value
 */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0n);

/**
 * The largest magnitude, as the full length of a bar.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Count | bigint} value
 */
export const peak = (items, value) => items.reduce((most, item) => Math.max(most, Math.abs(Number(value(item)))), 0);

/** @type {(part: Count | bigint, whole: Count | bigint) => number} */
export const ratio = (part, whole) => (Number(whole) === 0 ? 0 : Number(part) / Math.abs(Number(whole)));

/** @type {(part: Count | bigint, whole: Count | bigint) => string} */
export function shareText(part, whole) {
  const percent = 100 * ratio(part, whole);
  if (percent === 0) return "";
  return Math.abs(percent) < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/**
 * To two significant digits at least, since a change worth having may be a hundredth of a percent.
 * @param {bigint} delta
 * @param {Count | bigint} whole
 */
export function percentChangeText(delta, whole) {
  const percent = Math.abs(100 * ratio(delta, whole));
  if (percent === 0) return "";
  const decimals = percent < 1e-5 ? 0 : Math.max(1 - Math.floor(Math.log10(percent)), 1);
  return `${delta > 0n ? "+" : "−"}${percent.toFixed(decimals)}%`;
}

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : /s$/.test(noun) ? "es" : "s"}`;
