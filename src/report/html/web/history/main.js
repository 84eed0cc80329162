import { AddressBook, go } from "../ui/address.js";
import { figure, menu } from "../ui/controls.js";
import { countText, deltaOf, direction, percentChangeText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { eventLabel } from "../ui/events.js";
import { loadData, mainPart } from "../ui/parts.js";
import { shell, start } from "../ui/shell.js";
import { split } from "../ui/split.js";
import { notice, slot } from "../ui/view.js";
import { chart } from "./chart.js";
import { History } from "./data.js";
import { historyTables } from "./tables.js";

const keys = [
  ["← →", "In the chart: move between points"],
  ["n p", "Next and previous step"],
  ["+ - 0", "Zoom in, out, and show all"],
  ["b", "Make the selected point 100%"],
];

/**
 * The last point against the one that is 100%.
 * @param {History} history
 */
function summary({ points, steps, events, cost, size }) {
  const what = eventLabel(cost.name);
  const change = cost.changeAt(cost.last, cost.base());
  const delta = change ? deltaOf(change) : 0n;
  const amount = change && percentChangeText(delta, change.before).slice(1);
  const headline = change
    ? html(
        "div",
        "verdict",
        html("h2", direction(delta), amount ? `${amount} ${delta > 0n ? "more" : "fewer"} ${what}` : `As many ${what}`),
        html(
          "p",
          {},
          `at ${points[cost.last].label} ${amount ? "than" : "as"} at ${points[cost.base()].label}: `,
          `${countText(change.before)} → ${countText(change.after)}`,
        ),
      )
    : html("div", "verdict", html("h2", "same", `No ${what} were counted`));

  const growth = size.changeAt(size.last, size.base());
  const gaps = points.filter((point) => point.status !== "ok").length;
  const chooser = menu("Event", events, events.indexOf(cost.name), (index) => go({ event: events[index] }));
  const figures = [
    growth &&
      figure(
        "size",
        html("span", direction(deltaOf(growth)), percentChangeText(deltaOf(growth), growth.before) || "no change"),
      ),
    figure("points", countText(points.length)),
    figure("steps", countText(steps.length)),
    gaps > 0 && figure("gaps", countText(gaps)),
    events.length > 1 && figure("event", chooser),
  ];
  return { element: html("div", "summary", headline, html("div", "conditions", ...figures)) };
}

start(async () => {
  /** @type {import("./data.js").HistoryData} */
  const { title, warnings, benchmarks } = await loadData(mainPart());
  const book = new AddressBook(benchmarks, (each) => each.name);
  const benchmark = book.named("benchmark") ?? benchmarks[0];
  const names = benchmarks.map((each) => each.name);
  const choose = (/** @type {number} */ index) => go({ benchmark: book.key(benchmarks[index]) });
  const chooser = names.length > 1 && menu("Benchmark", names, benchmarks.indexOf(benchmark), choose);
  const page = { kind: "history", title: chooser ? title : [title, ...names].join(" · "), warnings, keys, chooser };
  const history = benchmark && new History(await loadData(benchmark.part));
  if (!history?.points.length) return shell(page, notice("This history has no points."));

  const totals = slot(
    () => history.cost.base(),
    () => summary(history),
  );
  totals.element.classList.add("fitted");
  const content = split("above", "56%", chart(history), historyTables(history), "34%");
  content.element.setAttribute("role", "main");
  return shell(page, totals, content);
});
