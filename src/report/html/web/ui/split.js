import { clamp, html, onKeys } from "./dom.js";
import { narrowWindow } from "./narrow.js";
import { group } from "./view.js";

/** @typedef {import("./view.js").View} View */

/**
 * Two views with a divider that can be dragged, or moved with the arrow keys.
 * @param {"beside" | "above"} placing Where the first view goes.
 * @param {string} size The size of the first view, in CSS.
 * @param {View} first
 * @param {View} second
 * @param {string} [narrowSize] Its height in a narrow window, where the views are always stacked.
 */
export function split(placing, size, first, second, narrowSize = placing === "above" ? size : "30%") {
  const divider = html("div", { class: "divider", role: "separator", tabindex: 0, "aria-label": "Resize the panes" });
  const view = group(`split ${placing}`, group("pane", first), divider, group("pane", second));
  const { element } = view;
  element.style.setProperty("--first", size);
  element.style.setProperty("--first-narrow", narrowSize);

  // A narrow window stacks the panes whatever was asked for.
  const stacked = () => getComputedStyle(element).flexDirection === "column";
  /** @param {{x: number, y: number}} to */
  const moveDivider = (to, offset = 0) => {
    const box = element.getBoundingClientRect();
    const share = stacked() ? (to.y + offset - box.y) / box.height : (to.x + offset - box.x) / box.width;
    const percent = clamp(100 * share, 8, 92);
    element.style.setProperty(narrowWindow.matches ? "--first-narrow" : "--first", `${percent}%`);
    divider.setAttribute("aria-valuenow", percent.toFixed(0));
  };
  const nudge = (/** @type {number} */ pixels) => () => moveDivider(divider.getBoundingClientRect(), pixels);
  divider.onkeydown = onKeys({
    ArrowLeft: nudge(-40),
    ArrowUp: nudge(-40),
    ArrowRight: nudge(40),
    ArrowDown: nudge(40),
  });
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = (event) => divider.hasPointerCapture(event.pointerId) && moveDivider(event);
  return view;
}
