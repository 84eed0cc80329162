// A flame graph on a canvas, callers above callees. Only what is in sight and at least half a pixel wide is drawn.

import { adjust, go, setting } from "./address.js";
import { button, searchBox, stepButtons } from "./controls.js";
import { countText } from "./counts.js";
import { clamp, html, onKeys } from "./dom.js";
import { root } from "./flame_layout.js";
import { FlameSearch } from "./flame_search.js";
import { frameTooltip } from "./flame_tooltip.js";
import { fittedName } from "./names.js";
import { isDark } from "./theme.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { group } from "./view.js";

/** @typedef {import("./flame_layout.js").Box} Box */

/**
 * @typedef {object} FlameOptions
 * @property {import("./flame_layout.js").FlameLayout} layout
 * @property {string[]} names By function.
 * @property {(frame: number, dark: boolean) => string} colour
 * @property {(frame: number) => string} [badge] Goes before the name.
 * @property {import("./inlining.js").Inlining} inlining
 * @property {import("./flame_tooltip.js").FrameFacts} facts
 * @property {(index: number) => void} openFunction
 * @property {(import("./view.js").View | HTMLElement)[]} [tools]
 */

const rowHeight = 21;
/** Going to a match zooms in until it is this wide. */
const readablePixels = 80;
const inlinedWord = " · inlines ";
const estimateCaveat =
  "These stacks are estimated from callers and callees, and so are their counts and any differences between them. " +
  "whittle run --calls records real ones.";

export const flameKeys = [
  ["← ↑ → ↓", "Flame graph: move between frames"],
  ["Enter Esc", "Flame graph: zoom in and out"],
  ["n p", "Flame graph: next and previous match of the search"],
  ["o", "Flame graph: open the function"],
];

/**
 * @param {FlameOptions} options
 * @returns {import("./view.js").View}
 */
export function flameGraph(options) {
  const { layout } = options;
  const canvas = html("canvas");
  const extent = html("div", "extent", canvas);
  const label = "Flame graph. Arrow keys move, Enter zooms in and Escape out.";
  const element = html(
    "div",
    { class: "scroller flame", tabindex: 0, role: "application", "aria-label": label },
    extent,
  );
  const status = html("span", { class: "status flame-status", role: "status" });

  /** @type {Box[][]} */
  let rows = [];
  let zoomed = root;
  let selected = root;
  /** @type {FlameSearch | undefined} */
  let search;
  /** @type {{frame?: string, search?: string}} */
  let applied = {};

  const draw = () => paint(canvas, element, rows, { ...options, zoomed, selected, search });
  const describe = (/** @type {number} */ frame) => frameTooltip(options, frame, search?.matchIn(frame));
  const boxOf = (/** @type {number} */ frame) => rows.flat().find((box) => box.frame === frame) ?? rows[0][0];
  const zoomTo = (/** @type {number} */ frame) => go({ zoom: frame === root ? "" : frame, frame: "" });

  function arrange() {
    if (element.clientWidth === 0) return;
    rows = layout.rows(zoomed, element.clientWidth);
    extent.style.height = `${rows.length * rowHeight}px`;
    scrollTo(boxOf(selected));
    draw();
  }

  /** @param {Box} box */
  function scrollTo(box) {
    const top = box.depth * rowHeight;
    element.scrollTop = clamp(element.scrollTop, top + 4 * rowHeight - element.clientHeight, top);
  }

  /** @param {string} name The name of a setting. */
  function frameIn(name) {
    const named = /^\d+$/.test(setting(name)) ? Number(setting(name)) : root;
    return named < layout.data.parent.length && layout.weight(named) > 0 ? named : root;
  }

  function update() {
    if (frameIn("zoom") !== zoomed) selected = zoomed = frameIn("zoom");
    if (setting("frame") !== applied.frame && frameIn("frame") !== root) selected = frameIn("frame");
    if (setting("q") !== applied.search) {
      search = setting("q").trim() ? new FlameSearch(layout, options.names, options.inlining) : undefined;
      status.title = status.textContent = search?.summary() ?? omissions(layout.data);
      matchSteps.hidden = !search;
    }
    applied = { frame: setting("frame"), search: setting("q") };
    reset.disabled = zoomed === root;
    open.disabled = selected === root;
    arrange();
  }

  /** @param {1 | -1} step */
  function goToMatch(step) {
    const frames = search?.frames() ?? [];
    if (frames.length === 0) return;
    const at = frames.indexOf(selected);
    selected = frames[((at < 0 && step < 0 ? 0 : at) + step + frames.length) % frames.length];
    const zoom = layout.zoomShowing(selected, readablePixels / element.clientWidth);
    adjust({ zoom: zoom === root ? "" : zoom, frame: selected });
    move((box) => box)();
  }

  /** @param {MouseEvent} event */
  function boxAt(event) {
    const corner = element.getBoundingClientRect();
    const x = event.x - corner.x;
    const row = rows[Math.floor((event.y - corner.y + element.scrollTop) / rowHeight)];
    return row?.find((box) => box.x <= x && x < box.x + box.width);
  }

  /** @param {(box: Box) => Box | undefined} neighbour */
  const move = (neighbour) => () => {
    const box = neighbour(boxOf(selected)) ?? boxOf(selected);
    selected = box.frame;
    open.disabled = selected === root;
    scrollTo(box);
    draw();
    const corner = element.getBoundingClientRect();
    const top = corner.y + box.depth * rowHeight - element.scrollTop;
    showTooltip(corner.x + box.x, top + rowHeight / 2, describe(box.frame));
  };
  const beside = (/** @type {number} */ step) => move((box) => rows[box.depth][rows[box.depth].indexOf(box) + step]);
  element.onkeydown = onKeys({
    ArrowLeft: beside(-1),
    ArrowRight: beside(1),
    ArrowUp: move((box) => boxOf(layout.data.parent[box.frame] ?? root)),
    ArrowDown: move((box) => rows[box.depth + 1]?.find(({ frame }) => layout.data.parent[frame] === box.frame)),
    Enter: () => zoomTo(selected),
    Escape: () => zoomTo(root),
  });
  canvas.onpointermove = (event) => {
    const box = boxAt(event);
    canvas.style.cursor = box ? "pointer" : "";
    if (box) showTooltip(event.x, event.y, describe(box.frame));
    else hideTooltip();
  };
  canvas.onclick = (event) => zoomTo(boxAt(event)?.frame ?? zoomed);
  canvas.onpointerleave = element.onblur = hideTooltip;
  element.onscroll = draw;
  new ResizeObserver(arrange).observe(element);

  const reset = button("Zoom out", "0", () => zoomTo(root));
  const open = button("Open function", "o", () =>
    options.openFunction(search?.matchIn(selected) ?? layout.data.function[selected]),
  );
  const matchSteps = stepButtons("match", "pn", goToMatch);
  const tools = group(
    "tool-bar",
    searchBox("Highlight", element, () => goToMatch(1)),
    matchSteps,
    status,
    html("span", "spacer"),
    ...(options.tools ?? []),
    open,
    reset,
  );
  return group("column", tools, layout.data.estimated && html("p", "caveat", estimateCaveat), { element, update });
}

/** @param {import("./flame_layout.js").FlameData} data */
const omissions = ({ parent, stacks }) =>
  parent.length < stacks
    ? `${countText(parent.length)} of ${countText(stacks)} stacks; the narrowest or deepest are left out`
    : "";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} scroller
 * @param {Box[][]} rows
 * @param {FlameOptions & {zoomed: number, selected: number, search?: FlameSearch}} scene
 */
function paint(canvas, scroller, rows, { layout, names, colour, badge, zoomed, selected, search }) {
  const { clientWidth: width, scrollTop } = scroller;
  const height = Math.min(scroller.clientHeight, rows.length * rowHeight);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(scroller);
  const ink = style.color;
  const dark = isDark();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  context.strokeStyle = ink;
  context.lineWidth = 2;
  const characterWidth = context.measureText("0").width;
  const zoomedDepth = rows.findIndex(([box]) => box.frame === zoomed);

  const inSight = rows.slice(Math.floor(scrollTop / rowHeight), Math.ceil((scrollTop + height) / rowHeight));
  for (const { frame, depth, x, width: boxWidth } of inSight.flat()) {
    const y = depth * rowHeight - scrollTop;
    const index = layout.data.function[frame];
    const match = search?.matchIn(frame);
    // Only a part of a frame is the function that was inlined into it, so it stands out less.
    const found = match === undefined ? 0.2 : match === index ? 1 : 0.6;
    context.globalAlpha = search ? found : depth < zoomedDepth ? 0.55 : 1;
    context.fillStyle = colour(frame, dark);
    context.fillRect(x, y, boxWidth > 2 ? boxWidth - 1 : boxWidth, rowHeight - 1);
    const room = Math.floor((boxWidth - 8) / characterWidth);
    if (room >= 3) {
      const sign = room >= 6 ? (badge?.(frame) ?? "") : "";
      const name = fittedName(frame === root ? "Whole run" : names[index], room - sign.length);
      const left = room - sign.length - name.length - inlinedWord.length;
      const inlined = match !== undefined && match !== index && left >= 6;
      const text = sign + name + (inlined ? inlinedWord + fittedName(names[match], left) : "");
      context.globalAlpha = match === undefined ? Math.max(context.globalAlpha, 0.55) : 1;
      context.fillStyle = ink;
      context.fillText(text, x + 4, y + rowHeight / 2);
    }
    context.globalAlpha = 1;
    if (frame === selected && frame !== root)
      context.strokeRect(x + 1, y + 1, Math.max(boxWidth - 3, 1), rowHeight - 3);
  }
}
