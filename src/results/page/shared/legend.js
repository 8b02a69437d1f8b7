// A chart's legend, as part of the page and as part of a saved picture.

import { INK } from "./colours.js";
import { element } from "./dom.js";
import { shortened } from "./format.js";
import { level } from "./geometry.js";
import { fillLabel, strokeLine, textWidth } from "./pen.js";

/** @import { Colour } from "./colours.js" */
/** @import { Pen } from "./pen.js" */
/** @typedef {[label: string, colour: Colour | Colour[], look?: "dashed" | "ring" | "dot"]} Key a list is a ramp */

const SWATCH = { width: 20, height: 9 };
export const KEY_HEIGHT = 18;
const LONGEST_KEY = 90;

/** @type {(keys: [isNeeded: boolean, key: Key][]) => Key[]} */
export const neededKeys = (keys) => keys.flatMap(([isNeeded, key]) => (isNeeded ? [key] : []));

/** @param {Key} key */
export function keyElement([label, colour, look]) {
  const swatch = element("i", `swatch ${look ?? ""}`);
  if (Array.isArray(colour)) swatch.style.background = `linear-gradient(to right, ${colour.join(", ")})`;
  else swatch.style.color = colour;
  return element("span", "key", swatch, label);
}

/**
 * The keys in lines of at most `width`, each with the number of its line.
 * @param {Key[]} keys
 * @param {number} width
 */
export function flowKeys(keys, width) {
  let [x, line] = [0, 0];
  return keys.map((key) => {
    const label = shortened(key[0], LONGEST_KEY);
    const room = SWATCH.width + 5 + textWidth(label);
    if (x > 0 && x + room > width) [x, line] = [0, line + 1];
    const placed = { key, label, x, line };
    x += room + 14;
    return placed;
  });
}

/** @type {(pen: Pen, key: Key, label: string, x: number, y: number) => void} */
export function drawKey(pen, [, colour, look], label, x, y) {
  const [shades, centre] = [[colour].flat(), { x: x + SWATCH.width / 2, y }];
  if (look === "dashed") strokeLine(pen, level(y, x, x + SWATCH.width), shades[0], 2, [5, 3]);
  else if (look) pen.disc(centre, 5, look === "dot" ? { fill: shades[0] } : { stroke: shades[0], width: 1.5 });
  else {
    shades.forEach((fill, index) => {
      const left = (index * SWATCH.width) / shades.length;
      pen.box({ x: x + left, y: y - SWATCH.height / 2, width: SWATCH.width - left, height: SWATCH.height }, { fill });
    });
  }
  fillLabel(pen, label, { x: x + SWATCH.width + 5, y }, "left", { colour: INK });
}
