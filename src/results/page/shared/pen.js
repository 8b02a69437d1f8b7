// What every chart is drawn with. A pen draws on a canvas, for the screen and PNG, or in an SVG, for files and print.

import { MUTED, PAPER, resolved } from "./colours.js";
import { between, distance } from "./geometry.js";

/** @import { Colour } from "./colours.js" */
/** @import { Box, Point } from "./geometry.js" */
/** @typedef {"left" | "center" | "right"} Align */
/** @typedef {{size?: number, isBold?: boolean}} Font */
/** @typedef {{fill?: Colour, stroke?: Colour, width?: number, dash?: number[]}} Style */
/**
 * @typedef {object} Pen
 * @property {number} opacity of all that is drawn from now on
 * @property {(points: Point[], style: Style) => void} path
 * @property {(from: Point, bend: Point, to: Point, style: Style) => void} curve
 * @property {(centre: Point, radius: number, style: Style) => void} disc
 * @property {(box: Box, style: Style) => void} box
 * @property {(text: string, baseline: Point, align: Align, font: Font, style: Style) => void} text
 * @property {(clip: Box, shift: Point, draw: () => void) => void} group `clip` is shifted too
 */

/** Fonts that have the same widths, and one of which any program finds. */
export const FONT_FAMILY = "Arial, Helvetica, 'Liberation Sans', sans-serif";
export const FONT_SIZE = 12;

const fontName = (/** @type {Font} */ { size = FONT_SIZE, isBold }) =>
  `${isBold ? "bold " : ""}${size}px ${FONT_FAMILY}`;
const contextOf = (/** @type {HTMLCanvasElement} */ canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const measurer = contextOf(document.createElement("canvas"));

/** @type {(text: string, font?: Font) => number} */
export function textWidth(text, font = {}) {
  measurer.font = fontName(font);
  return measurer.measureText(text).width;
}

/**
 * Clears the canvas, and gives it `density` pixels for each of the drawing's.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size
 * @param {number} density
 * @param {boolean} isDark
 * @returns {Pen}
 */
export function canvasPen(canvas, { width, height }, density, isDark) {
  [canvas.width, canvas.height] = [Math.round(width * density), Math.round(height * density)];
  const context = contextOf(canvas);
  context.scale(density, density);
  context.lineJoin = "round";
  /** @type {Style} */
  const inUse = {};

  /** @type {(style: Style, fillIt: () => void, strokeIt: () => void) => void} */
  function apply({ fill, stroke, width = 1, dash = [] }, fillIt, strokeIt) {
    context.globalAlpha = pen.opacity;
    // Parsing a colour takes longer than filling a bar with it.
    if (fill && fill !== inUse.fill) context.fillStyle = resolved((inUse.fill = fill), isDark);
    if (fill) fillIt();
    if (!stroke) return;
    [context.strokeStyle, context.lineWidth] = [resolved(stroke, isDark), width];
    context.setLineDash(dash);
    strokeIt();
  }

  /** @type {(style: Style, trace: () => void) => void} */
  function shape(style, trace) {
    context.beginPath();
    trace();
    apply(
      style,
      () => context.fill(),
      () => context.stroke(),
    );
  }

  /** @type {Pen} */
  const pen = {
    opacity: 1,
    path: (points, style) => shape(style, () => points.forEach(({ x, y }) => context.lineTo(x, y))),
    curve: (from, bend, to, style) =>
      shape(style, () => {
        context.moveTo(from.x, from.y);
        context.quadraticCurveTo(bend.x, bend.y, to.x, to.y);
      }),
    disc: ({ x, y }, radius, style) => shape(style, () => context.arc(x, y, radius, 0, 2 * Math.PI)),
    box: ({ x, y, width, height }, style) =>
      apply(
        style,
        () => context.fillRect(x, y, width, height),
        () => context.strokeRect(x, y, width, height),
      ),
    text(text, { x, y }, align, font, style) {
      [context.font, context.textAlign] = [fontName(font), align];
      apply(
        style,
        () => context.fillText(text, x, y),
        () => context.strokeText(text, x, y),
      );
    },
    group(clip, shift, draw) {
      context.save();
      context.translate(shift.x, shift.y);
      context.beginPath();
      context.rect(clip.x, clip.y, clip.width, clip.height);
      context.clip();
      draw();
      context.restore();
      inUse.fill = undefined;
    },
  };
  return pen;
}

/** @type {(pen: Pen, box: Box, draw: () => void) => void} */
export const clipped = (pen, box, draw) => pen.group(box, { x: 0, y: 0 }, draw);

/** @type {(pen: Pen, opacity: number, draw: () => void) => void} */
export function faded(pen, opacity, draw) {
  pen.opacity = opacity;
  draw();
  pen.opacity = 1;
}

/** @type {(pen: Pen, points: Point[], colour: Colour, width?: number, dash?: number[]) => void} */
export const strokeLine = (pen, points, stroke, width, dash) => pen.path(points, { stroke, width, dash });

/** @type {(pen: Pen, from: Point, tip: Point, size: number, colour: Colour) => void} */
export function fillArrowhead(pen, from, tip, size, fill) {
  const angle = Math.atan2(from.y - tip.y, from.x - tip.x);
  const corners = [angle - 0.4, angle + 0.4].map((it) => ({
    x: tip.x + size * Math.cos(it),
    y: tip.y + size * Math.sin(it),
  }));
  pen.path([tip, ...corners], { fill });
}

/**
 * The bend keeps an arrow apart from the one that answers it.
 * @type {(from: Point, to: Point) => Point}
 */
export const bendOf = (a, b) => ({ x: (a.x + b.x) / 2 + (b.y - a.y) * 0.14, y: (a.y + b.y) / 2 - (b.x - a.x) * 0.14 });

/**
 * It stops at the edge of the disc of that `radius` around `to`.
 * @type {(pen: Pen, from: Point, to: Point, radius: number, colour: Colour, width: number) => void}
 */
export function drawBentArrow(pen, from, to, radius, colour, width) {
  const [bend, head] = [bendOf(from, to), Math.min(2 + 4 * width, 7 + 1.5 * width)];
  const short = (/** @type {number} */ gap) => between(to, bend, Math.min(0.9, gap / distance(to, bend)));
  pen.curve(from, bend, short(radius + 0.6 * head), { stroke: colour, width });
  fillArrowhead(pen, bend, short(radius + 1), head, colour);
}

/** @type {(pen: Pen, centre: Point, reach: number, colour: Colour) => void} */
export function strokeCross(pen, { x, y }, reach, colour) {
  for (const slope of [1, -1]) {
    const ends = [-reach, reach].map((aside) => ({ x: x + aside, y: y + slope * aside }));
    strokeLine(pen, ends, colour, 2);
  }
}

/**
 * A halo keeps the text legible over lines.
 * @param {Pen} pen
 * @param {string} text
 * @param {Point} at at half the height of the text
 * @param {Align} align
 * @param {Font & {colour?: Colour, hasHalo?: boolean}} look
 */
export function fillLabel(pen, text, { x, y }, align, { colour = MUTED, hasHalo, ...font } = {}) {
  const baseline = { x, y: y + 0.35 * (font.size ?? FONT_SIZE) };
  if (hasHalo) pen.text(text, baseline, align, font, { stroke: PAPER, width: 3 });
  pen.text(text, baseline, align, font, { fill: colour });
}
