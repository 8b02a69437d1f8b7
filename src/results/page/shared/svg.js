// The pen that draws an SVG on a light ground. It keeps to SVG 1.1 without style sheets, which any program opens.

import { resolved } from "./colours.js";
import { FONT_FAMILY, FONT_SIZE } from "./pen.js";

/** @import { Point } from "./geometry.js" */
/** @import { Pen, Style } from "./pen.js" */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

const ANCHORS = { left: "start", center: "middle", right: "end" };
/** Control characters and the like, with which a file would not be XML. */
const NOT_XML = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

let clipCount = 0;

const hundredths = (/** @type {number} */ amount) => Math.round(amount * 100) / 100;
const coordinates = (/** @type {Point[]} */ points) =>
  points.map(({ x, y }) => `${hundredths(x)},${hundredths(y)}`).join(" ");

/** @type {(tag: string, attributes: Attributes, ...children: (Node | string)[]) => SVGElement} */
function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false)
      made.setAttribute(name, `${typeof value === "number" ? hundredths(value) : value}`);
  }
  made.append(...children.map((child) => (typeof child === "string" ? child.replace(NOT_XML, " ") : child)));
  return made;
}

/**
 * @param {string} title
 * @param {{width: number, height: number}} size
 * @param {(pen: Pen) => void} paint
 */
export function drawSvg(title, { width, height }, paint) {
  const defaults = { fill: "none", "stroke-linejoin": "round", "font-family": FONT_FAMILY, "font-size": FONT_SIZE };
  const svg = svgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, ...defaults },
    svgElement("title", {}, title),
  );
  let parent = svg;

  /** @type {(tag: string, attributes: Attributes, style: Style, ...text: string[]) => void} */
  function add(tag, attributes, { fill, stroke, width, dash }, ...text) {
    const look = {
      fill: fill && resolved(fill, false),
      stroke: stroke && resolved(stroke, false),
      "stroke-width": stroke && width,
      "stroke-dasharray": dash?.join(" ") || undefined,
      opacity: pen.opacity < 1 && pen.opacity,
    };
    parent.append(svgElement(tag, { ...attributes, ...look }, ...text));
  }

  /** @type {Pen} */
  const pen = {
    opacity: 1,
    path: (points, style) => points.length > 1 && add("polyline", { points: coordinates(points) }, style),
    curve: (from, bend, to, style) => add("path", { d: `M${coordinates([from])} Q${coordinates([bend, to])}` }, style),
    disc: ({ x, y }, radius, style) => add("circle", { cx: x, cy: y, r: radius }, style),
    box: (box, style) => add("rect", box, style),
    text(text, { x, y }, align, { size, isBold }, style) {
      add(
        "text",
        { x, y, "text-anchor": ANCHORS[align], "font-size": size, "font-weight": isBold && "bold" },
        style,
        text,
      );
    },
    group(clip, shift, draw) {
      const [outer, id] = [parent, `clip${clipCount++}`];
      parent = svgElement("g", { "clip-path": `url(#${id})` });
      const clipPath = svgElement("clipPath", { id }, svgElement("rect", clip));
      outer.append(svgElement("g", { transform: `translate(${coordinates([shift])})` }, clipPath, parent));
      draw();
      parent = outer;
    },
  };
  paint(pen);
  return svg;
}
