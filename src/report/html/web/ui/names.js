// Functions go by their short names, which ../../short_names.h explains. The whole name is a hover away.

import { html } from "./dom.js";
import { loadTable } from "./parts.js";

/** @typedef {[scope: string, own: string, ending: string, mark: string]} Pieces */

/** @type {Map<string, Pieces>} */
const piecesByName = new Map();

export async function loadNames() {
  if (piecesByName.size > 0) return;
  for (const [whole, ...pieces] of await loadTable("names")) piecesByName.set(whole, pieces);
}

/** @type {(whole: string) => Pieces} */
const piecesOf = (whole) => piecesByName.get(whole) ?? ["", whole, "", ""];

/** @param {string} whole */
export const shortName = (whole) => piecesOf(whole).join("");

/**
 * A search must find what the reader sees, and the short name is not always a part of the whole one.
 * @param {string} whole
 */
export const searchableName = (whole) => (piecesByName.has(whole) ? `${shortName(whole)} ${whole}` : whole);

/**
 * A scope and what is left of it without each outer one, down to the innermost: "a::b::" and "b::".
 * @param {string} scope
 */
function innerScopes(scope) {
  const forms = [scope];
  let depth = 0;
  for (const { 0: token, index = 0 } of scope.slice(0, -2).matchAll(/::|[<({>)}]/g)) {
    if (token !== "::") depth += "<({".includes(token) ? 1 : -1;
    else if (depth === 0) forms.push(scope.slice(index + 2));
  }
  return forms;
}

let characterPixels = 0;

/**
 * How many characters of a name fit into a width.
 * @param {number} pixels
 */
export function nameRoom(pixels) {
  if (characterPixels === 0) {
    const sample = document.body.appendChild(html("span", { class: "name", style: "position: fixed" }, "0".repeat(40)));
    characterPixels = sample.getBoundingClientRect().width / 40;
    sample.remove();
  }
  return Math.floor(pixels / characterPixels);
}

/**
 * A name that fits its place by giving up its scope and its ending before any of its own name.
 * @param {string} whole
 * @param {number} room In characters. Where it is known, outer scopes go whole rather than a letter at a time.
 */
export function nameLabel(whole, room = Infinity) {
  const [fullScope, own, fullEnding, mark] = piecesOf(whole);
  const scopes = innerScopes(fullScope).map((each, dropped) => (dropped > 0 ? `…${each}` : each));
  const scope = scopes.find((each) => (each + own + fullEnding + mark).length <= room) ?? scopes[scopes.length - 1];
  const endingRoom = Math.max(room - (scope + own + mark).length, 2);
  const ending = fullEnding.length <= endingRoom ? fullEnding : `${fullEnding.slice(0, endingRoom - 1)}…`;
  /** @type {(className: string, text: string) => HTMLElement | ""} */
  const piece = (className, text) => text && html("span", className, html("bdi", { dir: "ltr" }, text));
  const pieces = [piece("scope tail", scope), piece("own tail", own), piece("ending", ending), piece("mark", mark)];
  return html("span", { class: "function-name", title: whole }, ...pieces);
}

/**
 * As `nameLabel`, for text that is drawn.
 * @param {string} whole
 * @param {number} room In characters.
 */
export function fittedName(whole, room) {
  const [scope, own, ending, mark] = piecesOf(whole);
  const lessScoped = [...innerScopes(scope), ""].map((each) => each + own + mark);
  const forms = [scope + own + ending + mark, ...lessScoped, own];
  // Names often differ only at their ends, but a few letters from each end spell nothing.
  const tail = room < 12 ? 0 : Math.floor(room / 3);
  const cut = `${own.slice(0, room - 1 - tail)}…${own.slice(own.length - tail)}`;
  return forms.find((form) => form.length <= room) ?? (room < 5 ? "" : cut);
}

/**
 * The whole name, for a place that already shows the short one. A template's can fill pages, so it starts as one line.
 * @param {string} whole
 */
export const wholeName = (whole) =>
  shortName(whole) !== whole &&
  html("details", "whole-name", html("summary", { title: "Show the whole name" }, whole), html("p", {}, whole));
