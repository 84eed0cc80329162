/** @typedef {import("./counts.js").Count} Count */

/**
 * @typedef {object} FlameData As ../../flame_tree.cpp writes it. Parents come before their children.
 * @property {number[]} parent -1 for the outermost frames.
 * @property {number[]} function
 * @property {Count[][]} self By column, then by frame.
 * @property {Count[][]} inclusive
 * @property {Count[]} totals
 * @property {boolean} estimated The file has no whole stacks, so they were estimated from callers and callees.
 * @property {number} stacks How many stacks there are, counting those that were left out.
 */

/** @typedef {{frame: number, depth: number, x: number, width: number}} Box */

/** The frame that stands for the whole run. */
export const root = -1;

const narrowestPixels = 0.5;

/** The tree of stacks, with one column of cost as its widths. */
export class FlameLayout {
  /**
   * @param {FlameData} data
   * @param {number} column
   */
  constructor(data, column) {
    this.data = data;
    this.column = column;
    // Linked lists, by frame + 1 so that the root has a place.
    this.firstChild = new Int32Array(data.parent.length + 1).fill(root);
    this.nextSibling = new Int32Array(data.parent.length);
    data.parent.forEach((parent, frame) => {
      this.nextSibling[frame] = this.firstChild[parent + 1];
      this.firstChild[parent + 1] = frame;
    });
  }

  /** @type {(frame: number, column?: number) => Count} */
  inclusive(frame, column = this.column) {
    return frame === root ? this.data.totals[column] : this.data.inclusive[column][frame];
  }

  /** @param {number} frame */
  weight(frame) {
    return Math.max(Number(this.inclusive(frame)), 0);
  }

  /**
   * The frames that a frame calls, the widest first.
   * @param {number} frame
   */
  children(frame) {
    const found = [];
    for (let child = this.firstChild[frame + 1]; child !== root; child = this.nextSibling[child]) {
      if (this.weight(child) > 0) found.push(child);
    }
    return found.sort((left, right) => this.weight(right) - this.weight(left) || left - right);
  }

  /**
   * The frames to draw, by depth and then from left to right. The zoomed frame and its callers fill the width.
   * @param {number} zoomed
   * @param {number} width
   * @returns {Box[][]}
   */
  rows(zoomed, width) {
    const stack = [zoomed];
    while (stack[0] !== root) stack.unshift(this.data.parent[stack[0]]);
    const rows = stack.map((frame, depth) => [{ frame, depth, x: 0, width }]);
    const scale = width / this.weight(zoomed);
    for (let depth = rows.length; ; depth++) {
      const row = [];
      for (const caller of rows[depth - 1]) {
        let { x } = caller;
        for (const frame of this.children(caller.frame)) {
          const box = { frame, depth, x, width: Math.min(this.weight(frame) * scale, caller.x + caller.width - x) };
          if (!(box.width >= narrowestPixels)) break;
          row.push(box);
          x += box.width;
        }
      }
      if (row.length === 0) return rows;
      rows.push(row);
    }
  }

  /**
   * The outermost zoom at which a frame takes at least a share of the width.
   * @param {number} frame
   * @param {number} share
   */
  zoomShowing(frame, share) {
    let zoom = frame;
    while (zoom !== root && this.weight(frame) >= share * this.weight(this.data.parent[zoom])) {
      zoom = this.data.parent[zoom];
    }
    return zoom;
  }

  /**
   * The weight of the stacks that pass through any of these functions, each stack counted once.
   * @param {boolean[]} functions
   */
  weightThrough(functions) {
    const covered = new Uint8Array(this.data.parent.length);
    let total = 0;
    this.data.parent.forEach((parent, frame) => {
      const below = parent !== root && covered[parent] === 1;
      const matches = functions[this.data.function[frame]];
      if (matches && !below) total += this.weight(frame);
      covered[frame] = Number(below || matches);
    });
    return total;
  }
}
