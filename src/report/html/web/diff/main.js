import { AddressBook, goToView, setting } from "../ui/address.js";
import { figure, menu } from "../ui/controls.js";
import { countText, deltaOf, deltaText, direction, magnitude, percentChangeText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { eventLabel, isAlwaysCounted } from "../ui/events.js";
import { factsView } from "../ui/facts.js";
import { flameKeys } from "../ui/flame_graph.js";
import { loadData, mainPart } from "../ui/parts.js";
import { shell, start, tabs } from "../ui/shell.js";
import { notice } from "../ui/view.js";
import { totalOf } from "./data.js";
import { diffFlame } from "./flame.js";
import { openingSpot } from "./places.js";
import { changedFunctions, filesView, functionsView, linesView, regionsView, sizeView } from "./tables.js";

/** @typedef {import("./data.js").Change} Change */

const keys = [
  ["1 2 3", "Go to a tab"],
  ["m", "List only your own code"],
  ["n p", "Next and previous change"],
  ["e E", "Next and previous edit"],
  ["u", "Unfold all"],
  ...flameKeys,
];

/** @param {Change} change */
const sidesText = (change) => `${countText(change.before)} → ${countText(change.after)}`;

/** @param {Change} change */
const percentText = (change) => percentChangeText(deltaOf(change), change.before);

/** @param {import("./data.js").ProfileDiff} diff */
function verdict(diff) {
  const total = totalOf(diff);
  const delta = deltaOf(total);
  const what = eventLabel(diff.event);
  const amount = `${countText(magnitude(delta))} ${delta > 0n ? "more" : "fewer"}`;
  const headline = html(
    "div",
    "verdict",
    html(
      "h2",
      direction(delta),
      delta === 0n ? `No change in ${what}` : `${amount} ${magnitude(delta) === 1n ? what.replace(/s$/, "") : what}`,
      percentText(total) && html("span", "pill", `${delta > 0n ? "▲" : "▼"} ${percentText(total)}`),
    ),
    html("p", {}, sidesText(total), !diff.comparable && html("span", "tag", "not comparable")),
  );
  /** @type {(label: string, change: Change) => HTMLElement} */
  const other = (label, change) => {
    const text = deltaOf(change) === 0n ? "no change" : deltaText(deltaOf(change));
    const element = figure(
      label,
      html("span", direction(deltaOf(change)), text),
      html("small", {}, percentText(change)),
    );
    element.title = sidesText(change);
    return element;
  };
  const worthShowing = diff.events.filter(
    (each) => each !== total && (deltaOf(each) !== 0n || isAlwaysCounted(each.name)),
  );
  const others = worthShowing.map((each) => other(eventLabel(each.name), each));
  const size = diff.codeSize && other("code bytes", diff.codeSize);
  return html("div", "summary", headline, html("div", "conditions", size, ...others));
}

start(async () => {
  /** @type {import("./data.js").DiffData} */
  const { oldLabel, newLabel, warnings, benchmarks } = await loadData(mainPart());
  const page = { kind: "diff", title: `${oldLabel} → ${newLabel}`, warnings, keys };
  if (benchmarks.length === 0) return shell(page, notice("No benchmark could be measured."));

  const book = new AddressBook(benchmarks, (each) => each.name);
  const benchmark = book.named("benchmark") ?? benchmarks[0];
  const names = benchmarks.map((each) => `${each.name}: ${percentText(each) || deltaText(deltaOf(each))}`);
  const choose = (/** @type {number} */ index) =>
    goToView({ benchmark: book.key(benchmarks[index]), view: setting("view") });
  const chooser = benchmark.name !== "" && menu("Benchmark", names, benchmarks.indexOf(benchmark), choose);

  /** @type {import("./data.js").ProfileDiff} */
  const diff = await loadData(benchmark.part);
  const { lines, files, regions, oldFacts, newFacts } = diff;
  const changed = changedFunctions(diff).length;
  const opening = () => ({ ...openingSpot(diff) });
  const views = tabs([
    { id: "function", title: "Functions", count: changed, create: () => functionsView(diff), opening },
    { id: "line", title: "Lines", count: lines.length, create: () => linesView(diff), opening },
    { id: "file", title: "Files", count: files.length, create: () => filesView(diff), opening },
    regions.length > 0 && {
      id: "region",
      title: "Regions",
      count: regions.length,
      create: () => regionsView(diff),
    },
    { id: "size", title: "Size", create: () => sizeView(diff) },
    { id: "flame", title: "Flame graph", create: () => diffFlame(diff, benchmarks.indexOf(benchmark)) },
    { id: "conditions", title: "Conditions", create: () => factsView([oldFacts, newFacts], [oldLabel, newLabel]) },
  ]);
  return shell({ ...page, chooser }, verdict(diff), views);
});
