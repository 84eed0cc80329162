// Unpacks the page's data, a part at a time. The other end is ../../page.h.

/** @typedef {number} Part */

/**
 * @template Value
 * @param {(text: string) => Value} parse
 * @returns {(part: Part) => Promise<Value>}
 */
function loader(parse) {
  /** @type {Map<Part, Promise<Value>>} */
  const loaded = new Map();
  return (part) => {
    const value = loaded.get(part) ?? unpack(part).then(parse);
    loaded.set(part, value);
    return value;
  };
}

/** @param {Part} part */
async function unpack(part) {
  const binary = atob(document.getElementById(`part-${part}`)?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  // Debian's TypeScript is older than this class.
  const inflate = new /** @type {any} */ (window).DecompressionStream("deflate");
  return new Response(new Response(bytes).body?.pipeThrough(inflate)).text();
}

/** @type {(part: Part) => Promise<any>} */
export const loadData = loader(JSON.parse);

export const loadLines = loader((text) => text.split("\n"));

export const mainPart = () => Number(document.body.dataset.main);
