// Light or dark is the reader's choice rather than the link's, so it is kept in the browser and not in the address.

const storageKey = "whittle-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export const isDark = () => root.dataset.theme === "dark";

/** @param {(storage: Storage) => string | null | void} action */
function withStorage(action) {
  try {
    return action(localStorage);
  } catch (denied) {
    return null; // CI servers show artifacts in a sandboxed frame, which has no storage.
  }
}

/** @param {() => void} onChange */
export function watchTheme(onChange) {
  const system = () => (systemIsDark.matches ? "dark" : "light");
  root.dataset.theme = withStorage((storage) => storage.getItem(storageKey)) || system();
  systemIsDark.onchange = () => (root.dataset.theme = system());
  new MutationObserver(onChange).observe(root, { attributeFilter: ["data-theme"] });
}

export function toggleTheme() {
  const theme = isDark() ? "light" : "dark";
  root.dataset.theme = theme;
  const followsSystem = isDark() === systemIsDark.matches;
  withStorage((storage) => (followsSystem ? storage.removeItem(storageKey) : storage.setItem(storageKey, theme)));
}
