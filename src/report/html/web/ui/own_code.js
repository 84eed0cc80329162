// A page opens on the user's own code where it can, since that is what they can change.

import { loadTable } from "./parts.js";

/** @type {Set<string>} */
let librarySources = new Set();

export async function loadLibrarySources() {
  librarySources = new Set(await loadTable("library-sources"));
}

/**
 * Whether a file came with the system, the toolchain or a package manager.
 * @param {string} path
 */
export const isLibrarySource = (path) => librarySources.has(path);
