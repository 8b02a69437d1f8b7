// A chart or map with all that each has: a sharp canvas, a legend, gestures, and its forms for files and print.

import { isDarkPage, prefersDark } from "./colours.js";
import { button, element, part } from "./dom.js";
import { ZOOM_STEP, followKeys, followPointers } from "./gestures.js";
import { keyElement } from "./legend.js";
import { Lens } from "./lens.js";
import { canvasPen } from "./pen.js";
import { saveCsv, savePng, saveSvg } from "./saving.js";
import { drawSvg } from "./svg.js";

/** @import { Gestures, Zoomable } from "./gestures.js" */
/** @import { Key } from "./legend.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Picture, Rows } from "./saving.js" */
/**
 * @typedef {object} Content
 * @property {() => string} title
 * @property {() => string} [note] what a saved picture says below its title
 * @property {() => Key[]} keys
 * @property {(pen: Pen) => void} paint within the figure's `width` and `height`
 * @property {() => Rows} table the data that it shows, in base units
 */

/** That of a sheet of paper. No saved picture is narrower. */
const PRINT_WIDTH = 680;
const KEYS_HINT =
  "Arrow keys go through its items, Enter selects, plus and minus zoom, and Shift with an arrow moves it.";

/** @type {Figure[]} */
const allFigures = [];

export class Figure {
  width = 0;
  height = 0;
  #isDue = false;
  #legend = element("div", "legend");
  #shownKeys = "";
  #printed = element("div", "printed");

  /**
   * @param {HTMLCanvasElement} canvas the only child of a `.plot`; the style sheet sets its size
   * @param {Content & Gestures} content
   * @param {Zoomable} [view] what zooming changes, in place of the figure's `lens`
   */
  constructor(canvas, content, view) {
    this.canvas = canvas;
    this.content = content;
    /** @type {Lens} */
    this.lens = new Lens(this);
    this.#legend.id = `${canvas.id}-legend`;
    [canvas.role, canvas.ariaDescription] = ["application", KEYS_HINT];
    canvas.after(this.#printed);
    canvas.parentElement?.after(element("div", "bar caption", this.#legend, this.#tools(view ?? this.lens)));
    for (const follow of [followPointers, followKeys]) follow(canvas, content, view ?? this.lens);
    new ResizeObserver(() => this.#repaint()).observe(canvas);
    allFigures.push(this);
    this.refresh();
  }

  /** Repaints it, at most once a frame. */
  refresh() {
    if (!this.#isDue) requestAnimationFrame(() => this.#repaint());
    this.#isDue = true;
  }

  /**
   * Paper gets a drawing of its own width, which scales as a whole.
   * @param {boolean} isPrinting
   */
  preparePrint(isPrinting) {
    this.#printed.replaceChildren();
    if (!isPrinting || this.canvas.closest("[hidden]")) return;
    this.#withPicture(PRINT_WIDTH, ({ title, size, paint }) => this.#printed.append(drawSvg(title, size, paint)));
  }

  /** @param {Zoomable} view */
  #tools(view) {
    const { canvas, content } = this;
    const saving = (/** @type {(picture: Picture) => void} */ save) => () =>
      this.#withPicture(Math.max(PRINT_WIDTH, this.width), save);
    const tools = element(
      "div",
      "tools",
      button("+", () => view.zoom(ZOOM_STEP), "Zoom in"),
      button("−", () => view.zoom(1 / ZOOM_STEP), "Zoom out"),
      button("Fit", () => view.reset(), "Fit all of it"),
      button("SVG", saving(saveSvg), "Save as SVG"),
      button("PNG", saving(savePng), "Save as PNG"),
      button("CSV", () => saveCsv(content.title(), content.table()), "Save the data as CSV"),
    );
    tools.id = `${canvas.id}-tools`;
    return tools;
  }

  /**
   * Painting lays a figure out, so the screen is painted again afterwards.
   * @type {(width: number, use: (picture: Picture) => void) => void}
   */
  #withPicture(width, use) {
    const { title, note, keys, paint } = this.content;
    [this.width, this.height] = [width, parseFloat(getComputedStyle(this.canvas).height)];
    const notes = [note?.() ?? "", part("command").textContent ?? ""].filter(Boolean);
    use({ title: title(), notes, keys: keys(), size: { width, height: this.height }, paint });
    this.#repaint();
  }

  #repaint() {
    this.#isDue = false;
    const { canvas, content } = this;
    if (canvas.closest("[hidden]")) return;
    const keys = content.keys();
    if (`${keys}` !== this.#shownKeys) this.#legend.replaceChildren(...keys.map(keyElement));
    [this.#shownKeys, canvas.ariaLabel] = [`${keys}`, content.title()];
    if (canvas.clientWidth === 0) return;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    content.paint(canvasPen(canvas, this, devicePixelRatio, isDarkPage()));
  }
}

export function refreshFigures() {
  for (const figure of allFigures) figure.refresh();
}

const preparePrints = (/** @type {boolean} */ isPrinting) => allFigures.forEach((it) => it.preparePrint(isPrinting));
prefersDark.addEventListener("change", refreshFigures);
addEventListener("beforeprint", () => preparePrints(true));
// A preview of the print style sends no `beforeprint`.
matchMedia("print").addEventListener("change", ({ matches }) => preparePrints(matches));
