import { AddressBook, goToView, setting } from "../ui/address.js";
import { figure, menu } from "../ui/controls.js";
import { countText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { factsView } from "../ui/facts.js";
import { loadData, mainPart } from "../ui/parts.js";
import { shell, start, tabs } from "../ui/shell.js";
import { largestCost } from "./data.js";
import { rowsView } from "./tables.js";

/**
 * @param {import("./data.js").Series} series
 * @param {string} event
 */
function summary({ headline, sizes, total, lines, functions }, event) {
  const isSteep = [...lines, ...functions].some((row) => row.outgrows === 2);
  const [least, most] = [sizes[0], sizes[sizes.length - 1]].map(countText);
  const range = html("p", {}, `${sizes.length} sizes, from ${least} to ${most}`);
  return html(
    "div",
    "summary",
    html("div", "verdict", html("h2", isSteep ? "more" : "same", headline), range),
    html(
      "div",
      "conditions",
      figure("growth of the total", total.growth),
      figure(`${event} at ${most}`, countText(largestCost(total))),
    ),
  );
}

start(async () => {
  /** @type {import("./data.js").GrowthData} */
  const { title, event, warnings, facts, series: all } = await loadData(mainPart());
  const book = new AddressBook(all, (each) => each.name);
  const chosen = book.named("benchmark") ?? all[0];
  const names = all.map((each) => `${each.name} · ${each.growth}`);
  const choose = (/** @type {number} */ index) => goToView({ benchmark: book.key(all[index]), view: setting("view") });
  const chooser = all.length > 1 && menu("Benchmark", names, all.indexOf(chosen), choose);
  /** @type {import("./data.js").Series} */
  const series = await loadData(chosen.part);

  /** @type {(noun: "line" | "function", label: string, count: number) => import("../ui/shell.js").Tab | false} */
  const tab = (noun, label, count) =>
    count > 0 && { id: noun, title: label, count, create: () => rowsView(series, noun, event) };
  const conditions = { id: "conditions", title: "Conditions", create: () => factsView([facts]) };
  const steepest = (/** @type {import("./data.js").Row[]} */ rows) =>
    rows.reduce((most, row) => Math.max(most, row.outgrows === 2 ? row.rank : 0), 0);
  const views = tabs(
    [tab("line", "Lines", series.lines.length), tab("function", "Functions", series.functions.length), conditions],
    steepest(series.functions) > steepest(series.lines) ? "function" : "line",
  );
  const page = { kind: "growth", title, warnings, keys: [["1 2 3", "Go to a tab"]], chooser };
  return shell(page, summary(series, event), views);
});
