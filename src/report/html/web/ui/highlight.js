// Enough colour to read C, C++, Rust and Go by. It sees one line at a time, since only the rows in sight exist.

import { html } from "./dom.js";

/** Generated code can have lines of megabytes. */
const longestLine = 2000;

const keywords = `alignas alignof as asm auto bool break case catch char class const constexpr continue default defer
  delete do double else enum extern false float fn for func goto if impl import inline int let long loop match mod mut
  namespace new noexcept nullptr operator package private protected pub public range register return self short signed
  sizeof static struct switch template this throw trait true try typedef typename union unsafe unsigned use using var
  virtual void volatile while`.split(/\s+/);

const kinds = ["comment", "string", "keyword", "number"];
const token = new RegExp(
  [
    // A line that starts with a star, and does not dereference, is taken to be inside a block comment.
    /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*+(?:\s(?!.*;\s*$).*|\*\s.*|\/|\**$))/.source,
    /("(?:\\.|[^"\\])*"|'(?:\\.[^']{0,8}|[^'\\])')/.source,
    `(^\\s*#\\s*[a-z]+|\\b(?:${keywords.join("|")})\\b)`,
    /(\b\d[\w.]*)/.source,
  ].join("|"),
  "g",
);

/**
 * @param {string} whole
 * @param {[number, number]} edited The columns to mark.
 */
export function highlighted(whole, edited = [0, 0]) {
  // An edit far into such a line is shown at the expense of the line's start.
  const skipped = whole.length > longestLine && edited[0] > longestLine / 2 ? edited[0] - longestLine / 2 : 0;
  const rest = skipped > 0 ? `…${whole.slice(skipped + 1)}` : whole;
  const [from, to] = edited.map((column) => column - skipped);
  const line = rest.length > longestLine ? `${rest.slice(0, longestLine)}…` : rest;
  const code = html("code");
  let written = 0;
  /** @type {(end: number, className?: string) => void} */
  const writeUpTo = (end, className) => {
    for (const stop of [Math.min(from, end), Math.min(to, end), end]) {
      if (stop <= written) continue;
      const text = line.slice(written, stop);
      const piece = className ? html("span", className, text) : text;
      code.append(written >= from && written < to ? html("mark", {}, piece) : piece);
      written = stop;
    }
  };
  for (const match of line.matchAll(token)) {
    const start = match.index ?? 0;
    writeUpTo(start);
    writeUpTo(start + match[0].length, kinds[match.slice(1).findIndex(Boolean)]);
  }
  writeUpTo(line.length);
  return code;
}
