import { goToView } from "../ui/address.js";
import { chosen, switcher } from "../ui/controls.js";
import { countText, deltaOf, deltaText, direction, ratio } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { flameGraph } from "../ui/flame_graph.js";
import { FlameLayout, root } from "../ui/flame_layout.js";
import { loadInlining } from "../ui/inlining.js";
import { loadData } from "../ui/parts.js";
import { notice, slot } from "../ui/view.js";
import { functionBook } from "./tables.js";

/** What the width of a frame can show, in the order of the data's columns. */
const widths = ["old", "new", "change"];

/**
 * Both runs' stacks in one graph. Colour, and a sign before the name, tell how each frame's inclusive cost changed.
 * @param {import("./data.js").ProfileDiff} diff
 * @param {number} benchmark The diff's position among those of the page.
 */
export async function diffFlame(diff, benchmark) {
  if (diff.flame === null) return notice("A flame graph needs both runs made with whittle run --calls.");
  /** @type {import("../ui/flame_layout.js").FlameData} */
  const data = await loadData(diff.flame);
  const { functions, event } = diff;
  const [before, after] = data.inclusive;
  /** @param {number} frame */
  const inclusive = (frame) =>
    frame === root ? { before: data.totals[0], after: data.totals[1] } : { before: before[frame], after: after[frame] };
  const largest = before.reduce(
    (/** @type {number} */ most, count, frame) => Math.max(most, Math.abs(Number(after[frame]) - Number(count))),
    1,
  );

  /** @type {(frame: number, dark: boolean) => string} */
  function colour(frame, dark) {
    const delta = deltaOf(inclusive(frame));
    if (delta === 0n) return dark ? "#2c323d" : "#e6e9ee";
    const strength = Math.min(Math.abs(ratio(delta, largest)), 1) ** 0.4;
    const lightness = dark ? 22 + 18 * strength : 92 - 26 * strength;
    return `hsl(${delta > 0n ? 24 : 212}, ${dark ? 25 + 50 * strength : 60 + 35 * strength}%, ${lightness}%)`;
  }

  /** @type {import("../ui/flame_tooltip.js").FrameFacts} */
  const facts = {
    event,
    cells([old, current]) {
      const delta = deltaOf({ before: old, after: current });
      return [html("span", direction(delta), deltaText(delta)), `${countText(old)} → ${countText(current)}`];
    },
    importance: ([old, current]) => Math.abs(Number(deltaOf({ before: old, after: current }))),
    selfOf: (index) => [String(functions[index].before), String(functions[index].after)],
    homeOf: (index) => functions[index].file || functions[index].object,
  };
  const inlining = await loadInlining(`inlining-${benchmark}`);

  const width = () => chosen("width", ["new", ...widths]);
  return slot(width, () =>
    flameGraph({
      layout: new FlameLayout(data, widths.indexOf(width())),
      names: functions.map((row) => row.name),
      colour,
      inlining,
      facts,
      badge: (frame) => ({ more: "▲ ", less: "▼ ", same: "" })[direction(deltaOf(inclusive(frame)))],
      openFunction: (index) => goToView({ view: "function", function: functionBook(diff).key(functions[index]) }),
      tools: [
        html("span", "legend", html("span", "more", "▲ costs more"), html("span", "less", "▼ costs less")),
        switcher({
          name: "width",
          label: "What the width shows",
          current: width,
          choices: [
            ["old", "Old cost"],
            ["new", "New cost"],
            ["change", "Only the change"],
          ],
        }),
      ],
    }),
  );
}
