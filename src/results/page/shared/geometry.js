// Points and distances, in CSS pixels.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** @type {(x: number, ...ends: number[]) => Point[]} */
export const upright = (x, ...ends) => ends.map((y) => ({ x, y }));
/** @type {(y: number, ...ends: number[]) => Point[]} */
export const level = (y, ...ends) => ends.map((x) => ({ x, y }));

/** @type {(point: Point, box: Box) => boolean} */
export const isInside = ({ x, y }, box) =>
  x >= box.x && y >= box.y && x <= box.x + box.width && y <= box.y + box.height;

/**
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * @param {Point} a
 * @param {Point} b
 * @param {number} fraction
 * @returns {Point}
 */
export function between(a, b, fraction) {
  return { x: a.x + (b.x - a.x) * fraction, y: a.y + (b.y - a.y) * fraction };
}

/**
 * @param {Point} point
 * @param {Point} a
 * @param {Point} b
 */
export function distanceToLine(point, a, b) {
  const along = ((point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y)) / (distance(a, b) ** 2 || 1);
  return distance(point, between(a, b, Math.max(0, Math.min(1, along))));
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} distanceOf
 * @param {number} reach
 */
export function nearest(items, distanceOf, reach) {
  let best;
  for (const item of items) {
    const away = distanceOf(item);
    if (away < reach) [best, reach] = [item, away];
  }
  return best;
}
