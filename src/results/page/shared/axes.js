// Scales, their ticks and grids, and ramps of colour.

import { RULE, fillLabel, strokeLine } from "./surface.js";

/** @import { Pen } from "./surface.js" */
/** @typedef {[number, number]} Range */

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
  const { values, step } = scale.ticks(90);
  for (const value of values) {
    const x = Math.round(scale.pixel(value)) + 0.5;
    strokeLine(
      pen,
      span.map((y) => ({ x, y })),
      RULE,
      1,
    );
    fillLabel(pen, show(value, step), { x, y: labelY }, "center");
  }
}

/**
 * Horizontal grid lines across `span`, with labels to their left.
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {Range} span
 * @param {(value: number) => string} show
 */
export function drawYAxis(pen, scale, span, show) {
  for (const value of scale.ticks(28).values) {
    const y = Math.round(scale.pixel(value)) + 0.5;
    strokeLine(
      pen,
      span.map((x) => ({ x, y })),
      RULE,
      1,
    );
    fillLabel(pen, show(value), { x: span[0] - 8, y }, "right");
  }
}

/**
 * @param {string[]} stops colours as `#rrggbb`, evenly spaced
 * @returns {{at: (fraction: number) => string, gradient: string}}
 */
export function colourRamp(stops) {
  const channels = stops.map((stop) => [1, 3, 5].map((start) => parseInt(stop.slice(start, start + 2), 16)));
  const at = (/** @type {number} */ fraction) => {
    const position = Math.max(0, Math.min(1, fraction)) * (stops.length - 1);
    const index = Math.min(Math.floor(position), stops.length - 2);
    const mixed = channels[index].map(
      (low, channel) => low + (channels[index + 1][channel] - low) * (position - index),
    );
    return `rgb(${mixed.map(Math.round).join(" ")})`;
  };
  return { at, gradient: `linear-gradient(to right, ${stops.join(", ")})` };
}
