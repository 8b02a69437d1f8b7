// A chart as a file: a picture with its title and legend, or its data.

import { INK, PAPER } from "./colours.js";
import { element } from "./dom.js";
import { KEY_HEIGHT, drawKey, flowKeys } from "./legend.js";
import { canvasPen, fillLabel, textWidth } from "./pen.js";
import { drawSvg } from "./svg.js";

/** @import { Key } from "./legend.js" */
/** @import { Font, Pen } from "./pen.js" */
/** @typedef {(string | number | null | undefined)[][]} Rows the first has the columns' names */
/**
 * @typedef {object} Picture
 * @property {string} title
 * @property {string[]} notes lines below the title
 * @property {Key[]} keys
 * @property {{width: number, height: number}} size of what `paint` draws
 * @property {(pen: Pen) => void} paint
 */

const SHEET_MARGIN = 16;
const PNG_DENSITY = 2;
const TITLE_FONT = { size: 16, isBold: true };
const MOST_LINES_A_TEXT = 4;

/** @type {(text: string, font: Font, width: number) => string[]} */
function wrapped(text, font, width) {
  const lines = [""];
  for (const word of text.match(/\S{1,50}\s*/gu) ?? []) {
    if (textWidth(lines.at(-1) + word, font) > width) lines.push("");
    lines[lines.length - 1] += word;
  }
  if (lines.length > MOST_LINES_A_TEXT) lines[MOST_LINES_A_TEXT - 1] += "…";
  return lines.slice(0, MOST_LINES_A_TEXT).map((line) => line.trim());
}

/**
 * The picture on white paper, between its title and its legend.
 * @param {Picture} picture
 */
function sheetOf({ title, notes, keys, size, paint }) {
  const heading = [
    ...wrapped(title, TITLE_FONT, size.width).map((text) => ({ text, look: { ...TITLE_FONT, colour: INK } })),
    ...notes.flatMap((note) => wrapped(note, {}, size.width)).map((text) => ({ text, look: {} })),
  ];
  const placed = flowKeys(keys, size.width);
  const top = SHEET_MARGIN + heading.length * KEY_HEIGHT + 8;
  const bottom = top + size.height + 8;
  const height = bottom + ((placed.at(-1)?.line ?? -1) + 1) * KEY_HEIGHT + SHEET_MARGIN;
  const whole = { x: 0, y: 0, width: size.width + 2 * SHEET_MARGIN, height };
  /** @param {Pen} pen */
  function draw(pen) {
    pen.box(whole, { fill: PAPER });
    heading.forEach(({ text, look }, line) =>
      fillLabel(pen, text, { x: SHEET_MARGIN, y: SHEET_MARGIN + (line + 0.5) * KEY_HEIGHT }, "left", look),
    );
    pen.group({ x: 0, y: 0, ...size }, { x: SHEET_MARGIN, y: top }, () => paint(pen));
    for (const { key, label, x, line } of placed)
      drawKey(pen, key, label, SHEET_MARGIN + x, bottom + (line + 0.5) * KEY_HEIGHT);
  }
  return { whole, draw };
}

/** @type {(title: string, extension: string, contents: Blob) => void} */
function download(title, extension, contents) {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["chart"];
  const link = element("a", "");
  [link.download, link.href] = [`${words.join("-").slice(0, 60)}.${extension}`, URL.createObjectURL(contents)];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {Picture} picture */
export function saveSvg(picture) {
  const { whole, draw } = sheetOf(picture);
  const markup = new XMLSerializer().serializeToString(drawSvg(picture.title, whole, draw));
  download(
    picture.title,
    "svg",
    new Blob(['<?xml version="1.0" encoding="UTF-8"?>\n', markup], { type: "image/svg+xml" }),
  );
}

/** @param {Picture} picture */
export function savePng(picture) {
  const [{ whole, draw }, canvas] = [sheetOf(picture), element("canvas", "")];
  draw(canvasPen(canvas, whole, PNG_DENSITY, false));
  canvas.toBlob((blob) => blob && download(picture.title, "png", blob));
}

/**
 * Text that a spreadsheet would take for a formula gets a `'` in front, as in the files that the commands write.
 * @param {Rows[number][number]} value
 */
function csvCell(value) {
  if (typeof value !== "string") return `${value ?? ""}`;
  const text = /^([\t\r]|\s*[=+\-@])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @type {(title: string, rows: Rows) => void} */
export function saveCsv(title, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\n`);
  download(title, "csv", new Blob(lines, { type: "text/csv" }));
}
