import { goToView } from "../ui/address.js";
import { countText, shareText } from "../ui/counts.js";
import { flameGraph } from "../ui/flame_graph.js";
import { FlameLayout, root } from "../ui/flame_layout.js";
import { loadInlining } from "../ui/inlining.js";
import { loadData } from "../ui/parts.js";
import { notice } from "../ui/view.js";

/**
 * Hashes a name to a number from 0 to 1, so that a function has one colour wherever it stands.
 * @param {string} name
 */
function scatter(name) {
  let hash = 0;
  for (let at = 0; at < Math.min(name.length, 200); at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 0) / 2 ** 32;
}

/**
 * Frames of the costliest object are warm, and those of the others cool.
 * @param {import("./data.js").Profile} profile
 */
export async function profileFlame(profile) {
  const { flame, functions, groups } = profile.data;
  if (flame === null) return notice("A flame graph needs a call graph; record one with whittle run --calls.");
  if (profile.total <= 0n) return notice(`The run has no ${profile.eventName} to draw.`);
  const layout = new FlameLayout(await loadData(flame), profile.event);
  const functionAt = (/** @type {number} */ frame) => functions[layout.data.function[frame]];
  const mainObject = groups[0].rows[0]?.name;
  const scattered = functions.map((row) => scatter(row.name));

  return flameGraph({
    layout,
    names: functions.map((row) => row.name),
    colour(frame, dark) {
      if (frame === root) return dark ? "#39404d" : "#dfe3ea";
      const spread = scattered[layout.data.function[frame]];
      const warm = !functionAt(frame).object || functionAt(frame).object === mainObject;
      const hue = warm ? 14 + 32 * spread : 196 + 30 * spread;
      return dark ? `hsl(${hue}, 56%, ${35 - 5 * spread}%)` : `hsl(${hue}, ${warm ? 94 : 70}%, ${77 - 5 * spread}%)`;
    },
    inlining: await loadInlining("inlining"),
    facts: {
      event: profile.eventName,
      cells: (costs) => [countText(costs[profile.event]), shareText(costs[profile.event], profile.total)],
      importance: (costs) => Number(costs[profile.event]),
      selfOf: (index) => functions[index].self,
      homeOf: (index) => profile.home(functions[index]),
    },
    openFunction: (index) => goToView(profile.placeOf(functions[index])),
  });
}
