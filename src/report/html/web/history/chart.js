// The chart's response to pointer and keys. Markers are elements over the drawing, so moving them repaints none of it.

import { adjust, go, setting } from "../ui/address.js";
import { button, stepButtons, switcher } from "../ui/controls.js";
import { countText, deltaOf, direction, percentChangeText, plural } from "../ui/counts.js";
import { clamp, html, onKeys } from "../ui/dom.js";
import { hideTooltip, showTooltip, tooltipContent } from "../ui/tooltip.js";
import { group } from "../ui/view.js";
import { haveDates, placesOf } from "./axes.js";
import { statusText } from "./data.js";
import { Plot } from "./plot.js";

/** @typedef {import("./data.js").History} History */

const shortestDragPixels = 6;

/**
 * @param {History} history
 * @returns {import("../ui/view.js").View}
 */
export function chart(history) {
  const { points, book } = history;
  const dated = haveDates(points);
  const drawing = html("div", "drawing");
  const selection = marker("selection");
  const hover = marker("hover");
  const band = html("div", { class: "band", hidden: "" });
  const label = "Cost and size over time. The left and right arrows move between points.";
  const attributes = { id: "chart", class: "chart", tabindex: 0, role: "application", "aria-label": label };
  const element = html("div", attributes, drawing, band, selection.element, hover.element);
  const status = html("span", { class: "status zoom-status", role: "status" });

  let order = [...points.keys()];
  let shown = order;
  /** @type {Plot | undefined} */
  let plot;
  let drawn = "";
  /** @type {number | undefined} */
  let dragStart;

  function update() {
    const { clientWidth: width, clientHeight: height } = element;
    const scene = JSON.stringify([width, height, ...["axis", "from", "to", "base"].map(setting)]);
    if (width > 0 && scene !== drawn) {
      drawn = scene;
      const byDate = dated && setting("axis") === "date";
      const places = placesOf(points, byDate);
      order = [...points.keys()].sort((left, right) => places[left] - places[right]);
      const ends = [
        order.indexOf(book.named("from") ?? order[0]),
        order.indexOf(book.named("to") ?? order[order.length - 1]),
      ];
      shown = order.slice(Math.min(...ends), Math.max(...ends) + 1);
      plot = new Plot(history, { shown, places, byDate }, width, height);
      drawing.replaceChildren(plot.draw());
      reset.disabled = shown.length === points.length;
      status.textContent = reset.disabled
        ? "Drag to zoom"
        : `${countText(shown.length)} of ${plural(points.length, "point")}`;
      hover.move(plot, -1);
    }
    selection.move(plot, history.selected());
  }

  /**
   * The settings that show a run of points, moved as far as it takes to fit.
   * @param {number} first A position in `order`.
   * @param {number} count
   */
  function range(first, count) {
    if (count >= order.length) return { from: "", to: "" };
    const start = clamp(first, 0, order.length - count);
    return { from: book.key(order[start]), to: book.key(order[start + count - 1]) };
  }

  /** @param {number} count */
  const around = (count, point = history.selected()) => range(order.indexOf(point) - Math.floor(count / 2), count);

  /** @param {number | undefined} point */
  function select(point) {
    if (point === undefined) return;
    adjust({ point: book.key(point), ...(shown.includes(point) ? {} : around(shown.length, point)) });
    const corner = element.getBoundingClientRect();
    if (plot) showTooltip(corner.x + plot.xOf(point), corner.y + plot.top, describe(history, point));
  }

  /** @param {1 | -1} step */
  function selectStep(step) {
    const ends = history.steps.map(({ to }) => to).filter((point) => (point - history.selected()) * step > 0);
    select(ends[step > 0 ? 0 : ends.length - 1]);
    hideTooltip();
  }

  const neighbour = (/** @type {number} */ step) => () => select(order[order.indexOf(history.selected()) + step]);
  element.onkeydown = onKeys({
    ArrowLeft: neighbour(-1),
    ArrowRight: neighbour(1),
    Home: () => select(order[0]),
    End: () => select(order[order.length - 1]),
    Escape: () => go(range(0, Infinity)),
  });

  const xOf = (/** @type {MouseEvent} */ event) => event.x - element.getBoundingClientRect().x;
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    dragStart = xOf(event);
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!plot) return;
    const x = xOf(event);
    const point = plot.pointAt(x);
    band.hidden = dragStart === undefined || Math.abs(x - dragStart) < shortestDragPixels;
    if (dragStart !== undefined)
      band.style.cssText = `left: ${Math.min(x, dragStart)}px; width: ${Math.abs(x - dragStart)}px`;
    hover.move(plot, point);
    showTooltip(event.x, event.y, describe(history, point));
  };
  element.onpointerup = (event) => {
    if (!plot || dragStart === undefined) return;
    const [from, to] = [dragStart, xOf(event)].sort((left, right) => left - right);
    const [first, last] = [plot.pointAt(from), plot.pointAt(to)].map((point) => order.indexOf(point));
    dragStart = undefined;
    band.hidden = true;
    if (to - from < shortestDragPixels) go({ point: book.key(plot.pointAt(xOf(event))) });
    else go(range(first, Math.max(last - first + 1, 2)));
  };
  element.onpointerleave = element.onblur = () => {
    hover.move(plot, -1);
    hideTooltip();
  };
  new ResizeObserver(update).observe(element);

  const reset = button("Show all", "0", () => go(range(0, Infinity)));
  const tools = group(
    "tool-bar",
    dated &&
      switcher({
        name: "axis",
        label: "Horizontal axis",
        choices: [
          ["order", "In order"],
          ["date", "By date"],
        ],
      }),
    legend(history),
    html("span", "spacer"),
    status,
    button("Zoom in", "+", () => go(around(Math.max(Math.ceil(shown.length / 3), 2)))),
    button("Out", "-", () => go(around(shown.length * 3))),
    reset,
    html("span", "status", "Steps"),
    stepButtons("step", "pn", selectStep),
  );
  return group("column", tools, { element, update });
}

/** @param {History} history */
function legend({ points, steps }) {
  const gaps = points.some((point) => point.status !== "ok");
  const rebuilt = steps.some((step) => step.changes.length > 0);
  return html(
    "span",
    "legend",
    gaps && html("span", {}, html("i", "swatch-gap"), "not measured"),
    rebuilt && html("span", {}, html("i", "swatch-rebuilt"), "build or output changed"),
  );
}

/**
 * A vertical rule through a point, with a ring on each line.
 * @param {string} className
 */
function marker(className) {
  const element = html("div", { class: `marker ${className}`, hidden: "" });
  return {
    element,
    /** @type {(plot: Plot | undefined, point: number) => void} */
    move(plot, point) {
      element.hidden = !plot?.shown.includes(point);
      if (!plot || element.hidden) return;
      element.style.cssText = `translate: ${plot.xOf(point)}px ${plot.top}px; height: ${plot.bottom - plot.top}px`;
      const heights = plot.panels.map((panel) => panel.yOf(point) - plot.top).filter(Number.isFinite);
      element.replaceChildren(...heights.map((top) => html("i", { style: `top: ${top}px` })));
    },
  };
}

/**
 * @param {History} history
 * @param {number} index
 */
function describe({ points, cost, size }, index) {
  const point = points[index];
  const rows = [cost, size].flatMap((series) => {
    const count = series.counts[index];
    if (count === null) return [];
    const change = series.changeAt(index);
    const step = change && html("span", direction(deltaOf(change)), percentChangeText(deltaOf(change), change.before));
    return [[series.name, countText(count), series.percentText(index), step]];
  });
  const commit = point.revision.startsWith(point.label) ? "" : point.revision.slice(0, 12);
  const title = [point.label, commit, point.date].filter(Boolean).join(" · ");
  return tooltipContent(title, point.subject, point.status === "ok" ? rows : [[statusText(point)]]);
}
