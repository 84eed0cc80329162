// What is on screen follows from the address after "#", so any view can be linked to, and Back works.

/** @typedef {Record<string, string | number>} Settings An empty value removes its key. */

/** These settings are kept on a move to another view. */
const lasting = ["benchmark", "event"];

/** Browsers ration changes of the address, and a held key would use the ration up. */
const writeDelayMs = 120;

const read = () => new URLSearchParams(location.hash.slice(1));
let current = read();
let pendingWrite = 0;
let listener = () => {};
/** @type {URLSearchParams | undefined} The last address that the page chose, rather than the reader. */
let opening;

/** @param {string} key */
export const setting = (key) => current.get(key) ?? "";

/**
 * @param {URLSearchParams} base
 * @param {Settings} settings
 */
function merged(base, settings) {
  const result = new URLSearchParams(base);
  for (const [key, value] of Object.entries(settings)) {
    if (value === "") result.delete(key);
    else result.set(key, String(value));
  }
  return result;
}

function write() {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  history.replaceState(null, "", `#${current}`);
}

function writeSoon() {
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(write, writeDelayMs);
}

/** @param {URLSearchParams} next */
function visit(next) {
  if (String(next) === String(current)) return;
  if (pendingWrite) write();
  current = next;
  history.pushState(null, "", `#${current}`);
  listener();
}

/**
 * Changes settings as a step that the browser's Back button undoes.
 * @param {Settings} settings
 */
export function go(settings) {
  visit(merged(current, settings));
}

/**
 * A small move, such as one key press, that is not worth a step of its own.
 * @param {Settings} settings
 */
export function adjust(settings) {
  current = merged(current, settings);
  writeSoon();
  listener();
}

/**
 * Completes an address that names no more than a view. The choice is written out, so a link never depends on it.
 * @param {() => Settings} settings
 */
export function openAt(settings) {
  if ([...current.keys()].some((key) => key !== "view" && !lasting.includes(key))) return;
  const completed = merged(current, settings());
  if (String(completed) === String(current)) return;
  opening = current = completed;
  write();
}

/** Whether the reader has yet to move from where `openAt` put them. */
export const isOpening = () => current === opening;

/**
 * As `adjust`, for saying the same place more exactly, which is no move of the reader's.
 * @param {Settings} settings
 */
export function adjustOpening(settings) {
  const wasOpening = isOpening();
  current = merged(current, settings);
  if (wasOpening) opening = current;
  writeSoon();
  listener();
}

/** @param {Settings} settings */
const afresh = (settings) => {
  const kept = Object.fromEntries(lasting.map((key) => [key, setting(key)]));
  return merged(new URLSearchParams(), { ...kept, ...settings });
};

/** @param {Settings} settings Those of the view that is left are dropped. */
export const goToView = (settings) => visit(afresh(settings));

/** @param {Settings} settings */
export const viewAddress = (settings) => `#${afresh(settings)}`;

export const fullAddress = () => `${location.href.split("#")[0]}#${current}`;

/** @param {() => void} onChange */
export function watchAddress(onChange) {
  listener = onChange;
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    pendingWrite = 0;
    current = read();
    listener();
  });
}

/**
 * Readable names for items in an address: "parse", and "parse~2" for another of that name.
 * @template Item
 */
export class AddressBook {
  /**
   * @param {Item[]} items
   * @param {(item: Item) => string} nameOf
   */
  constructor(items, nameOf) {
    /** @type {Map<string, Item>} */
    this.items = new Map();
    /** @type {Map<Item, string>} */
    this.keys = new Map();
    /** @type {Map<string, number>} */
    const uses = new Map();
    for (const item of items) {
      const name = /^[^]{0,80}/u.exec(nameOf(item))?.[0] || "~";
      let key = name;
      while (this.items.has(key)) {
        uses.set(name, (uses.get(name) ?? 1) + 1);
        key = `${name}~${uses.get(name)}`;
      }
      this.items.set(key, item);
      this.keys.set(item, key);
    }
  }

  /** @param {Item} item */
  key(item) {
    return this.keys.get(item) ?? "";
  }

  /** @param {string} name The name of the setting that holds the key. */
  named(name) {
    return this.items.get(setting(name));
  }
}
