import { AddressBook, go, setting } from "../ui/address.js";
import { menu } from "../ui/controls.js";
import { html } from "../ui/dom.js";
import { highlighted } from "../ui/highlight.js";
import { listing } from "../ui/listing.js";
import { nameLabel, shortName } from "../ui/names.js";
import { loadData, loadLines } from "../ui/parts.js";
import { notice, slot } from "../ui/view.js";
import { HeatMargin, heatHeading } from "./heat.js";
import { selectedLine } from "./source.js";

/** @typedef {import("./data.js").Profile} Profile */
/** @typedef {import("./data.js").Instructions} Instructions */
/** @typedef {{kind: "instruction" | "source" | "gap", at: number}} Row `at` is the instruction, or the one after. */

/**
 * The instructions that ran, in each symbol that holds code of a function.
 * @param {Profile} profile
 * @param {import("./data.js").FunctionRow} row
 */
export async function machineCode(profile, row) {
  if (profile.data.code === null) {
    return notice("This profile has no instructions. The native engine records them; Cachegrind does not.");
  }
  /** @type {import("./data.js").Symbols} */
  const symbols = await loadData(profile.data.code);
  const index = profile.data.functions.indexOf(row);
  const holders = symbols.holders[index] ?? [];
  if (holders.length === 0) return notice("None of this function's instructions were counted.");

  /** @type {(symbol: number) => Promise<Instructions>} */
  const codeOf = async (symbol) => (await loadData(symbols.part[symbol])).symbols[symbols.slot[symbol]];
  const line = await selectedLine(profile, row);
  /** @type {(code: Instructions, at: number) => boolean} */
  const isOfLine = (code, at) =>
    code.function[at] === index && code.file[at] === line?.file && code.line[at] === line.line;
  // Not every copy of an inlined function has every line of it.
  async function holderOfLine() {
    for (const symbol of line ? holders : []) {
      const code = await codeOf(symbol);
      if (code.line.some((_, at) => isOfLine(code, at))) return symbol;
    }
    return holders[0];
  }
  const opening = await holderOfLine();

  const book = new AddressBook(holders, (symbol) => symbols.name[symbol]);
  const current = () => book.named("symbol") ?? (setting("address") ? holders[0] : opening);
  return slot(current, async () => {
    const symbol = current();
    const names = holders.map((each) => shortName(symbols.name[each]));
    const choose = (/** @type {number} */ at) => go({ symbol: book.key(holders[at]), address: "" });
    const code = await codeOf(symbol);
    return codeListing(profile, code, await sourcesOf(profile, code), {
      own: index,
      title:
        holders.length > 1
          ? menu("Symbol", names, holders.indexOf(symbol), choose)
          : html("span", "path", nameLabel(symbols.name[symbol])),
      symbol: symbol === holders[0] ? "" : book.key(symbol),
      isOfLine: (at) => isOfLine(code, at),
    });
  });
}

/**
 * @param {Profile} profile
 * @param {Instructions} code
 * @returns {Promise<Map<number, string[]>>} By file.
 */
async function sourcesOf(profile, code) {
  const sources = new Map();
  for (const file of new Set(code.file)) {
    const part = profile.data.files[file]?.text ?? null;
    if (part !== null) sources.set(file, await loadLines(part));
  }
  return sources;
}

/**
 * Each run of instructions comes after the source line that it was made from.
 * @param {Instructions} code
 */
function rowsOf(code) {
  /** @type {Row[]} */
  const rows = [];
  code.line.forEach((line, at) => {
    if (code.afterGap[at]) rows.push({ kind: "gap", at });
    const moved = line !== code.line[at - 1] || code.file[at] !== code.file[at - 1];
    if (moved && line !== 0 && code.file[at] >= 0) rows.push({ kind: "source", at });
    rows.push({ kind: "instruction", at });
  });
  return rows;
}

/**
 * @param {Profile} profile
 * @param {Instructions} code
 * @param {Map<number, string[]>} sources
 * @param {object} options
 * @param {number} options.own The function that was asked for.
 * @param {HTMLElement} options.title
 * @param {string} options.symbol The symbol's name in an address.
 * @param {(at: number) => boolean} options.isOfLine Whether an instruction is of the line selected in the source.
 */
function codeListing(profile, code, sources, { own, title, symbol, isOfLine }) {
  let address = 0n;
  const addresses = code.addressStep.map((step) => (address = BigInt.asUintN(64, address + BigInt(step))).toString(16));
  const rows = rowsOf(code);
  const instructionRows = [...rows.keys()].filter((row) => rows[row].kind === "instruction");
  const costs = new Map(instructionRows.map((row, at) => [row, BigInt(code.costs[profile.event][at])]));
  const margin = new HeatMargin(costs, profile.total);
  const isOwn = (/** @type {number} */ row) => code.function[rows[row].at] === own;
  // Inlined into a large symbol, the function is a few of its rows; the others start folded.
  const ownRows = instructionRows.filter(isOwn);
  const hot = ownRows.length > 0 ? margin.ranked.filter(isOwn) : margin.ranked;
  const opening = [...hot, ...ownRows].find((row) => isOfLine(rows[row].at)) ?? hot[0] ?? -1;

  /** @param {number} row */
  function render(row) {
    const { kind, at } = rows[row];
    if (kind === "gap") return html("div", "aside", html("span", "remark", "⋯ did not run"));
    if (kind === "instruction") {
      const [, mnemonic, operands] = /^(\S*)\s*(.*)/.exec(code.text[at]) ?? [];
      const text = html("code", {}, html("span", "keyword", mnemonic.padEnd(7)), ` ${operands}`);
      return html("div", {}, ...margin.cells(row), html("span", "numeric place", addresses[at]), text);
    }
    const name = profile.data.files[code.file[at]].path.replace(/.*\//, "");
    const text = sources.get(code.file[at])?.[code.line[at] - 1] ?? "";
    const inlined = !isOwn(row) && html("span", "tag", nameLabel(profile.data.functions[code.function[at]].name));
    const place = html("span", "faint", `${name}:${code.line[at]}`);
    return html("div", "aside", html("span", "remark", place, inlined, highlighted(text.trim())));
  }

  return listing({
    className: "source",
    label: "Machine code",
    tools: [title],
    heading: heatHeading(profile.eventName, "Address", "Instruction"),
    widths: { "--count": margin.width, "--place": Math.max(addresses[addresses.length - 1].length, 7) },
    rowCount: rows.length,
    wanted: ownRows.length > 0 ? ownRows : instructionRows,
    render,
    belongsWith(row, cursor) {
      const [at, other] = [rows[row].at, rows[cursor].at];
      const isSameLine = code.line[at] === code.line[other] && code.file[at] === code.file[other];
      return isSameLine && code.line[at] !== 0 && rows[row].kind === "instruction";
    },
    marks: margin.marks(),
    stops: { noun: "hot instruction", rows: hot, ranked: true },
    cursor() {
      const [digits, above = "0"] = setting("address").split("-");
      const row = instructionRows[addresses.indexOf(digits)];
      return row === undefined ? opening : row - (Number.parseInt(above, 10) || 0);
    },
    settings(row) {
      const { at } = rows[row];
      const above = instructionRows[at] - row;
      // The source follows in turn, as far as the instruction is the function's own.
      const hasLine = isOwn(row) && code.file[at] >= 0 && code.line[at] !== 0;
      const place = hasLine && { file: profile.data.files[code.file[at]].path, line: code.line[at] };
      return { ...place, symbol, address: addresses[at] + (above > 0 ? `-${above}` : "") };
    },
  });
}
