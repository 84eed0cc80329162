// Draws the chart: cost above size, as steps, shaded between the line and 100%. chart.js handles pointer and keys.

import { deltaOf, direction, percentChangeText } from "../ui/counts.js";
import { clamp, svg } from "../ui/dom.js";
import { eventLabel } from "../ui/events.js";
import { dateTicks, labelTicks, percentTicks } from "./axes.js";

/** @typedef {import("./data.js").History} History */
/** @typedef {import("./data.js").Series} Series */
/** @typedef {[x: number, y: number]} Spot */

const margin = { left: 72, right: 32, top: 30, bottom: 30 };
const betweenPanels = 38;
/** Points that are closer together than this are not marked one by one. */
const roomyPixels = 7;

/** One series between two heights. */
class Panel {
  /**
   * @param {Series} series
   * @param {number[]} shown
   * @param {number} top
   * @param {number} bottom
   */
  constructor(series, shown, top, bottom) {
    this.series = series;
    this.top = top;
    this.bottom = bottom;
    this.percents = series.percents();
    const values = shown.map((point) => this.percents[point]).filter(Number.isFinite);
    const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 100);
    const high = values.reduce((a, b) => Math.max(a, b), low);
    const padding = high - low > 1e-11 * Math.abs(high) ? (high - low) * 0.08 : Math.abs(high) / 100 || 1;
    this.low = low - padding;
    this.high = high + padding;
  }

  /** @param {number} percent */
  y(percent) {
    return this.bottom - ((percent - this.low) / (this.high - this.low)) * (this.bottom - this.top);
  }

  /**
   * NaN for a gap.
   * @param {number} point
   */
  yOf(point) {
    return this.y(this.percents[point]);
  }
}

export class Plot {
  /**
   * @param {History} history
   * @param {{shown: number[], places: number[], byDate: boolean}} axis `shown` is from left to right, and not empty.
   * @param {number} width
   * @param {number} height
   */
  constructor(history, { shown, places, byDate }, width, height) {
    this.history = history;
    this.shown = shown;
    this.places = places;
    this.byDate = byDate;
    this.left = margin.left;
    this.right = Math.max(width - margin.right, margin.left + 60);
    this.top = margin.top;
    this.bottom = Math.max(height - margin.bottom, margin.top + 100);
    this.first = places[shown[0]];
    this.last = places[shown[shown.length - 1]];
    this.roomy = (this.right - this.left) / shown.length >= roomyPixels;

    const hasSize = history.size.last >= 0;
    const divide = hasSize ? this.top + 0.72 * (this.bottom - this.top - betweenPanels) : this.bottom;
    this.panels = [new Panel(history.cost, shown, this.top, divide)];
    if (hasSize) this.panels.push(new Panel(history.size, shown, divide + betweenPanels, this.bottom));
  }

  /** @param {number} place */
  x(place) {
    const inset = 12;
    const share = this.last === this.first ? 0.5 : (place - this.first) / (this.last - this.first);
    return this.left + inset + share * (this.right - this.left - 2 * inset);
  }

  /** @param {number} point */
  xOf(point) {
    return this.x(this.places[point]);
  }

  /**
   * The point under the pointer. Among crowded ones it is the largest step, which is what the eye is on.
   * @param {number} x
   */
  pointAt(x) {
    const distance = (/** @type {number} */ point) => Math.abs(this.xOf(point) - x);
    const nearest = this.shown.reduce((best, point) => (distance(point) < distance(best) ? point : best));
    const weight = (/** @type {number} */ point) => (Number.isNaN(this.rise(point)) ? 3 : Math.abs(this.rise(point)));
    const close = this.roomy ? [] : this.shown.filter((point) => distance(point) <= 4);
    return close.reduce((best, point) => (weight(point) > Math.max(weight(best), 2) ? point : best), nearest);
  }

  /**
   * How many pixels the cost climbs at a point; NaN in a gap.
   * @param {number} point
   */
  rise(point) {
    const [panel] = this.panels;
    const previous = panel.series.previous[point];
    return panel.yOf(previous < 0 ? point : previous) - panel.yOf(point);
  }

  draw() {
    const hatching = svg(
      "pattern",
      { id: "hatching", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("path", { d: "M3 0V6" }),
    );
    const panels = this.panels.map((panel, index) => this.drawPanel(panel, index));
    const parts = [hatching, this.drawGaps(), ...panels, this.drawAxis(), this.drawStepLabels()];
    return svg("svg", { "aria-hidden": true }, ...parts);
  }

  drawAxis() {
    const pixels = this.right - this.left;
    const ticks = this.byDate
      ? dateTicks(this.first, this.last, Math.max(pixels / 100, 1))
      : labelTicks(this.history.points, this.shown, pixels);
    const rebuilt = this.shown.filter((point) => this.history.stepTo.get(point)?.changes.length);
    return svg(
      "g",
      {},
      svg("path", { class: "axis", d: ticks.map(({ at }) => `M${this.x(at)} ${this.bottom}v4`).join("") }),
      ...ticks.map(({ at, text }) => svg("text", { class: "tick", x: this.x(at), y: this.bottom + 18 }, text)),
      svg("path", {
        class: "rebuilt",
        d: rebuilt.map((point) => `M${this.xOf(point)} ${this.panels[0].bottom - 4}l4 4-4 4-4-4z`).join(""),
      }),
    );
  }

  /** A band from half way to the point before a run of gaps to half way to the point after. */
  drawGaps() {
    const { shown } = this;
    const isGap = (/** @type {number} */ at) => at in shown && this.history.points[shown[at]].status !== "ok";
    /** @type {(at: number, step: number) => number} */
    const edge = (at, step) => {
      const x = this.xOf(shown[at]);
      return x + step * Math.max(at + step in shown ? Math.abs(this.xOf(shown[at + step]) - x) / 2 : 12, 1);
    };
    const bands = [];
    for (let at = 0; at < shown.length; at++) {
      if (!isGap(at)) continue;
      const from = edge(at, -1);
      while (isGap(at + 1)) at++;
      bands.push(`M${from} ${this.top}H${edge(at, 1)}V${this.bottom}H${from}z`);
    }
    return svg("path", { class: "gaps", d: bands.join("") });
  }

  /**
   * @param {Panel} panel
   * @param {number} index
   */
  drawPanel(panel, index) {
    const { left, right } = this;
    const { series, top, bottom } = panel;
    const level = clamp(panel.y(100), top, bottom);
    const runs = this.runs(panel);
    const steps = (/** @type {Spot[]} */ spots) => spots.map(([x, y]) => `H${x.toFixed(1)}V${y.toFixed(1)}`).join("");
    const line = runs.map((spots) => `M${spots[0]}${steps(spots)}`).join("");
    const area = runs.map((spots) => `M${spots[0][0]} ${level}${steps(spots)}V${level}z`).join("");
    /** @type {(side: string, from: number, to: number) => Element} */
    const shading = (side, from, to) => {
      const id = `${side}-${index}`;
      const clip = svg("clipPath", { id }, svg("rect", { x: left, width: right - left, y: from, height: to - from }));
      return svg("g", {}, clip, svg("path", { class: `area ${side}`, d: area, "clip-path": `url(#${id})` }));
    };
    const ticks = percentTicks(panel.low, panel.high, Math.max((bottom - top) / 32, 3));
    const base = this.history.points[series.base()];
    const name = series === this.history.cost ? eventLabel(series.name) : "size";
    const dots = this.roomy ? runs.flat() : [];
    return svg(
      "g",
      { class: "panel" },
      svg(
        "text",
        { class: "title", x: left, y: top - 11 },
        name,
        base && svg("tspan", { dx: 8 }, `${base.label} = 100%`),
      ),
      svg("path", {
        class: "grid",
        d: ticks.map(({ at }) => `M${left} ${Math.round(panel.y(at)) + 0.5}H${right}`).join(""),
      }),
      svg("path", { class: "axis", d: `M${left} ${Math.round(bottom) + 0.5}H${right}` }),
      ...ticks.map(({ at, text }) => svg("text", { class: "tick value", x: left - 8, y: panel.y(at) + 4 }, text)),
      shading("more", top, level),
      shading("less", level, bottom),
      level === panel.y(100) && svg("path", { class: "level", d: `M${left} ${level}H${right}` }),
      svg("path", { class: this.roomy ? "line" : "line crowded", d: line }),
      ...dots.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 })),
    );
  }

  /**
   * The runs of points between gaps. Of those in one column of pixels only the ends and the extremes can be seen.
   * @param {Panel} panel
   */
  runs(panel) {
    /** @type {Spot[][][]} By run, then by column. */
    const runs = [[]];
    for (const point of this.shown) {
      /** @type {Spot} */
      const spot = [this.xOf(point), panel.yOf(point)];
      const columns = runs[runs.length - 1];
      const column = columns[columns.length - 1];
      if (Number.isNaN(spot[1])) runs.push([]);
      else if (column && Math.floor(column[0][0]) === Math.floor(spot[0])) column.push(spot);
      else columns.push([spot]);
    }
    /** @param {Spot[]} column */
    const outline = (column) => {
      if (column.length <= 4) return column;
      const byHeight = [...column].sort((a, b) => a[1] - b[1]);
      return [column[0], byHeight[0], byHeight[column.length - 1], column[column.length - 1]];
    };
    return runs.filter((columns) => columns.length > 0).map((columns) => columns.flatMap(outline));
  }

  /** The percentages of the largest steps, as far as they keep clear of each other. */
  drawStepLabels() {
    const [panel] = this.panels;
    const tall = this.shown.slice(1).filter((point) => Math.abs(this.rise(point)) >= (this.roomy ? 9 : 24));
    /** @type {Spot[]} */
    const taken = [];
    const labels = [];
    for (const point of tall.sort((a, b) => Math.abs(this.rise(b)) - Math.abs(this.rise(a))).slice(0, 40)) {
      const change = panel.series.changeAt(point);
      const rises = this.rise(point) > 0;
      // To the left of a step, the line is at its other end.
      const x = Math.max(this.xOf(point) - 5, this.left + 42);
      const y = clamp(panel.yOf(point) + (rises ? -3 : 14), panel.top + 6, panel.bottom - 4);
      const collides = taken.some((other) => Math.abs(x - other[0]) < 52 && Math.abs(y - other[1]) < 15);
      if (!change || collides || labels.length === 8) continue;
      taken.push([x, y]);
      const text = percentChangeText(deltaOf(change), change.before);
      labels.push(svg("text", { class: `step ${direction(deltaOf(change))}`, x, y }, text));
    }
    return svg("g", {}, ...labels);
  }
}
