// Colours that have a light and a dark form, and which of the two the page is in.

/** @typedef {string} Colour `#rrggbb`, or what `themed` gives. Style sheets understand both. */

/** @type {(light: string, dark: string) => Colour} */
export const themed = (light, dark) => `light-dark(${light}, ${dark})`;

export const PAPER = themed("#ffffff", "#161d2b");
export const INK = themed("#1f2937", "#e5e9f0");
export const MUTED = themed("#64748b", "#9aa8bd");
export const RULE = themed("#e2e8f0", "#2b3648");
export const FRAME = themed("#c7d5ea", "#3d4f6e");
export const BLUE = themed("#2563eb", "#60a5fa");
export const ORANGE = themed("#ea580c", "#fb923c");
export const RED = themed("#dc2626", "#f87171");
export const PURPLE = themed("#9333ea", "#c084fc");

const RAMP_STEPS = 48;
export const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The page's own choice goes before the system's. */
export function isDarkPage() {
  const { theme } = document.documentElement.dataset;
  return theme ? theme === "dark" : prefersDark.matches;
}

/**
 * As `#rrggbb`.
 * @param {Colour} colour
 * @param {boolean} isDark
 */
export function resolved(colour, isDark) {
  if (colour.startsWith("#")) return colour;
  const start = isDark ? colour.lastIndexOf("#") : colour.indexOf("#");
  return colour.slice(start, start + 7);
}

/**
 * Colours that lead evenly through the stops.
 * @param {Colour[]} stops
 */
export function colourRamp(...stops) {
  return Array.from({ length: RAMP_STEPS + 1 }, (_, step) => {
    const position = (step / RAMP_STEPS) * (stops.length - 1);
    const index = Math.min(Math.floor(position), stops.length - 2);
    const [light, dark] = [false, true].map((isDark) =>
      mixed(resolved(stops[index], isDark), resolved(stops[index + 1], isDark), position - index),
    );
    return themed(light, dark);
  });
}

/** @type {(ramp: Colour[], fraction: number) => Colour} */
export const shadeOf = (ramp, fraction) => ramp[Math.round(Math.max(0, Math.min(1, fraction)) * RAMP_STEPS)];

/** @type {(from: string, to: string, fraction: number) => string} */
function mixed(from, to, fraction) {
  const channels = [1, 3, 5].map((start) => {
    const [low, high] = [from, to].map((colour) => parseInt(colour.slice(start, start + 2), 16));
    return Math.round(low + (high - low) * fraction);
  });
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}
