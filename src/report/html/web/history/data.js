// What ../../history_page.cpp writes.

import { AddressBook, setting } from "../ui/address.js";
import { deltaOf, magnitude, shareText } from "../ui/counts.js";

/** @typedef {import("../ui/counts.js").Count} Count */
/** @typedef {import("../ui/counts.js").Change} Change */

/**
 * @typedef {object} HistoryData
 * @property {string} title
 * @property {string[]} warnings
 * @property {{name: string, part: import("../ui/parts.js").Part}[]} benchmarks
 */

/** @typedef {{events: string[], baseline: number | null, points: Point[], steps: Step[]}} BenchmarkData */

/**
 * @typedef {object} Point
 * @property {string} revision
 * @property {string} label
 * @property {string} date
 * @property {string} subject
 * @property {string} status
 * @property {string} [failure]
 * @property {(Count | null)[]} totals By event.
 * @property {Count | null} size
 */

/**
 * A change of the first event between two points with nothing but gaps between them.
 * @typedef {Change & {from: number, to: number, changes: string[], functions: (Change & {name: string})[],
 *   lines?: (Change & {place: string, text: string})[]}} Step
 */

/** One quantity along the points. */
export class Series {
  /**
   * @param {string} name
   * @param {(Count | null)[]} counts
   * @param {number} defaultBase
   * @param {AddressBook<number>} book
   */
  constructor(name, counts, defaultBase, book) {
    this.name = name;
    this.counts = counts;
    this.defaultBase = defaultBase;
    this.book = book;
    /** For each point, the last before it that has a count, or -1. */
    this.previous = new Int32Array(counts.length);
    let last = -1;
    counts.forEach((count, point) => {
      this.previous[point] = last;
      if (count !== null) last = point;
    });
    /** The last point that has a count, or -1. */
    this.last = last;
  }

  /** The point that is 100%. A gap or a count of zero cannot be. */
  base() {
    const usable = (/** @type {number | undefined} */ point) => Number(this.counts[point ?? -1] ?? 0) !== 0;
    return [this.book.named("base"), this.defaultBase].find(usable) ?? this.counts.findIndex((_, at) => usable(at));
  }

  /** Gaps are NaN. */
  percents() {
    const whole = Number(this.counts[this.base()] ?? Infinity);
    return this.counts.map((count) => (count === null ? NaN : (100 * Number(count)) / whole));
  }

  /** @param {number} point */
  percentText(point) {
    return shareText(this.counts[point] ?? 0, this.counts[this.base()] ?? 0);
  }

  /**
   * @param {number} point
   * @param {number} [since]
   * @returns {Change | undefined}
   */
  changeAt(point, since = this.previous[point]) {
    const [before, after] = [this.counts[since] ?? null, this.counts[point] ?? null];
    return before === null || after === null ? undefined : { before, after };
  }
}

/** A benchmark's history, seen through the event that the address names. */
export class History {
  /** @param {BenchmarkData} data */
  constructor({ events, baseline, points, steps }) {
    this.events = events;
    /** The event by which the steps were found and their functions compared. */
    this.stepEvent = events[0];
    this.points = points;
    this.steps = steps;
    this.book = new AddressBook([...points.keys()], (point) => points[point].label);
    const event = Math.max(events.indexOf(setting("event")), 0);
    this.cost = new Series(
      events[event],
      points.map((point) => point.totals[event]),
      baseline ?? -1,
      this.book,
    );
    this.size = new Series(
      "Size",
      points.map((point) => point.size),
      baseline ?? -1,
      this.book,
    );
    this.stepTo = new Map(steps.map((step) => [step.to, step]));
    const size = (/** @type {Step} */ step) => magnitude(deltaOf(step));
    this.largestStep = steps.length > 0 ? steps.reduce((a, b) => (size(b) > size(a) ? b : a)) : undefined;
  }

  selected() {
    return this.book.named("point") ?? this.largestStep?.to ?? this.points.length - 1;
  }
}

/** @param {Point} point */
export const statusText = ({ status }) =>
  ({ "build-failed": "The build failed", "run-failed": "The run failed", timeout: "The run timed out" })[status] ?? "";
