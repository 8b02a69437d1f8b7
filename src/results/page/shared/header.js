// What every page starts with: its title, its command, and the switch between light and dark.

import { keepIndex, noteChange } from "./address.js";
import { isDarkPage } from "./colours.js";
import { part, say } from "./dom.js";
import { refreshFigures } from "./figure.js";

/** The first follows the system. */
const THEMES = ["", "light", "dark"];

/** @param {number} index */
function setTheme(index) {
  document.documentElement.dataset.theme = THEMES[index];
  refreshFigures();
  noteChange();
}

/** @param {{title: string, command: string}} page */
export function showHeader({ title, command }) {
  document.title = `${title} · gcs`;
  say("title", title);
  say("command", command);
  keepIndex("theme", THEMES.length, () => THEMES.indexOf(document.documentElement.dataset.theme ?? ""), setTheme);
  part("theme").addEventListener("click", () => setTheme(THEMES.indexOf(isDarkPage() ? "light" : "dark")));
}
