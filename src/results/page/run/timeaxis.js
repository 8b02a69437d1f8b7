// A chart over the times in view, with a cursor at the chosen one: the timeline, the phases and the load chart.

import { RIGHT_MARGIN, Scale, drawXAxis } from "../shared/axes.js";
import { byId, element } from "../shared/dom.js";
import { Figure } from "../shared/figure.js";
import { showInstant } from "../shared/format.js";
import { clipped } from "../shared/pen.js";
import { run } from "./data.js";
import { DURATION, seek, setView, state, viewWidth, watch, zoomView } from "./state.js";

/** @import { Content } from "../shared/figure.js" */
/** @import { Gestures } from "../shared/gestures.js" */
/** @import { Pen } from "../shared/pen.js" */

export const AXIS_HEIGHT = 22;
/** The most of a chart's width that its labels get. */
const LABELS_SHARE = 0.3;

/** @type {(start: number, end: number) => boolean} */
export const isInView = (start, end) => start <= state.view[1] && end >= state.view[0];

/**
 * The axis of a run that took no time has a length, but no times beyond 0.
 * @type {(time: number, step: number) => string}
 */
const showTick = (time, step) => (run.time === 0 && time > 0 ? "" : showInstant(time, step));

export class TimeChart {
  /**
   * @param {string} id of its canvas
   * @param {number} left the room for labels
   * @param {Content & Gestures} content painted over the axis; a click moves the cursor before `content` gets it
   */
  constructor(id, left, content) {
    const [canvas, cursor] = [byId(id, HTMLCanvasElement), element("div", "cursor")];
    const placeCursor = () => (cursor.style.left = `${this.scale().pixel(state.time)}px`);
    canvas.after(cursor);
    this.left = left;
    this.figure = new Figure(
      canvas,
      {
        ...content,
        paint: (pen) => {
          drawXAxis(pen, this.scale(), [AXIS_HEIGHT, this.figure.height], AXIS_HEIGHT / 2, showTick);
          content.paint(pen);
          placeCursor();
        },
        click: (at) => {
          seek(Math.max(state.view[0], Math.min(this.scale().value(at.x), state.view[1])));
          content.click?.(at);
        },
      },
      {
        drag: ({ x }) => setView(state.view[0] - x / this.scale().slope, viewWidth()),
        zoom: (factor, at) => zoomView(factor, at ? this.scale().value(at.x) : state.time),
        reset: () => setView(0, DURATION),
      },
    );
    watch(["time"], placeCursor);
    watch(["view", "selection"], () => this.figure.refresh());
  }

  /** @returns {Scale} */
  scale() {
    const { width } = this.figure;
    const left = Math.min(this.left, LABELS_SHARE * width);
    return new Scale(state.view, [left, Math.max(left + 1, width - RIGHT_MARGIN)]);
  }

  /**
   * Where the part of a span of time that is in view starts and ends.
   * @param {number} start
   * @param {number} end
   */
  pixelsOf(start, end, scale = this.scale()) {
    return [scale.pixel(Math.max(start, state.view[0])), scale.pixel(Math.min(end, state.view[1]))];
  }

  /**
   * Keeps what `draw` draws off the labels.
   * @param {Pen} pen
   * @param {() => void} draw
   */
  clip(pen, draw) {
    const [left, right] = this.scale().pixels;
    clipped(pen, { x: left - 1, y: AXIS_HEIGHT, width: right - left + 2, height: this.figure.height }, draw);
  }
}
