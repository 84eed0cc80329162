import { html } from "./dom.js";

/** @typedef {[name: string, text: string][]} Facts */

/**
 * The conditions of one run, or of two beside each other. A fact that no run has is left out.
 * @param {Facts[]} runs
 * @param {string[]} [titles]
 * @returns {import("./view.js").View}
 */
export function factsView(runs, titles) {
  const rows = runs[0].flatMap(([name], index) => {
    const texts = runs.map((facts) => facts[index][1]);
    if (!texts.some(Boolean)) return [];
    const differs = texts.some((text) => text !== texts[0]);
    const heading = html("th", { scope: "row" }, name, differs && html("span", "tag", "differs"));
    const cells = differs
      ? texts.map((text) => html("td", {}, text))
      : [html("td", { colspan: runs.length }, texts[0])];
    return html("tr", {}, heading, ...cells);
  });
  const heading = titles && html("tr", {}, html("td"), ...titles.map((title) => html("th", { scope: "col" }, title)));
  return { element: html("div", { class: "facts", tabindex: 0 }, html("table", {}, heading, ...rows)) };
}
