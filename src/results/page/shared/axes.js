// Scales, with their ticks and grids.

import { RULE } from "./colours.js";
import { level, upright } from "./geometry.js";
import { fillLabel, strokeLine, textWidth } from "./pen.js";

/** @import { Pen } from "./pen.js" */
/** @typedef {[number, number]} Range */

/** The room that a chart leaves for the last label of a horizontal axis. */
export const RIGHT_MARGIN = 24;

/** Maps a range of values evenly to one of pixels. */
export class Scale {
  /**
   * @param {Range} values
   * @param {Range} pixels
   */
  constructor(values, pixels) {
    this.values = values;
    this.pixels = pixels;
    this.slope = (pixels[1] - pixels[0]) / (values[1] - values[0] || 1);
  }

  /** @param {number} value */
  pixel(value) {
    return this.pixels[0] + (value - this.values[0]) * this.slope;
  }

  /** @param {number} pixel */
  value(pixel) {
    return this.values[0] + (pixel - this.pixels[0]) / this.slope;
  }

  /**
   * Round values, and the step between them.
   * @param {number} spacing the least, in pixels
   */
  ticks(spacing) {
    const least = spacing / Math.abs(this.slope);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [first, last] = [Math.ceil(this.values[0] / step - 1e-9), Math.floor(this.values[1] / step + 1e-9)];
    return { step, values: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step) };
  }
}

/**
 * Vertical grid lines across `span`, with labels at the height `labelY`.
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {Range} span
 * @param {number} labelY
 * @param {(value: number, step: number) => string} show
 */
export function drawXAxis(pen, scale, span, labelY, show) {
  const { values, step } = scale.ticks(Math.min(90, (scale.pixels[1] - scale.pixels[0]) / 4));
  let free = 0;
  for (const value of values) {
    const [x, label] = [Math.round(scale.pixel(value)) + 0.5, show(value, step)];
    const half = textWidth(label) / 2;
    strokeLine(pen, upright(x, ...span), RULE);
    if (x - half < free || x + half > scale.pixels[1] + RIGHT_MARGIN) continue;
    free = x + half + 8;
    fillLabel(pen, label, { x, y: labelY }, "center");
  }
}

/**
 * Horizontal grid lines across `span`, with labels to their left.
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {Range} span
 * @param {(value: number) => string} show empty for a value that gets no line
 */
export function drawYAxis(pen, scale, span, show) {
  for (const value of scale.ticks(28).values.filter(show)) {
    const y = Math.round(scale.pixel(value)) + 0.5;
    strokeLine(pen, level(y, ...span), RULE);
    fillLabel(pen, show(value), { x: span[0] - 8, y }, "right");
  }
}
