// The axes of a chart: even, logarithmic, or of names.

import { Scale } from "../../../results/page/shared/axes.js";

/** @import { Range } from "../../../results/page/shared/axes.js" */
/** @typedef {[value: number, label: string]} Tick */
/** @typedef {{pixel: (value: number) => number, ticks: Tick[], isLog: boolean, hasNames?: boolean}} Ruler */
/** @typedef {(values: number[], pixels: Range) => Ruler} Ruling makes a ruler that has room for the values */

const MARGIN = 0.05;
/** The least pixels between two ticks of an even axis that runs across, and of one that runs up. */
const [ACROSS, UP] = [60, 32];
/** Values that span more than this factor get a logarithmic axis. */
const WIDE = 20;

/**
 * @param {number[]} values
 * @returns {Range}
 */
function extent(values) {
  return values.reduce(([low, high], it) => [Math.min(low, it), Math.max(high, it)], [Infinity, -Infinity]);
}

/** @param {number[]} values */
export function spansWidely(values) {
  const [low, high] = extent(values);
  return low > 0 && high > WIDE * low;
}

/**
 * Whether they grow by factors rather than by sums.
 * @param {number[]} values
 */
export function growsByFactors(values) {
  const sorted = [...new Set(values)].sort((a, b) => a - b);
  const [low, middle, high] = [0, (sorted.length - 1) >> 1, sorted.length - 1].map((index) => sorted[index]);
  const part = ((sorted.length - 1) >> 1) / (sorted.length - 1);
  const [bySums, byFactors] = [low + (high - low) * part, low * (high / low) ** part];
  return low > 0 && sorted.length > 2 && Math.abs(middle - byFactors) < Math.abs(middle - bySums);
}

/**
 * @param {Range} values
 * @param {Range} pixels
 */
function roomyScale([low, high], pixels) {
  const room = MARGIN * (high - low) || 0.5;
  return new Scale([low - room, high + room], pixels);
}

/**
 * With round ticks. An even one includes 0.
 * @param {boolean} isLog
 * @param {(value: number) => string} show
 * @returns {Ruling}
 */
export function measuring(isLog, show) {
  return (values, pixels) => {
    if (!isLog) {
      const scale = roomyScale(extent([0, ...values]), pixels);
      const round = scale.ticks(pixels[0] < pixels[1] ? ACROSS : UP).values;
      const kept = values.some((it) => it < 0) ? round : round.filter((it) => it >= 0);
      return { isLog, pixel: (value) => scale.pixel(value), ticks: kept.map((it) => [it, show(it)]) };
    }
    const scale = roomyScale(extent(values.filter((it) => it > 0).map(Math.log10)), pixels);
    const [low, high] = scale.values;
    const powers = Array.from({ length: Math.ceil(high - low) + 1 }, (_, index) => 10 ** (Math.floor(low) + index));
    const decade = Math.abs(scale.slope);
    const factors = decade > 500 ? [1, 1.5, 2, 3, 4, 5, 7] : decade > 80 ? [1, 2, 5] : [1];
    const round = powers.flatMap((power) => factors.map((factor) => factor * power));
    const inside = round.filter((it) => Math.log10(it) >= low && Math.log10(it) <= high);
    const pixel = (/** @type {number} */ value) => scale.pixel(value > 0 ? Math.log10(value) : low);
    return { isLog, pixel, ticks: inside.map((it) => [it, show(it)]) };
  };
}

/**
 * With the given ticks, and room for all of them.
 * @param {boolean} isLog
 * @param {Tick[]} ticks
 * @returns {Ruling}
 */
export function stepping(isLog, ticks) {
  const warp = isLog ? Math.log10 : Number;
  return (values, pixels) => {
    const scale = roomyScale(extent([...values, ...ticks.map(([value]) => value)].map((it) => warp(it))), pixels);
    return { isLog, pixel: (value) => scale.pixel(warp(value)), ticks: ticks.toSorted(([a], [b]) => a - b) };
  };
}
