// What is said of a frame: its cost on this one stack, then its function's as the table has it.

import { html } from "./dom.js";
import { root } from "./flame_layout.js";
import { nameLabel, nameRoom, shortName } from "./names.js";
import { tooltipContent } from "./tooltip.js";

/** @typedef {import("./counts.js").Count} Count */

/**
 * @typedef {object} FrameFacts Costs have a count for each column of the graph's data.
 * @property {string} event
 * @property {(costs: Count[]) => import("./dom.js").Child[]} cells Shows a cost.
 * @property {(costs: Count[]) => number} importance Orders the inlined functions.
 * @property {(index: number) => Count[]} selfOf A function's cost in the table.
 * @property {(index: number) => string} homeOf A function's file or object.
 */

const mostInlined = 4;

/**
 * @param {import("./flame_graph.js").FlameOptions} options
 * @param {number} frame
 * @param {number} [match] The function that a search found in the frame.
 */
export function frameTooltip({ layout, names, inlining, facts }, frame, match) {
  const { data } = layout;
  const inclusive = data.totals.map((_, column) => layout.inclusive(frame, column));
  const first = [`${facts.event}, inclusive`, ...facts.cells(inclusive)];
  if (frame === root) return tooltipContent("Whole run", "", [first]);

  const index = data.function[frame];
  const copies = inlining.get(index) ?? [];
  const importance = (/** @type {import("./inlining.js").Copy} */ copy) =>
    copy.function === match ? Number.MAX_VALUE : facts.importance(copy.self);
  const listed = copies.filter(importance).sort((left, right) => importance(right) - importance(left));
  const unlisted = listed.splice(mostInlined).length;
  const here = data.self.map((column) => column[frame]);
  const inlinedLabel = (/** @type {number} */ copy) =>
    html("span", "inlined", "Inlined", nameLabel(names[copy], nameRoom(Math.min(0.4 * innerWidth, 300))));
  return tooltipContent(shortName(names[index]), facts.homeOf(index), [
    first,
    [copies.length > 0 ? "Itself and inlined code" : "Itself", ...facts.cells(here)],
    [html("b", {}, "On all stacks")],
    ["Self", ...facts.cells(facts.selfOf(index))],
    ...listed.map((copy) => [inlinedLabel(copy.function), ...facts.cells(copy.self)]),
    ...(unlisted > 0 ? [[`and ${unlisted} more inlined`]] : []),
  ]);
}
