// The table of events in src/profile/events.h, which ../../page.cpp writes into every page.

/** @type {{name: string, label: string, alwaysCounted: boolean}[]} */
const table = JSON.parse(document.getElementById("events")?.textContent ?? "[]");

/** @param {string} event */
const rowOf = (event) => table.find(({ name }) => name === event);

/**
 * An event that only another tool counts goes by its name.
 * @param {string} event
 */
export const eventLabel = (event) => rowOf(event)?.label ?? event;

/** @param {string} event */
export const isAlwaysCounted = (event) => rowOf(event)?.alwaysCounted ?? false;
