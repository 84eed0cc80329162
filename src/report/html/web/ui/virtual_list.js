import { clamp, html } from "./dom.js";

/** Browsers cannot lay out anything much taller. A longer list scrolls faster than its scroll bar. */
const tallestPixels = 8_000_000;
const spareRows = 12;
let lists = 0;

/** Rows of one height, of which only those in sight exist. One may be selected. */
export class VirtualList {
  /**
   * @param {object} options
   * @param {number} options.rowHeight
   * @param {(index: number) => HTMLElement} options.render
   * @param {(index: number, event: MouseEvent) => void} options.onClick
   */
  constructor({ rowHeight, render, onClick }) {
    this.rowHeight = rowHeight;
    this.render = render;
    this.onClick = onClick;
    this.id = `list-${lists++}`;
    this.length = 0;
    this.selected = -1;
    /** The first row that exists. */
    this.first = 0;
    /** @type {(() => void)[]} Scrolling has to wait until the list is on screen. */
    this.waiting = [];
    this.rows = html("div", { class: "rows", role: "presentation" });
    this.extent = html("div", { class: "extent", role: "presentation" }, this.rows);
    this.element = html("div", { class: "scroller", tabindex: 0, onscroll: () => this.fill() }, this.extent);
    this.element.style.setProperty("--row-height", `${rowHeight}px`);
    new ResizeObserver(() => {
      for (const action of this.waiting.splice(0)) this.whenLaidOut(action);
      this.fill();
    }).observe(this.element);
  }

  /** @param {() => void} action */
  whenLaidOut(action) {
    if (this.element.clientHeight === 0) this.waiting.push(action);
    else action();
  }

  /** @returns {[index: number, row: Element][]} */
  existingRows() {
    return [...this.rows.children].map((row, at) => [this.first + at, row]);
  }

  /** @param {number} length */
  reset(length) {
    this.length = length;
    this.extent.style.height = `${Math.min(length * this.rowHeight, tallestPixels)}px`;
    this.rows.replaceChildren();
    this.fill();
  }

  /** How many pixels the rows move for each that is scrolled. */
  get gearing() {
    const height = this.length * this.rowHeight;
    const sight = this.element.clientHeight;
    return height <= tallestPixels ? 1 : (height - sight) / (tallestPixels - sight);
  }

  /** The distance from the top of the first row to the top of what is in sight. */
  get top() {
    return this.element.scrollTop * this.gearing;
  }

  set top(pixels) {
    this.element.scrollTop = pixels / this.gearing;
    this.fill();
  }

  fill() {
    const { rows, rowHeight, top } = this;
    const offset = this.element.scrollTop - top;
    const first = clamp(Math.floor(top / rowHeight) - spareRows, 0, this.length);
    const end = clamp(Math.ceil((top + this.element.clientHeight) / rowHeight) + spareRows, first, this.length);
    for (; rows.firstChild && this.first < first; this.first++) rows.firstChild.remove();
    while (rows.lastChild && this.first + rows.childElementCount > end) rows.lastChild.remove();
    if (!rows.firstChild) this.first = first;
    while (this.first > first) rows.prepend(this.makeRow(--this.first));
    for (let index = first + rows.childElementCount; index < end; index++) rows.append(this.makeRow(index));
    rows.style.top = `${first * rowHeight + offset}px`;
  }

  /** @param {number} index */
  makeRow(index) {
    const row = this.render(index);
    row.id = `${this.id}-${index}`;
    row.classList.add("row");
    row.setAttribute("aria-selected", String(index === this.selected));
    row.addEventListener("click", (event) => this.onClick(index, event));
    return row;
  }

  /** @param {number} index -1 for none. */
  select(index) {
    this.rows.children[this.selected - this.first]?.setAttribute("aria-selected", "false");
    this.selected = index;
    this.rows.children[index - this.first]?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", index < 0 ? "" : `${this.id}-${index}`);
  }

  /**
   * Scrolls just enough for a row next to those in sight, and brings a farther one to the middle.
   * @param {number} index
   */
  reveal(index, middle = false) {
    const sight = this.element.clientHeight;
    if (sight === 0) {
      this.whenLaidOut(() => this.reveal(index, middle));
      return;
    }
    const top = index * this.rowHeight;
    const nearest = clamp(this.top, top + this.rowHeight - sight, top);
    const near = Math.abs(nearest - this.top) <= 2 * this.rowHeight;
    this.top = near && !middle ? nearest : this.rowHeight * Math.round(index - (0.4 * sight) / this.rowHeight);
  }

  /**
   * The usual keys of a list.
   * @param {(index: number) => void} moveTo
   */
  movementKeys(moveTo) {
    const page = () => Math.max(Math.floor(this.element.clientHeight / this.rowHeight) - 1, 1);
    const by = (/** @type {number} */ rows) => {
      if (this.length > 0) moveTo(clamp(this.selected + rows, 0, this.length - 1));
    };
    return {
      ArrowUp: () => by(-1),
      ArrowDown: () => by(1),
      PageUp: () => by(-page()),
      PageDown: () => by(page()),
      Home: () => by(-this.length),
      End: () => by(this.length),
    };
  }
}
