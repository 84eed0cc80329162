// The selected row: what it is, and its curve among the others.

import { countText, shareText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { eventLabel } from "../ui/events.js";
import { nameLabel } from "../ui/names.js";
import { hideTooltip, showTooltip, tooltipContent } from "../ui/tooltip.js";
import { group } from "../ui/view.js";
import { tone } from "./data.js";
import { Plot } from "./plot.js";

/** @typedef {import("./data.js").Row} Row */

/** @type {(className: string, text: string) => HTMLElement} */
const legendEntry = (className, text) => html("span", {}, html("i", className), text);

/**
 * @param {import("./data.js").Series} series
 * @param {{selected: Row, others: Row[], noun: string}} rows
 * @param {string} event
 * @returns {import("../ui/view.js").View}
 */
export function curves(series, rows, event) {
  const { selected, others, noun } = rows;
  const { sizes, total } = series;
  const drawing = html("div", "drawing");
  const figures = sizes.map((size, at) => `${countText(selected.costs[at])} at ${countText(size)}`).join("; ");
  const chart = html("div", { class: "chart", role: "img", "aria-label": `${eventLabel(event)}: ${figures}` }, drawing);

  /** @type {Plot | undefined} */
  let plot;
  function draw() {
    plot = new Plot(series, rows, chart.clientWidth, chart.clientHeight);
    drawing.replaceChildren(plot.draw());
  }
  new ResizeObserver(draw).observe(chart);
  chart.onpointerleave = hideTooltip;
  chart.onpointermove = chart.onpointerdown = ({ clientX, clientY }) => {
    if (!plot) return;
    const at = plot.sizeAt(clientX - chart.getBoundingClientRect().x);
    const content = tooltipContent(`n = ${countText(sizes[at])}`, "", [
      [`This ${noun}`, countText(selected.costs[at]), shareText(selected.costs[at], total.costs[at])],
      ["Total", countText(total.costs[at]), ""],
    ]);
    showTooltip(clientX, clientY, content);
  };

  const heading = html(
    "div",
    "detail-heading",
    html("h2", {}, nameLabel(selected.name)),
    html("p", { title: selected.place }, selected.place),
    html("span", `pill ${tone(selected)}`, selected.growth),
    selected.source && html("p", { class: "source", title: selected.source }, selected.source),
  );
  const legend = html(
    "div",
    "legend",
    legendEntry("selected", `this ${noun}`),
    legendEntry("total", `all ${eventLabel(event)}${series.isOfCases ? " of an iteration" : ""}`),
    others.length > 0 && legendEntry("other", `other ${noun}s`),
    selected.forecast && legendEntry("total foreseen", "forecast of all that grows more slowly"),
  );
  return group("column", heading, chart, legend);
}
