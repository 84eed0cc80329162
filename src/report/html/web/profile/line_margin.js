// Beside a source line's own cost: what its calls cost and how often it ran. Below the listing: whom it called.

import { countText, peak, shareText } from "../ui/counts.js";
import { html } from "../ui/dom.js";
import { nameLabel } from "../ui/names.js";
import { timesRun } from "./details.js";

/** @typedef {import("./details.js").LineDetail} LineDetail */

/** @param {import("./details.js").Callee} callee */
function callsText({ calls, isRecursive }) {
  if (calls === 0) return "inlined";
  return `${countText(calls)} ${isRecursive ? "recursive " : ""}call${calls === 1 ? "" : "s"}`;
}

/** @type {(figure: string, share: string, ...words: (string | HTMLElement)[]) => HTMLElement} */
function panelRow(figure, share, ...words) {
  const numbers = [html("span", "numeric", figure), html("span", "numeric faint", share)];
  return html("li", {}, ...numbers, html("span", "words", ...words));
}

export class LineMargin {
  /**
   * @param {import("./data.js").Profile} profile
   * @param {Record<number, LineDetail>} details
   */
  constructor(profile, details) {
    this.profile = profile;
    this.details = details;
    const all = Object.values(details);
    this.hasRuns = all.some(({ runs }) => runs !== undefined);
    this.hasCalls = all.some(({ inCalls }) => inCalls !== undefined);
    const width = (/** @type {number} */ most, /** @type {number} */ least) =>
      Math.max(countText(Math.round(most)).length, least) + 2;
    const mostInCalls = peak(all, (detail) => detail.inCalls?.[profile.event] ?? 0);
    const mostRuns = peak(all, (detail) => detail.runs ?? 0);
    /** CSS variables, in characters. */
    this.widths = { "--in-calls": this.hasCalls ? width(mostInCalls, 8) : 0, "--runs": width(mostRuns, 5) };
    this.className = [this.hasCalls && "with-calls", this.hasRuns && "with-runs"].filter(Boolean).join(" ");
  }

  headings() {
    return [
      this.hasCalls && html("span", "numeric in-calls", "In calls"),
      this.hasRuns && html("span", "numeric runs", "Runs"),
    ];
  }

  /**
   * The lines that call something, among `shown` or right after them. A line that only has code inlined at it has no
   * cost of its own, so `shown` lacks it.
   * @param {number[]} shown
   */
  callingLines(shown) {
    const calls = (/** @type {number} */ line) => this.inCalls(line) !== undefined;
    const first = shown.reduce((least, line) => Math.min(least, line || least), Infinity);
    let last = peak(shown, (line) => line);
    while (calls(last + 1)) ++last;
    return Object.keys(this.details).map(Number).filter((line) => first <= line && line <= last && calls(line));
  }

  /** @param {number} line */
  inCalls(line) {
    const cost = this.details[line]?.inCalls?.[this.profile.event];
    return cost === undefined ? undefined : BigInt(cost);
  }

  /**
   * @param {number} line
   * @param {import("./heat.js").HeatMargin} margin
   */
  cells(line, margin) {
    const { runs } = this.details[line] ?? {};
    const times = runs === 0 ? "never" : runs !== undefined && countText(runs);
    return [
      this.hasCalls && margin.cell(this.inCalls(line), "in-calls"),
      this.hasRuns && html("span", `numeric runs${runs === 0 ? " never" : ""}`, times),
    ];
  }

  /**
   * Follows the text of a line that has a loop.
   * @param {number} line
   */
  remark(line) {
    const trips = this.details[line]?.branches?.find((branch) => branch.trips)?.trips;
    return trips !== undefined && html("span", "trips", `${trips} trips`);
  }

  /** @param {number} line */
  panel(line) {
    const { callees, branches } = this.details[line] ?? {};
    const { event, total } = this.profile;
    const calls = [...(callees ?? [])]
      .sort((left, right) => Number(right.cost[event]) - Number(left.cost[event]))
      .map((callee) => {
        const cost = callee.cost[event];
        const how = html("span", "faint", `${callsText(callee)} · `);
        return panelRow(countText(cost), shareText(cost, total), how, nameLabel(callee.name));
      });
    const ways = (branches ?? []).map((branch) =>
      panelRow(
        countText(branch.taken),
        shareText(branch.taken, timesRun(branch)) || "0%",
        `taken, of ${countText(timesRun(branch))}${branch.trips ? ` · ${branch.trips} trips a loop` : ""}`,
      ),
    );
    const rows = [...calls, ...ways];
    const nothing = `This line has no ${this.hasCalls ? "calls or " : ""}branches.`;
    if (rows.length === 0) rows.push(html("li", "faint", nothing));
    return html("ul", { class: "line-panel", "aria-label": "Calls and branches of the line" }, ...rows);
  }
}
