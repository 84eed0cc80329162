// Draws costs over sizes. Both axes are logarithmic, so a power of n is a straight line whose slope is its exponent.

import { countText } from "../ui/counts.js";
import { svg } from "../ui/dom.js";
import { tone } from "./data.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {[size: number, cost: number]} Point */

const margin = { left: 56, right: 24, top: 16, bottom: 30 };
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
const shortText = (value) => (value < 1e15 ? compact.format(value) : value.toExponential(0));

/** A logarithmic axis between two places on the screen. */
class Scale {
  /**
   * @param {number[]} values
   * @param {number} from
   * @param {number} to
   */
  constructor(values, from, to) {
    const logs = values.filter((value) => value > 0 && Number.isFinite(value)).map(Math.log10);
    const [low, high] = logs.length > 0 ? [Math.min(...logs), Math.max(...logs)] : [0, 1];
    const padding = (high - low) * 0.04 || 0.3;
    this.low = low - padding;
    this.high = high + padding;
    this.from = from;
    this.to = to;
  }

  /** @param {number} value */
  at(value) {
    return this.from + ((Math.log10(value) - this.low) / (this.high - this.low)) * (this.to - this.from);
  }

  /** Round values within the axis: powers of ten, and more where it spans few. */
  roundValues() {
    const span = this.high - this.low;
    const factors = span < 0.7 ? [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8] : span < 3 ? [1, 2, 5] : [1];
    const values = [];
    for (let power = Math.floor(this.low); power <= this.high; power++) {
      values.push(...factors.map((factor) => factor * 10 ** power));
    }
    return values.filter((value) => Math.log10(value) >= this.low && Math.log10(value) <= this.high);
  }

  /**
   * As many of the values as keep clear of each other, the earlier ones first.
   * @param {number[]} values
   * @param {number} pixels
   */
  spaced(values, pixels) {
    /** @type {number[]} */
    const kept = [];
    for (const value of values) {
      if (kept.every((other) => Math.abs(this.at(other) - this.at(value)) >= pixels)) kept.push(value);
    }
    return kept;
  }
}

export class Plot {
  /**
   * @param {import("./data.js").Series} series
   * @param {{selected: Row, others: Row[]}} rows
   * @param {number} width
   * @param {number} height
   */
  constructor(series, { selected, others }, width, height) {
    this.series = series;
    this.selected = selected;
    this.others = others;
    this.forecast = selected.forecast ?? [];
    const costs = [series.total, selected, ...others].flatMap((row) => row.costs.map(Number));
    const sizes = [...series.sizes, ...this.forecast.map(([size]) => size)];
    this.x = new Scale(sizes, margin.left, Math.max(width - margin.right, margin.left + 60));
    const foreseen = this.forecast.flatMap(([, steep, slower]) => [steep, slower]);
    this.y = new Scale([...costs, ...foreseen], Math.max(height - margin.bottom, margin.top + 60), margin.top);
  }

  /**
   * The index of the measured size that is nearest to a place.
   * @param {number} x
   */
  sizeAt(x) {
    const distances = this.series.sizes.map((size) => Math.abs(this.x.at(size) - x));
    return distances.indexOf(Math.min(...distances));
  }

  draw() {
    const { series, selected } = this;
    return svg(
      "svg",
      { "aria-hidden": true },
      this.drawAxes(),
      ...this.others.map((row) => this.drawRow(row, `other ${tone(row)}`)),
      this.drawRow(series.total, "total"),
      this.drawForecast(),
      selected !== series.total && this.drawRow(selected, "selected"),
    );
  }

  drawAxes() {
    const { x, y, series } = this;
    const largest = series.sizes[series.sizes.length - 1];
    const sizes = x.spaced([largest, ...series.sizes, ...x.roundValues().filter((size) => size > largest)], 46);
    const costs = y.spaced(y.roundValues(), 24);
    const rules = [
      ...costs.map((cost) => `M${x.from} ${Math.round(y.at(cost)) + 0.5}H${x.to}`),
      ...sizes.map((size) => `M${Math.round(x.at(size)) + 0.5} ${y.to}V${y.from}`),
    ];
    /** @param {number} size */
    const sizeText = (size) => (size < 1e5 ? countText(Math.round(size)) : shortText(size));
    return svg(
      "g",
      {},
      svg("path", { class: "grid", d: rules.join("") }),
      ...costs.map((cost) => svg("text", { class: "tick value", x: x.from - 8, y: y.at(cost) + 4 }, shortText(cost))),
      ...sizes.map((size) => svg("text", { class: "tick size", x: x.at(size), y: y.from + 18 }, sizeText(size))),
      svg("text", { class: "tick value", x: x.from - 20, y: y.from + 18 }, "n"),
    );
  }

  /**
   * A cost of zero has no place on the axis, and leaves a gap.
   * @param {Point[]} points
   */
  path(points) {
    const isShown = (/** @type {number} */ at) => points[at]?.[1] > 0;
    /** @type {(point: Point, at: number) => string} */
    const step = ([size, cost], at) =>
      isShown(at) ? `${isShown(at - 1) ? "L" : "M"}${this.x.at(size).toFixed(1)} ${this.y.at(cost).toFixed(1)}` : "";
    return points.map(step).join("");
  }

  /**
   * @param {Row} row
   * @param {string} className
   */
  drawRow(row, className) {
    /** @type {Point[]} */
    const points = this.series.sizes.map((size, at) => [size, Number(row.costs[at])]);
    const dots = points.filter(([, cost]) => cost > 0);
    return svg(
      "g",
      { class: `curve ${className}` },
      svg("path", { d: this.path(points) }),
      ...dots.map(([size, cost]) => svg("circle", { cx: this.x.at(size), cy: this.y.at(cost), r: 3 })),
    );
  }

  drawForecast() {
    const { forecast, selected, y } = this;
    if (forecast.length === 0 || !selected.takeoverSize) return false;
    const x = this.x.at(selected.takeoverSize);
    /** @type {(className: string, points: Point[]) => Element} */
    const dashed = (className, points) =>
      svg("g", { class: `curve ${className}` }, svg("path", { d: this.path(points) }));
    return svg(
      "g",
      { class: "forecast" },
      svg("path", { class: "crossing", d: `M${x} ${y.from}V${y.to}` }),
      dashed("total", forecast.map(([size, , slower]) => [size, slower])),
      dashed("selected", forecast.map(([size, steep]) => [size, steep])),
      svg("text", { class: "label", x: x - 6, y: y.from - 8 }, `takes over at ${selected.takeover}`),
    );
  }
}
