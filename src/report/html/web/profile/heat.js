// The margin of counts that source and machine code share.

import { countText, peak, ratio, shareText } from "../ui/counts.js";
import { html } from "../ui/dom.js";

export class HeatMargin {
  /**
   * @param {Map<number, bigint>} costs By row of a listing.
   * @param {bigint} whole The total that each share is a part of.
   * @param {Map<number, bigint>} inCalls What each row's calls cost, which makes it hot too.
   */
  constructor(costs, whole, inCalls = new Map()) {
    this.costs = costs;
    this.whole = whole;
    this.inclusive = new Map(costs);
    for (const [row, cost] of inCalls) this.inclusive.set(row, cost + (costs.get(row) ?? 0n));
    this.hottest = peak([...this.inclusive.values()], (cost) => cost);
    /** The rows that cost anything, hottest first. */
    this.ranked = [...this.inclusive]
      .filter(([, cost]) => cost !== 0n)
      .sort(([, left], [, right]) => Number(right - left))
      .map(([row]) => row);
    this.width = Math.max(countText(Math.round(peak([...costs.values()], (cost) => cost))).length, 5);
  }

  /**
   * The heat from 0 to 1. The square root keeps lines at a tenth of the hottest from looking cold.
   * @param {bigint} cost
   */
  heat(cost = 0n) {
    return Math.sqrt(Math.min(Math.abs(ratio(cost, this.hottest)), 1));
  }

  /**
   * @param {bigint | undefined} cost
   * @param {string} className
   */
  cell(cost, className = "") {
    const style = `--heat: ${this.heat(cost).toFixed(3)}`;
    return html("span", { class: `numeric heat ${className}`, style }, cost !== undefined && countText(cost));
  }

  /** @param {number} row */
  cells(row) {
    const cost = this.costs.get(row);
    return [this.cell(cost), html("span", "numeric share", cost !== undefined && shareText(cost, this.whole))];
  }

  /** @returns {import("../ui/listing.js").Mark[]} */
  marks() {
    return this.ranked.map((row) => ({ row, className: "cost", strength: this.heat(this.inclusive.get(row)) }));
  }
}

/** @type {(event: string, place: string, text: string, more?: (HTMLElement | false)[]) => HTMLElement} */
export const heatHeading = (event, place, text, more = []) =>
  html(
    "div",
    "heading",
    html("span", "numeric", event),
    html("span", "numeric share", "Share"),
    ...more,
    html("span", "numeric", place),
    html("span", {}, text),
  );
