import { figure, switcher } from "../ui/controls.js";
import { countText, shareText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { eventLabel } from "../ui/events.js";
import { factsView } from "../ui/facts.js";
import { flameKeys } from "../ui/flame_graph.js";
import { loadData, loadTable, mainPart } from "../ui/parts.js";
import { shell, start, tabs } from "../ui/shell.js";
import { group } from "../ui/view.js";
import { Profile } from "./data.js";
import { profileFlame } from "./flame.js";
import { functionsOpening } from "./opening.js";
import { allocationsView, branchesView, copiesView } from "./places.js";
import { fileRows, filesOpening, filesView, functionsView, groupNames, groupView } from "./tables.js";

/**
 * The totals, which are the switch for the event too, and the chief conditions.
 * @param {Profile} profile
 */
function summary({ data, details, eventName }) {
  const events = switcher({
    name: "event",
    label: "Event",
    className: "tiles",
    current: () => eventName,
    choices: data.events.map((event, index) => {
      const meaning = eventLabel(event) !== event && html("span", "meaning", ` · ${eventLabel(event)}`);
      const label = html("span", {}, event, meaning);
      return [event, figure(label, countText(data.totals[index]))];
    }),
  });
  const chief = data.facts.filter(([name, text]) => text && ["Engine", "CPU model", "Options"].includes(name));
  const conditions = html("div", "conditions", ...chief.map(([name, text]) => figure(name, text)));
  const showsPeak = details.peak !== undefined && !data.events.includes("Peak");
  const peak = showsPeak && html("div", "peak", figure("Peak · bytes at once", countText(details.peak ?? 0)));
  return group("summary", events, peak, data.events.length <= 4 && conditions);
}

/**
 * @param {Profile} profile
 * @returns {import("../ui/facts.js").Facts}
 */
const missRates = ({ data }) =>
  data.missRates.map(({ name, references, misses }) => [
    `Simulated ${name}`,
    `${countText(misses)} misses in ${countText(references)}  ${shareText(misses, references)}`,
  ]);

start(async () => {
  const profile = new Profile(await loadData(mainPart()), await loadTable("details"));
  const { data } = profile;
  const { branches, allocations, copies } = profile.details;
  /** @type {import("./opening.js").Request} */
  const request = await loadTable("request");
  const incomplete = data.complete ? [] : ["this profile is incomplete, so its counts are too low"];
  const page = {
    kind: "profile",
    title: data.command || "(no command recorded)",
    warnings: [...incomplete, ...data.warnings],
    keys: [
      ["1 2 3", "Go to a tab"],
      ["m", "List only your own code"],
      ["n p", "Next and previous hottest line"],
      ["u", "Unfold all"],
      ...flameKeys,
    ],
  };
  const views = [
    {
      id: "function",
      title: "Functions",
      count: data.functions.length,
      create: () => functionsView(profile, request),
      opening: () => functionsOpening(profile, request),
    },
    {
      id: "file",
      title: "Files",
      count: fileRows(profile).length,
      create: () => filesView(profile),
      opening: () => filesOpening(profile),
    },
    ...data.groups.map(({ by, rows }) => ({
      id: by,
      title: groupNames[by].title,
      count: rows.length,
      create: () => groupView(profile, by, rows),
    })),
    { id: "flame", title: "Flame graph", create: () => profileFlame(profile) },
    branches !== undefined && { id: "branch", title: "Branches", create: () => branchesView(profile, branches) },
    allocations !== undefined && {
      id: "allocation",
      title: "Allocations",
      count: allocations.count,
      create: () => allocationsView(profile, allocations),
    },
    copies !== undefined && {
      id: "copy",
      title: "Copies",
      count: copies.count,
      create: () => copiesView(profile, copies),
    },
    { id: "conditions", title: "Conditions", create: () => factsView([[...data.facts, ...missRates(profile)]]) },
  ];
  return shell(page, summary(profile), tabs(views, data.startView === "line" ? "file" : data.startView));
});
