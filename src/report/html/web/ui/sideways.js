import { html } from "./dom.js";

/** This much of what stands before an edit stays in sight with it. */
const leadPixels = 60;

/** Long lines move sideways while the counts stay, under one scroll bar for both sides of a diff. */
export class SidewaysScrolling {
  /** @param {HTMLElement} body A listing, which gets the scroll bar. */
  constructor(body) {
    this.body = body;
    this.extent = html("div");
    this.bar = html("div", { class: "sideways", tabindex: -1, "aria-hidden": true }, this.extent);
    /** How far the lines are moved now. The bar's own position runs ahead of it while the bar is dragged. */
    this.shift = 0;
    this.bar.onscroll = () => this.followBar();
    body.append(this.bar);
    body.addEventListener("pointerenter", () => this.measure());
    body.addEventListener("scrollend", () => this.measure(), true);
    body.addEventListener("wheel", (event) => event.deltaX !== 0 && this.scrollBy(event.deltaX), { passive: true });
  }

  followBar() {
    this.shift = this.bar.scrollLeft;
    this.body.style.setProperty("--shift", `${-this.shift}px`);
  }

  /** Only the rows in sight exist, so the bar's range is that of the lines which the reader has come to. */
  measure() {
    const overhangs = [...this.body.querySelectorAll("code")].map((code) => code.scrollWidth - code.clientWidth);
    this.extent.style.width = `calc(100% + ${Math.max(0, ...overhangs) + this.shift}px)`;
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    this.measure();
    this.bar.scrollLeft = this.shift + pixels;
    this.followBar();
  }

  /**
   * Shows the edits that are marked in some rows, and goes back to the start of the lines if that is enough.
   * @param {Element[]} rows
   */
  revealEdits(rows) {
    let wanted = 0;
    for (const code of rows.flatMap((row) => [...row.querySelectorAll("code")])) {
      const marks = [...code.querySelectorAll("mark")].map((mark) => mark.getBoundingClientRect());
      if (marks.length === 0) continue;
      const origin = code.getBoundingClientRect().left - this.shift;
      const [start, end] = [marks[0].left - origin, marks[marks.length - 1].right - origin];
      if (end <= code.clientWidth) continue;
      wanted = Math.max(wanted, Math.min(start - leadPixels, end + leadPixels - code.clientWidth));
    }
    if (wanted !== this.shift) this.scrollBy(wanted - this.shift);
  }
}
