// Small controls. One with a "data-key" attribute is worked by that key from anywhere on the page.

import { adjust, go, goToView, setting, viewAddress } from "./address.js";
import { html, onKeys } from "./dom.js";
import { oneTabStop } from "./keyboard.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} label
 * @param {string} key
 * @param {() => void} action
 * @param {string} [title] Says in full what a short label stands for.
 */
export const button = (label, key, action, title) =>
  html(
    "button",
    { class: "button", "data-key": key, "aria-keyshortcuts": key, "aria-label": title, title, onclick: action },
    label,
    html("kbd", { "aria-hidden": true }, key),
  );

/**
 * A pair of buttons that go to the previous and the next of something.
 * @param {string} noun
 * @param {string} keys Two characters, for back and forward.
 * @param {(step: 1 | -1) => void} move
 */
export function stepButtons(noun, keys, move) {
  const buttons = [
    button("‹", keys[0], () => move(-1), `Previous ${noun}`),
    button("›", keys[1], () => move(1), `Next ${noun}`),
  ];
  oneTabStop(buttons);
  return html("span", "steps", ...buttons);
}

/**
 * @param {import("./address.js").Settings} settings
 * @param {...Child} children
 */
export function viewLink(settings, ...children) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goToView(settings);
  };
  return html("a", { href: viewAddress(settings), onclick }, ...children);
}

/**
 * The value of a setting if it is one of `values`, and else the first of them.
 * @param {string} name
 * @param {string[]} values
 */
export const chosen = (name, values) => (values.includes(setting(name)) ? setting(name) : values[0]);

/**
 * A row of buttons of which one is pressed.
 * @param {object} options
 * @param {string} options.name The name of the setting that the buttons change.
 * @param {string} options.label
 * @param {[value: string, ...content: Child[]][]} options.choices
 * @param {() => string} [options.current]
 * @param {string} [options.className]
 * @returns {View}
 */
export function switcher({ name, label, choices, current, className = "switcher" }) {
  const values = choices.map(([value]) => value);
  const buttons = choices.map(([value, ...content], index) =>
    html("button", { id: `${name}-${index}`, onclick: () => go({ [name]: value }) }, ...content),
  );
  const arriveAt = oneTabStop(buttons);
  return {
    element: html("div", { class: className, role: "group", "aria-label": label }, ...buttons),
    update() {
      const pressed = values.indexOf(current?.() ?? chosen(name, values));
      buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === pressed)));
      arriveAt(Math.max(pressed, 0));
    },
  };
}

/**
 * @param {string} label
 * @param {string[]} texts
 * @param {number} current
 * @param {(index: number) => void} choose
 */
export function menu(label, texts, current, choose) {
  const element = html("select", { id: `menu-${label}`, "aria-label": label });
  for (const text of texts) element.append(html("option", {}, text));
  element.selectedIndex = current;
  element.onchange = () => choose(element.selectedIndex);
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} results Takes the focus on Enter or the down arrow, and on Escape, which drops the search.
 * @param {() => void} [onAccept] Follows Enter or the down arrow.
 * @returns {View}
 */
export function searchBox(label, results, onAccept) {
  const input = html("input", { type: "search", placeholder: label, "aria-label": label, "data-key": "/" });
  input.spellcheck = false;
  input.oninput = () => adjust({ q: input.value });
  const accept = () => {
    results.focus();
    onAccept?.();
  };
  const drop = () => {
    adjust({ q: "" });
    results.focus();
  };
  input.onkeydown = onKeys({ Enter: accept, ArrowDown: accept, Escape: drop });
  return {
    element: html("label", "search", input, html("kbd", { "aria-hidden": true }, "/")),
    update() {
      if (input.value !== setting("q")) input.value = setting("q");
    },
  };
}

/**
 * Whether a text has every word of the search, in any case.
 * @returns {(text: string) => boolean}
 */
export function searchMatcher() {
  const words = setting("q").toLowerCase().split(/\s+/);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/**
 * A figure under its label.
 * @param {Child} label
 * @param {...Child} value
 */
export const figure = (label, ...value) =>
  html("span", "figure", html("span", "label", label), html("span", "value", ...value));
