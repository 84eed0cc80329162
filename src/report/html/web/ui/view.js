// A view is an element, and a function that brings it into line with the address.

import { html } from "./dom.js";

/** @typedef {{element: HTMLElement, update?: () => void}} View */

/**
 * @param {string} className
 * @param {...(View | HTMLElement | false | undefined)} members
 * @returns {View}
 */
export function group(className, ...members) {
  const views = members.flatMap((member) => (member instanceof HTMLElement ? { element: member } : member || []));
  return {
    element: html("div", className, ...views.map((view) => view.element)),
    update: () => views.forEach((view) => view.update?.()),
  };
}

/**
 * @param {string} text
 * @returns {View}
 */
export const notice = (text) => ({ element: html("p", "notice", text) });

/**
 * A place whose view is made anew whenever `identity` gives another answer. The old view stays until the new is ready.
 * @param {() => unknown} identity
 * @param {() => View | Promise<View>} create
 * @returns {View}
 */
export function slot(identity, create) {
  const element = html("div", "slot");
  /** @type {View | undefined} */
  let view;
  /** @type {{identity: unknown} | undefined} */
  let wanted;

  async function replace() {
    const request = (wanted = { identity: identity() });
    view = undefined;
    element.setAttribute("aria-busy", "true");
    const next = await Promise.resolve()
      .then(create)
      .catch((error) => {
        console.error(error);
        return notice(`This view cannot be shown (${error}). If the file was cut short or edited, write it again.`);
      });
    if (request !== wanted) return;
    const focused = element.contains(document.activeElement) ? document.activeElement : null;
    view = next;
    element.replaceChildren(view.element);
    view.update?.();
    element.removeAttribute("aria-busy");
    if (focused) restoreFocus(element, focused.id);
  }

  return { element, update: () => (wanted && wanted.identity === identity() ? view?.update?.() : void replace()) };
}

/** A narrow page scrolls as a whole, and must not jump when a view is replaced. */
const withoutScrolling = { preventScroll: true };

/**
 * Gives the focus to the successor of the element that had it, once the slots within are filled.
 * @param {HTMLElement} within
 * @param {string} id
 */
function restoreFocus(within, id) {
  const heir = document.getElementById(id);
  if (!heir && within.querySelector("[aria-busy]")) requestAnimationFrame(() => restoreFocus(within, id));
  else (heir ?? /** @type {HTMLElement | null} */ (within.querySelector(".scroller")))?.focus(withoutScrolling);
}
