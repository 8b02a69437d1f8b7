// Averages a series where it changes faster than a chart can show, as lines would make short bursts look like a full link.

/** @import { Series } from "./data.js" */

/**
 * Each stretch of `width` gets its mean if changes crowd there: three within twice that. So a lone burst stays.
 * @param {Series} points with one at each end of the chart
 * @param {number} width
 * @returns {Series | undefined} nothing if there is no such stretch
 */
export function smoothed(points, width) {
  const [first, last] = [points[0][0], points.length - 1];
  const stretchOf = (/** @type {number} */ index) => Math.floor((points[index][0] - first) / width);
  const startsCrowd = (/** @type {number} */ index) =>
    index > 0 && index + 2 < last && points[index + 2][0] - points[index][0] < 2 * width;
  /** @type {Series} */
  const result = [points[0]];
  let isSmoothed = false;
  for (let from = 1, to = 1; from < last; from = to) {
    while (to < last && stretchOf(to) === stretchOf(from)) to++;
    if (![from - 2, from - 1, from, to - 1].some(startsCrowd)) {
      result.push(...points.slice(from, to));
      continue;
    }
    const start = first + stretchOf(from) * width;
    const end = Math.min(start + width, points[last][0]);
    let area = 0;
    for (let index = from - 1; index < to; index++)
      area += points[index][1] * (Math.min(end, points[index + 1][0]) - Math.max(start, points[index][0]));
    // What would hold for no time before this stretch is left out, or its edge would be drawn as a spike.
    if (start - result[result.length - 1][0] < width * 1e-6) result.pop();
    result.push([start, area / (end - start)]);
    if (end < points[last][0]) result.push([end, points[to - 1][1]]);
    isSmoothed = true;
  }
  return isSmoothed ? [...result, [points[last][0], result[result.length - 1][1]]] : undefined;
}
