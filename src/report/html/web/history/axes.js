// Where points stand along the chart, and which values and dates its axes name.

/** @typedef {import("./data.js").Point} Point */
/** @typedef {{at: number, text: string}} Tick */

const dayMs = 86_400_000;

/** @param {Point[]} points */
export const haveDates = (points) => points.every((point) => !Number.isNaN(Date.parse(point.date)));

/**
 * Each point's place on the horizontal axis. By date, those of one day share it evenly.
 * @param {Point[]} points
 * @param {boolean} byDate
 */
export function placesOf(points, byDate) {
  if (!byDate) return [...points.keys()];
  /** @type {Map<string, number>} */
  const counts = new Map();
  const ranks = points.map(({ date }) => {
    const rank = counts.get(date) ?? 0;
    counts.set(date, rank + 1);
    return rank;
  });
  return points.map(({ date }, index) => Date.parse(date) + (dayMs * ranks[index]) / (counts.get(date) ?? 1));
}

/**
 * Round percentages, with as many decimals as tell them apart.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @returns {Tick[]}
 */
export function percentTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (power * factor) <= most) ?? 10);
  const decimals = Math.max(-Math.floor(Math.log10(step) + 1e-9), 0);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => {
    const at = (first + index) * step;
    return { at, text: `${at.toFixed(decimals)}%` };
  });
}

/**
 * Whole years, months or days.
 * @param {number} low In milliseconds.
 * @param {number} high
 * @param {number} most
 * @returns {Tick[]}
 */
export function dateTicks(low, high, most) {
  const days = (high - low) / dayMs / most;
  const start = new Date(low);
  const dayStep = [1, 2, 7, 14].find((step) => step >= days);
  const monthStep = [1, 2, 3, 6, 12, 24, 60].find((step) => step * 30.5 >= days) ?? 120 * Math.ceil(days / 3660);
  const firstMonth = Math.floor((start.getUTCFullYear() * 12 + start.getUTCMonth()) / monthStep) * monthStep;
  const ticks = [];
  for (let index = 0; ; index++) {
    const at = dayStep
      ? (Math.floor(low / dayMs) + index * dayStep) * dayMs
      : Date.UTC(1970, firstMonth - 1970 * 12 + index * monthStep);
    if (at > high) return ticks;
    if (at >= low) ticks.push({ at, text: new Date(at).toISOString().slice(0, dayStep ? 10 : monthStep < 12 ? 7 : 4) });
  }
}

/**
 * The labels of as many evenly spaced points as there is room for.
 * @param {Point[]} points
 * @param {number[]} shown
 * @param {number} pixels
 * @returns {Tick[]}
 */
export function labelTicks(points, shown, pixels) {
  const text = (/** @type {number} */ point) => points[point].label.replace(/^(.{17}).{2,}/u, "$1…");
  const widest = shown.reduce((most, point) => Math.max(most, text(point).length), 0) * 7 + 22;
  const step = Math.ceil((shown.length * widest) / pixels);
  return shown.filter((_, index) => index % step === 0).map((point) => ({ at: point, text: text(point) }));
}
