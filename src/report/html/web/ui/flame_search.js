// What a search finds in a flame graph: frames of matching functions, and frames into which one was inlined.

import { searchMatcher } from "./controls.js";
import { plural, shareText } from "./counts.js";
import { root } from "./flame_layout.js";
import { searchableName } from "./names.js";

/** @typedef {import("./inlining.js").Copy} Copy */

export class FlameSearch {
  /**
   * Searches for what the address names.
   * @param {import("./flame_layout.js").FlameLayout} layout
   * @param {string[]} names By function.
   * @param {import("./inlining.js").Inlining} inlining
   */
  constructor(layout, names, inlining) {
    this.layout = layout;
    this.named = names.map(searchableName).map(searchMatcher());
    /** @type {Map<number, Copy>} For a function that holds matches and is none itself, the costliest of them. */
    this.inlined = new Map();
    const cost = (/** @type {Copy} */ copy) => this.weightOf(copy);
    for (const [holder, copies] of inlining) {
      const [best] = copies.filter((copy) => this.named[copy.function]).sort((left, right) => cost(right) - cost(left));
      if (best && !this.named[holder]) this.inlined.set(holder, best);
    }
    /** @type {number[] | undefined} */
    this.ranked = undefined;
  }

  /**
   * The function that matches in a frame, if any does.
   * @param {number} frame
   */
  matchIn(frame) {
    const index = this.layout.data.function[frame];
    return this.named[index] ? index : this.inlined.get(index)?.function;
  }

  /**
   * A diff's graph has a column more than its copies, for how far the sides are apart.
   * @param {Copy} copy
   */
  weightOf({ self }) {
    return Number(self[this.layout.column] ?? Math.abs(Number(self[1]) - Number(self[0])));
  }

  /** The frames with a match, by how much of each the match can account for. */
  frames() {
    const { layout } = this;
    /** @param {number} frame */
    const matchWeight = (frame) => {
      const copy = this.inlined.get(layout.data.function[frame]);
      if (!copy) return layout.weight(frame);
      return Math.min(this.weightOf(copy), Number(layout.data.self[layout.column][frame]));
    };
    this.ranked ??= [...layout.data.parent.keys()]
      .filter((frame) => this.matchIn(frame) !== undefined && layout.weight(frame) > 0)
      .sort((left, right) => matchWeight(right) - matchWeight(left) || layout.weight(right) - layout.weight(left));
    return this.ranked;
  }

  /** The share leaves inlined matches out, since how much of each frame they take is not recorded. */
  summary() {
    const { layout } = this;
    const share = shareText(layout.weightThrough(this.named), layout.weight(root));
    const holders = new Set(layout.data.function.filter((it, frame) => this.inlined.has(it) && layout.weight(frame)));
    const inlined = holders.size > 0 && `Inlined into ${plural(holders.size, "function")}`;
    const framed = share && `${share} of the width matches`;
    return [framed, inlined].filter(Boolean).join(" · ") || "Nothing matches the search";
  }
}
