// Where keys go: to the control that a key stands for, and otherwise to the list that has the focus.

import { onKeys } from "./dom.js";

/**
 * Works the control whose "data-key" attribute names the key.
 * @param {KeyboardEvent} event
 */
export function workControlByKey(event) {
  const typing = event.target instanceof HTMLInputElement;
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  // A menu keeps the focus after a choice, and would take a letter as the start of another choice.
  if (event.target instanceof HTMLSelectElement && /^\S$/u.test(event.key)) event.preventDefault();
  const within = document.querySelector("dialog[open]") ?? document;
  const control = within.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) {
    control.focus();
    control.select();
  } else {
    control.click();
  }
}

/** Once the view is ready, gives the focus to its first list or graph, unless the reader has put it elsewhere. */
export function focusContent() {
  if (document.querySelector("[aria-busy]")) return void requestAnimationFrame(focusContent);
  const content = document.querySelector("[role=main] :is(.scroller, .chart, .facts)");
  if (document.activeElement === document.body && content instanceof HTMLElement) {
    content.focus({ preventScroll: true });
  }
}

/**
 * Makes a row of controls one stop of the Tab key. The left and right arrows move within it.
 * @param {HTMLElement[]} controls
 * @returns {(index: number) => void} Chooses the control at which Tab arrives.
 */
export function oneTabStop(controls) {
  const arriveAt = (/** @type {number} */ index) =>
    controls.forEach((control, at) => (control.tabIndex = at === index ? 0 : -1));
  controls.forEach((control, index) => {
    const move = (/** @type {number} */ step) => () => {
      const ahead = step > 0 ? controls.slice(index + 1) : controls.slice(0, index).reverse();
      ahead.find((each) => each.offsetParent !== null)?.focus();
    };
    control.addEventListener("keydown", onKeys({ ArrowLeft: move(-1), ArrowRight: move(1) }));
    control.addEventListener("focus", () => arriveAt(index));
  });
  arriveAt(0);
  return arriveAt;
}
