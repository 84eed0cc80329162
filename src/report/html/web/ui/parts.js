// Unpacks the page's data, a part at a time. The other end is ../../page.h.

/** @typedef {number} Part */

/**
 * @template Value
 * @param {(text: string) => Value} parse
 * @returns {(id: string) => Promise<Value>}
 */
function loader(parse) {
  /** @type {Map<string, Promise<Value>>} */
  const loaded = new Map();
  return (id) => {
    const value = loaded.get(id) ?? unpack(id).then(parse);
    loaded.set(id, value);
    return value;
  };
}

/** @param {string} id */
async function unpack(id) {
  const binary = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  // Debian's TypeScript is older than this class.
  const inflate = new /** @type {any} */ (window).DecompressionStream("deflate");
  return new Response(new Response(bytes).body?.pipeThrough(inflate)).text();
}

const loadJson = loader(JSON.parse);
const loadText = loader((text) => text.split("\n"));

/** @type {(part: Part) => Promise<any>} */
export const loadData = (part) => loadJson(`part-${part}`);

/** @param {Part} part */
export const loadLines = (part) => loadText(`part-${part}`);

/** @type {(name: string) => Promise<any>} */
export const loadTable = (name) => loadJson(`table-${name}`);

export const mainPart = () => Number(document.body.dataset.main);
