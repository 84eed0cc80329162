import { go } from "../ui/address.js";
import { countColumn, expendable, nameColumn, shareColumn, textColumn } from "../ui/columns.js";
import { loadData } from "../ui/parts.js";
import { split } from "../ui/split.js";
import { table, tableRowHeight } from "../ui/table.js";
import { notice } from "../ui/view.js";

/**
 * Who calls a function, above what it calls.
 * @param {import("./data.js").Profile} profile
 * @param {import("./data.js").FunctionRow} row
 */
export async function callersAndCallees(profile, row) {
  if (profile.data.calls === null)
    return notice("This profile has no call graph; record one with whittle run --calls.");
  /** @type {import("./data.js").Edges} */
  const edges = await loadData(profile.data.calls);
  const index = profile.data.functions.indexOf(row);

  /**
   * @param {"caller" | "callee"} other
   * @param {string} title
   * @param {string} empty
   */
  function edgeTable(other, title, empty) {
    const rows = edges[other === "caller" ? "callee" : "caller"].flatMap((end, edge) => (end === index ? edge : []));
    const cost = (/** @type {number} */ edge) => edges.inclusive[profile.event][edge];
    const target = (/** @type {number} */ edge) => profile.data.functions[edges[other][edge]];
    return table({
      noun: other,
      rows,
      sortSetting: `${other}-sort`,
      empty,
      columns: [
        countColumn("Inclusive", rows, cost),
        expendable(1, shareColumn("Share", rows, cost, profile.inclusive(row))),
        countColumn("Calls", rows, (edge) => edges.calls[edge]),
        nameColumn(title, (edge) => target(edge).name, { className: "link" }),
        expendable(2, textColumn("In", (edge) => profile.shortHome(target(edge)), { className: "faint" })),
      ],
      open: (edge) => go({ ...profile.placeOf(target(edge)), q: "", only: "" }),
    });
  }
  const callers = edges.callee.filter((callee) => callee === index).length;
  const inlined = row.atLeast ? " Where it was inlined, its calls are listed under the function that holds it." : "";
  return split(
    "above",
    `min(${32 + tableRowHeight * Math.max(callers, 2)}px, 45%)`,
    edgeTable("caller", "Called by", `Nothing calls it.${inlined}`),
    edgeTable("callee", "Calls to", `It calls nothing.${inlined}`),
  );
}
