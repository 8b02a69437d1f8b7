// A chart of lines and dots, with confidence bars, limits, and rings around the sweep's answers.

import { INK, MUTED, RULE } from "../../../results/page/shared/colours.js";
import { byId, say } from "../../../results/page/shared/dom.js";
import { Figure } from "../../../results/page/shared/figure.js";
import { shortened } from "../../../results/page/shared/format.js";
import { distance, isInside, level, nearest, upright } from "../../../results/page/shared/geometry.js";
import { neededKeys } from "../../../results/page/shared/legend.js";
import { clipped, fillLabel, strokeLine, textWidth } from "../../../results/page/shared/pen.js";
import { answerLabel, answerTexts, bestMeaning } from "./answers.js";
import { describePoint, sweep, varied } from "./data.js";

/** @import { Box, Point } from "../../../results/page/shared/geometry.js" */
/** @import { Key } from "../../../results/page/shared/legend.js" */
/** @import { Pen } from "../../../results/page/shared/pen.js" */
/** @import { Plotted } from "./data.js" */
/** @import { Ruler, Ruling } from "./rulers.js" */
/** @typedef {{x: number, y: number, spread?: number | null, point?: Plotted, name?: string}} Mark one with a point gets a dot */
/** @typedef {{name: string, colour: string, marks: Mark[], line: "solid" | "dashed" | "none"}} Series */
/** @typedef {{name: string, colour: string, side: "x" | "y", value: number}} Limit a line across the chart */
/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {Series[]} series
 * @property {Limit[]} limits
 * @property {[name: string, of: (point: Plotted) => number | null | undefined][]} columns of its CSV, after the options
 * @property {Ruling} x
 * @property {Ruling} y
 * @property {string} xTitle
 * @property {string} yTitle
 */

const [LEFT, RIGHT, TOP, BOTTOM] = [76, 16, 24, 42];
const MOST_KEYS = 26;
/** Of more dots than this, only the answers are named. */
const MOST_NAMED_DOTS = 16;
const DASH = [5, 4];
const [ANSWER_LOOK, NAME_LOOK] = [
  { isBold: true, colour: INK },
  { size: 11, colour: MUTED },
];

export class Chart {
  /** @type {Drawing | undefined} */
  #drawing;
  /** @type {{at: Point, point: Plotted, name?: string}[]} */
  #dots = [];

  /** @param {string} id of the canvas; that of its heading adds `-title` */
  constructor(id) {
    this.id = id;
    this.figure = new Figure(byId(id, HTMLCanvasElement), {
      title: () => this.#drawing?.title ?? "",
      note: answerTexts,
      keys: () => this.#keys(),
      table: () => this.#table(),
      paint: (pen) => this.#paint(pen),
      stops: () => this.#dots.map(({ at }) => at),
      describe: (at) => {
        const dot = nearest(this.#dots, (dot) => distance(dot.at, at), 20);
        return dot && describePoint(dot.point);
      },
    });
  }

  /** @param {Drawing} drawing */
  show(drawing) {
    this.#drawing = drawing;
    say(`${this.id}-title`, drawing.title);
    this.figure.refresh();
  }

  #points() {
    return this.#drawing?.series.flatMap(({ marks }) => marks.flatMap(({ point }) => point ?? [])) ?? [];
  }

  /** @returns {Key[]} */
  #keys() {
    const { series = [], limits = [] } = this.#drawing ?? {};
    const named = new Map(series.filter(({ name, marks }) => name && marks.length > 0).map((it) => [it.name, it]));
    /** @type {Key[]} */
    const keys = [...named.values()].map(({ name, colour, line }) => [
      name,
      colour,
      line === "dashed" ? line : undefined,
    ]);
    const hasBest = this.#points().some((point) => point.best && !answerLabel(point));
    return [
      ...keys.slice(0, MOST_KEYS),
      ...limits.map(({ name, colour }) => /** @type {Key} */ ([name, colour, "dashed"])),
      ...neededKeys([[hasBest, [bestMeaning, INK, "ring"]]]),
    ];
  }

  #table() {
    const [axes, columns] = [varied.flat(), this.#drawing?.columns ?? []];
    const rows = this.#points().map((point) => [
      ...axes.map((axis) => (sweep.axes[axis].amounts ?? sweep.axes[axis].values)[point.levels[axis]]),
      ...columns.map(([, of]) => of(point)),
      answerLabel(point) || (point.best ? bestMeaning : ""),
    ]);
    return [[...axes.map((axis) => sweep.axes[axis].name), ...columns.map(([name]) => name), "answer"], ...rows];
  }

  /** @param {Pen} pen */
  #paint(pen) {
    const { width, height, lens } = this.figure;
    const marks = this.#drawing?.series.flatMap((series) => series.marks) ?? [];
    this.#dots = [];
    if (!this.#drawing || marks.length === 0) {
      return fillLabel(pen, "No point has this figure.", { x: width / 2, y: height / 2 }, "center");
    }
    const { series, limits, xTitle, yTitle } = this.#drawing;
    const limitsOn = (/** @type {string} */ side) => limits.filter((it) => it.side === side).map((it) => it.value);
    const across = [...marks.map((mark) => mark.x), ...limitsOn("x")];
    const up = [...marks.flatMap(({ y, spread }) => [y, y - (spread ?? 0), y + (spread ?? 0)]), ...limitsOn("y")];
    const y = this.#drawing.y(up, [lens.place({ x: 0, y: height - BOTTOM }).y, lens.place({ x: 0, y: TOP }).y]);
    const left = y.ticks.reduce((most, [, label]) => Math.max(most, textWidth(label) + 8), LEFT);
    const x = this.#drawing.x(across, [lens.place({ x: left, y: 0 }).x, lens.place({ x: width - RIGHT, y: 0 }).x]);
    const frame = { x: left, y: TOP, width: width - left - RIGHT, height: height - TOP - BOTTOM };
    paintGrid(pen, frame, x, y);
    const titled = (/** @type {string} */ title, /** @type {Ruler} */ { isLog }) => title + (isLog ? " (log)" : "");
    fillLabel(pen, titled(xTitle, x), { x: left + frame.width / 2, y: height - 8 }, "center", { colour: INK });
    fillLabel(pen, titled(yTitle, y), { x: 8, y: 8 }, "left", { colour: INK });
    clipped(pen, frame, () => {
      for (const { side, value, colour } of limits) {
        const line = side === "x" ? upright(x.pixel(value), TOP, height) : level(y.pixel(value), left, width);
        strokeLine(pen, line, colour, 1.5, DASH);
      }
      for (const one of series) this.#paintSeries(pen, one, x, y);
    });
    this.#dots = this.#dots.filter(({ at }) => isInside(at, frame));
    this.#paintLabels(pen, frame);
  }

  /** @type {(pen: Pen, series: Series, x: Ruler, y: Ruler) => void} */
  #paintSeries(pen, { marks, colour, line }, x, y) {
    const place = (/** @type {Mark} */ mark) => ({ x: x.pixel(mark.x), y: y.pixel(mark.y) });
    if (line !== "none")
      strokeLine(pen, marks.map(place), colour, line === "solid" ? 2 : 1.2, line === "solid" ? [] : DASH);
    for (const mark of marks) {
      const [at, { point, spread, name }] = [place(mark), mark];
      if (spread) {
        const ends = [y.pixel(mark.y - spread), y.pixel(mark.y + spread)];
        strokeLine(pen, upright(at.x, ...ends), colour, 1.2);
        for (const end of ends) strokeLine(pen, level(end, at.x - 4, at.x + 4), colour, 1.2);
      }
      if (!point) continue;
      pen.disc(at, line === "none" ? 4.5 : 3.5, { fill: colour });
      this.#dots.push({ at, point, name });
    }
  }

  /**
   * Each label takes the first free place above or below its dot. Only an answer is written if there is none.
   * @type {(pen: Pen, frame: Box) => void}
   */
  #paintLabels(pen, frame) {
    const taken = this.#dots.map(({ at }) => ({ ...at, half: 4 }));
    /** @type {(text: string, at: Point, look: typeof ANSWER_LOOK | typeof NAME_LOOK) => void} */
    const write = (text, at, look) => {
      const half = textWidth(text, look) / 2;
      const x = Math.min(Math.max(at.x, frame.x + half), this.figure.width - half - 2);
      const spots = (look === ANSWER_LOOK ? [-19, 19, -33, 33] : [-16, 18]).map((aside) => ({
        x,
        y: at.y + aside,
        half,
      }));
      const isFree = (/** @type {Point} */ { y }) =>
        y < frame.y + frame.height - 4 &&
        y > 14 &&
        taken.every((it) => Math.abs(it.y - y) > 11 || Math.abs(it.x - x) > it.half + half);
      const spot = spots.find(isFree) ?? (look === ANSWER_LOOK && spots[0]);
      if (!spot) return;
      taken.push(spot);
      fillLabel(pen, text, spot, "center", { ...look, hasHalo: true });
    };
    for (const { at, point } of this.#dots) {
      const label = answerLabel(point);
      if (label || point.best) pen.disc(at, 8.5, { stroke: INK, width: label ? 2 : 1.2 });
      if (label) write(label, at, ANSWER_LOOK);
    }
    if (this.#dots.length > MOST_NAMED_DOTS) return;
    for (const { at, name } of this.#dots) if (name) write(shortened(name, 28), at, NAME_LOOK);
  }
}

/**
 * A name without room goes on a second line, and an amount without room is left out.
 * @type {(pen: Pen, frame: Box, x: Ruler, y: Ruler) => void}
 */
function paintGrid(pen, frame, x, y) {
  const [right, bottom] = [frame.x + frame.width, frame.y + frame.height];
  const free = [0, 0];
  for (const [value, text] of x.ticks) {
    const [at, label] = [Math.round(x.pixel(value)) + 0.5, shortened(text, 28)];
    const half = textWidth(label) / 2 + 4;
    const middle = Math.min(at, right + RIGHT - half);
    const line = free.findIndex((from, line) => middle - half >= from && (line === 0 || x.hasNames));
    if (line < 0 || at < frame.x || at > right + 1) continue;
    free[line] = middle + half;
    strokeLine(pen, upright(at, frame.y, bottom), RULE);
    fillLabel(pen, label, { x: middle, y: bottom + 9 + 12 * line }, "center");
  }
  let lowest = bottom + 1;
  for (const [value, label] of y.ticks) {
    const at = Math.round(y.pixel(value)) + 0.5;
    if (at > lowest || at < frame.y) continue;
    lowest = at - 16;
    strokeLine(pen, level(at, frame.x, right), RULE);
    fillLabel(pen, label, { x: frame.x - 6, y: at }, "right");
  }
}
