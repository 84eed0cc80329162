// What a search finds in a flame graph: frames of matching functions, and frames into which one was inlined.

import { searchMatcher } from "./controls.js";
import { plural, shareText } from "./counts.js";
import { root } from "./flame_layout.js";
import { searchableName } from "./names.js";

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
    /** @type {Map<number, number>} For a function that holds matches and is none itself, the costliest of them. */
    this.inlined = new Map();
    for (const [holder, copies] of inlining) {
      const cost = (/** @type {import("./inlining.js").Copy} */ copy) => Math.max(...copy.self.map(Number));
      const [best] = copies.filter((copy) => this.named[copy.function]).sort((left, right) => cost(right) - cost(left));
      if (best && !this.named[holder]) this.inlined.set(holder, best.function);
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
    return this.named[index] ? index : this.inlined.get(index);
  }

  /** The frames with a match, the widest first. */
  frames() {
    const { layout } = this;
    this.ranked ??= [...layout.data.parent.keys()]
      .filter((frame) => this.matchIn(frame) !== undefined && layout.weight(frame) > 0)
      .sort((left, right) => layout.weight(right) - layout.weight(left));
    return this.ranked;
  }

  /** The share leaves inlined matches out, since how much of each frame they take is not recorded. */
  summary() {
    const { layout } = this;
    const share = shareText(layout.weightThrough(this.named), layout.weight(root));
    const holders = new Set(layout.data.function.filter((it, frame) => this.inlined.has(it) && layout.weight(frame)));
    const inlined = holders.size > 0 && `Matches are inlined into ${plural(holders.size, "function")}`;
    const framed = share && `${share} of the width is in matching functions`;
    return [framed, inlined].filter(Boolean).join(" · ") || "Nothing matches the search";
  }
}
