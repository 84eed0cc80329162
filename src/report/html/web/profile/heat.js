// The margin of counts that source and machine code share.

import { countText, peak, ratio, shareText } from "../ui/counts.js";
import { html } from "../ui/dom.js";

export class HeatMargin {
  /**
   * @param {Map<number, bigint>} costs By row of a listing.
   * @param {bigint} whole The total that each share is a part of.
   */
  constructor(costs, whole) {
    this.costs = costs;
    this.whole = whole;
    this.hottest = peak([...costs.values()], (cost) => cost);
    /** The rows that cost anything, hottest first. */
    this.ranked = [...costs]
      .filter(([, cost]) => cost !== 0n)
      .sort(([, left], [, right]) => Number(right - left))
      .map(([row]) => row);
    this.width = Math.max(countText(Math.round(this.hottest)).length, 5);
  }

  /**
   * The heat from 0 to 1. The square root keeps lines at a tenth of the hottest from looking cold.
   * @param {number} row
   */
  heat(row) {
    return Math.sqrt(Math.abs(ratio(this.costs.get(row) ?? 0n, this.hottest)));
  }

  /** @param {number} row */
  cells(row) {
    const cost = this.costs.get(row);
    const style = `--heat: ${this.heat(row).toFixed(3)}`;
    return [
      html("span", { class: "numeric heat", style }, cost !== undefined && countText(cost)),
      html("span", "numeric share", cost !== undefined && shareText(cost, this.whole)),
    ];
  }

  /** @returns {import("../ui/listing.js").Mark[]} */
  marks() {
    return this.ranked.map((row) => ({ row, className: "cost", strength: this.heat(row) }));
  }
}

/** @type {(event: string, place: string, text: string) => HTMLElement} */
export const heatHeading = (event, place, text) =>
  html(
    "div",
    "heading",
    ...[event, "Share", place].map((title) => html("span", "numeric", title)),
    html("span", {}, text),
  );
