// A frame of a flame graph is a symbol, and includes the functions that were inlined into it. Tables list those apart.

import { loadTable } from "./parts.js";

/** @typedef {import("./counts.js").Count} Count */
/** @typedef {{function: number, self: Count[]}} Copy An inlined function, and its cost in one holder by column. */
/** @typedef {Map<number, Copy[]>} Inlining By the function that holds the copies. */

/**
 * @param {string} table As ../../inlining.cpp writes it.
 * @returns {Promise<Inlining>}
 */
export async function loadInlining(table) {
  /** @type {{holder: number[], function: number[], self: Count[][]}} */
  const data = await loadTable(table);
  /** @type {Inlining} */
  const inlining = new Map();
  data.holder.forEach((holder, at) => {
    const copies = inlining.get(holder) ?? [];
    inlining.set(holder, copies);
    copies.push({ function: data.function[at], self: data.self.map((column) => column[at]) });
  });
  return inlining;
}
