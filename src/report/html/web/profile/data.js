// What ../../profile_page.cpp and ../../machine_code.cpp write. Costs have a count for each event, and -1 means none.

import { AddressBook, setting } from "../ui/address.js";
import { isLibrarySource } from "../ui/own_code.js";

/** @typedef {import("../ui/counts.js").Count} Count */
/** @typedef {import("../ui/parts.js").Part} Part */

/**
 * @typedef {object} ProfileData
 * @property {string} command
 * @property {string[]} events
 * @property {number} startEvent
 * @property {string} startView
 * @property {boolean} complete
 * @property {string[]} warnings
 * @property {import("../ui/facts.js").Facts} facts
 * @property {Count[]} totals
 * @property {{name: string, references: Count, misses: Count}[]} missRates
 * @property {FunctionRow[]} functions
 * @property {SourceFile[]} files
 * @property {Count[]} withoutFile
 * @property {{by: string, rows: GroupRow[]}[]} groups
 * @property {Part} lines `LineCosts`.
 * @property {Part | null} code `Symbols`.
 * @property {Part | null} calls `Edges`.
 * @property {Part | null} flame
 */

/**
 * @typedef {object} FunctionRow
 * @property {string} name
 * @property {number} file
 * @property {number} line
 * @property {string} object
 * @property {Count[]} self
 * @property {Count[]} [inclusive]
 * @property {Count} [calls]
 * @property {boolean} [atLeast] Inlined copies are not called, so `inclusive` is a lower bound.
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {boolean} stale
 * @property {Part | null} text
 * @property {Count[]} self
 * @property {{name: string, self: Count[], ranges: number[][]}[]} originals An amalgamation's original files.
 */

/** @typedef {{name: string, detail: string, self: Count[], calls?: Count}} GroupRow */
/** @typedef {{file: number[], line: number[], function: number[], costs: Count[][]}} LineCosts */
/** @typedef {{caller: number[], callee: number[], calls: Count[], inclusive: Count[][]}} Edges */

/**
 * @typedef {object} Symbols
 * @property {string[]} name
 * @property {Part[]} part Has a list of `Instructions` under "symbols".
 * @property {number[]} slot The symbol's position in that list.
 * @property {number[][]} holders For each function, the symbols with code of it.
 */

/**
 * @typedef {object} Instructions
 * @property {Count[]} addressStep The distance from the address of the instruction before.
 * @property {string[]} text
 * @property {number[]} afterGap
 * @property {number[]} function
 * @property {number[]} file
 * @property {number[]} line
 * @property {Count[][]} costs
 */

/** Clears the settings that belong to the detail of one row. */
export const noDetail = { file: "", line: "", symbol: "", address: "" };

/** A profile, seen through the event that the address names. */
export class Profile {
  /**
   * @param {ProfileData} data
   * @param {import("./details.js").Details} details
   */
  constructor(data, details) {
    this.data = data;
    this.details = details;
    this.event = data.events.includes(setting("event")) ? data.events.indexOf(setting("event")) : data.startEvent;
    this.eventName = data.events[this.event];
    this.total = BigInt(data.totals[this.event]);
    this.functionBook = new AddressBook(data.functions, (row) => row.name);
  }

  /** @param {{self: Count[]}} row */
  self(row) {
    return BigInt(row.self[this.event]);
  }

  /** @param {FunctionRow} row */
  inclusive(row) {
    return BigInt(row.inclusive?.[this.event] ?? 0);
  }

  /** @param {{file: number}} row */
  hasSource(row) {
    return (this.data.files[row.file]?.text ?? null) !== null;
  }

  /** @param {{file: number}} row */
  isOwn(row) {
    return this.hasSource(row) && !isLibrarySource(this.data.files[row.file].path);
  }

  /**
   * Its file, or failing that its object.
   * @param {FunctionRow} row
   */
  home(row) {
    return this.data.files[row.file]?.path ?? row.object;
  }

  /**
   * The last part of `home`, for a narrow column.
   * @param {FunctionRow} row
   */
  shortHome(row) {
    return this.home(row).replace(/.*\//, "");
  }

  /**
   * The settings that show a function.
   * @param {FunctionRow} row
   */
  placeOf(row) {
    return { ...noDetail, view: "function", function: this.functionBook.key(row) };
  }
}
