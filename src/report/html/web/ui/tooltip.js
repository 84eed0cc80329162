import { clamp, html } from "./dom.js";

const tooltip = html("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", hidden: "" });

/**
 * @param {number} x In the window.
 * @param {number} y
 * @param {HTMLElement} content
 */
export function showTooltip(x, y, content) {
  const distance = 14;
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.replaceChildren(content);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = x + distance + width < innerWidth ? x + distance : x - distance - width;
  const top = y + distance + height < innerHeight ? y + distance : y - distance - height;
  tooltip.style.translate = `${clamp(left, 0, innerWidth)}px ${clamp(top, 0, innerHeight)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}

/**
 * @param {string} title
 * @param {string} subtitle
 * @param {import("./dom.js").Child[][]} rows A label, then figures.
 */
export const tooltipContent = (title, subtitle, rows) =>
  html(
    "div",
    {},
    html("strong", {}, title),
    subtitle && html("p", {}, subtitle),
    html("table", {}, ...rows.map((cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell))))),
  );
