// A chart of lines and dots, with confidence bars.

import { byId, fillLegend } from "../../../results/page/shared/dom.js";
import { shortened } from "../../../results/page/shared/format.js";
import { INK, RULE, Surface, distance, fillDisc, fillLabel } from "../../../results/page/shared/surface.js";
import { nearest, strokeLine } from "../../../results/page/shared/surface.js";
import { describePoint } from "./data.js";

/** @import { Pen, Point } from "../../../results/page/shared/surface.js" */
/** @import { Plotted } from "./data.js" */
/** @import { Ruler, Ruling } from "./rulers.js" */
/** @typedef {{x: number, y: number, spread?: number | null, point?: Plotted}} Mark one with a point gets a dot */
/** @typedef {{name: string, colour: string, marks: Mark[], line: "solid" | "dashed" | "none"}} Series */
/** @typedef {{series: Series[], x: Ruling, y: Ruling, xTitle: string, yTitle: string}} Drawing */

const [LEFT, RIGHT, TOP, BOTTOM] = [84, 24, 24, 42];
const MOST_KEYS = 16;

export class Chart {
  /** @type {Drawing | undefined} */
  #drawing;
  /** @type {{at: Point, point: Plotted}[]} */
  #dots = [];

  /** @param {string} id of the canvas; that of its legend adds `-legend` */
  constructor(id) {
    this.id = id;
    this.surface = new Surface(byId(id, HTMLCanvasElement), (pen) => this.#paint(pen));
    this.surface.listen({
      describe: (at) => {
        const dot = nearest(this.#dots, (dot) => distance(dot.at, at), 16);
        return dot && describePoint(dot.point);
      },
    });
  }

  /** @param {Drawing} drawing */
  show(drawing) {
    this.#drawing = drawing;
    const named = new Map(drawing.series.filter(({ name }) => name).map(({ name, colour }) => [name, colour]));
    fillLegend(`${this.id}-legend`, [...named].slice(0, MOST_KEYS));
    this.surface.refresh();
  }

  /** @param {Pen} pen */
  #paint(pen) {
    const { width, height } = this.surface;
    const marks = this.#drawing?.series.flatMap((series) => series.marks) ?? [];
    this.#dots = [];
    if (!this.#drawing || marks.length === 0) {
      return fillLabel(pen, "No point has this figure.", { x: width / 2, y: height / 2 }, "center");
    }
    const { series, xTitle, yTitle } = this.#drawing;
    const across = marks.map((mark) => mark.x);
    const up = marks.flatMap(({ y, spread }) => [y, y - (spread ?? 0), y + (spread ?? 0)]);
    const [x, y] = [this.#drawing.x(across, [LEFT, width - RIGHT]), this.#drawing.y(up, [height - BOTTOM, TOP])];
    this.#paintGrid(pen, x, y);
    const titled = (/** @type {string} */ title, /** @type {Ruler} */ { isLog }) => title + (isLog ? " (log)" : "");
    fillLabel(pen, titled(xTitle, x), { x: (LEFT + width - RIGHT) / 2, y: height - 8 }, "center", INK);
    fillLabel(pen, titled(yTitle, y), { x: 8, y: 8 }, "left", INK);
    for (const one of series) this.#paintSeries(pen, one, x, y);
  }

  /**
   * @param {Pen} pen
   * @param {Ruler} x
   * @param {Ruler} y
   */
  #paintGrid(pen, x, y) {
    const [right, bottom] = [this.surface.width - RIGHT, this.surface.height - BOTTOM];
    let free = 0;
    for (const [value, text] of x.ticks) {
      const [at, label] = [Math.round(x.pixel(value)) + 0.5, shortened(text, 28)];
      const half = pen.measureText(label).width / 2 + 6;
      const middle = Math.min(at, this.surface.width - half);
      if (middle - half < free) continue;
      free = middle + half;
      strokeLine(pen, upright(at, TOP, bottom), RULE, 1);
      fillLabel(pen, label, { x: middle, y: bottom + 12 }, "center");
    }
    free = Infinity;
    for (const [value, label] of y.ticks) {
      const at = Math.round(y.pixel(value)) + 0.5;
      if (at > free) continue;
      free = at - 16;
      strokeLine(pen, level(at, LEFT, right), RULE, 1);
      fillLabel(pen, label, { x: LEFT - 8, y: at }, "right");
    }
  }

  /**
   * @param {Pen} pen
   * @param {Series} series
   * @param {Ruler} x
   * @param {Ruler} y
   */
  #paintSeries(pen, { marks, colour, line }, x, y) {
    const place = (/** @type {Mark} */ mark) => ({ x: x.pixel(mark.x), y: y.pixel(mark.y) });
    pen.setLineDash(line === "dashed" ? [5, 4] : []);
    if (line !== "none") strokeLine(pen, marks.map(place), colour, line === "solid" ? 2 : 1.2);
    pen.setLineDash([]);
    for (const mark of marks) {
      const [at, { point, spread }] = [place(mark), mark];
      if (spread) {
        const ends = [y.pixel(mark.y - spread), y.pixel(mark.y + spread)];
        strokeLine(pen, upright(at.x, ends[0], ends[1]), colour, 1.2);
        for (const end of ends) strokeLine(pen, level(end, at.x - 4, at.x + 4), colour, 1.2);
      }
      if (!point) continue;
      fillDisc(pen, at, line === "none" ? 4.5 : 3.5, colour);
      this.#dots.push({ at, point });
    }
  }
}

/** @type {(x: number, ...ends: number[]) => Point[]} */
const upright = (x, ...ends) => ends.map((y) => ({ x, y }));
/** @type {(y: number, ...ends: number[]) => Point[]} */
const level = (y, ...ends) => ends.map((x) => ({ x, y }));
