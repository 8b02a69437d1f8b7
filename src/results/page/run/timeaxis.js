// A chart over the times in view, with a cursor at the chosen one. The timeline and the load chart are two.

import { Scale, drawXAxis } from "../shared/axes.js";
import { byId, element } from "../shared/dom.js";
import { showInstant } from "../shared/format.js";
import { Surface } from "../shared/surface.js";
import { seek, setView, state, viewWidth, watch, zoomView } from "./state.js";

/** @import { Pen, Point } from "../shared/surface.js" */

export const AXIS_HEIGHT = 22;
const RIGHT_MARGIN = 28;

export class TimeChart {
  /**
   * @param {string} id of its canvas
   * @param {number} left the room for labels
   * @param {(pen: Pen, scale: Scale) => void} paint
   * @param {(at: Point) => string | undefined} describe
   * @param {(at: Point) => void} [click] besides moving the cursor
   */
  constructor(id, left, paint, describe, click) {
    const [canvas, cursor] = [byId(id, HTMLCanvasElement), element("div", "cursor")];
    const placeCursor = () => (cursor.style.left = `${this.scale().pixel(state.time)}px`);
    canvas.after(cursor);
    this.left = left;
    this.surface = new Surface(canvas, (pen) => {
      drawXAxis(pen, this.scale(), [AXIS_HEIGHT, this.surface.height], AXIS_HEIGHT / 2, showInstant);
      paint(pen, this.scale());
      placeCursor();
    });
    this.surface.listen({
      describe,
      click: (at) => {
        seek(Math.max(state.view[0], Math.min(this.scale().value(at.x), state.view[1])));
        click?.(at);
      },
      drag: ({ x }) => setView(state.view[0] - x / this.scale().slope, viewWidth()),
      zoom: (factor, { x }) => zoomView(factor, this.scale().value(x)),
    });
    watch(["time"], placeCursor);
    watch(["view"], () => this.surface.refresh());
  }

  /** @returns {Scale} */
  scale() {
    return new Scale(state.view, [this.left, Math.max(this.left + 1, this.surface.width - RIGHT_MARGIN)]);
  }

  /**
   * Keeps what is drawn from now on off the labels.
   * @param {Pen} pen
   */
  clip(pen) {
    const [left, right] = this.scale().pixels;
    pen.beginPath();
    pen.rect(left - 1, AXIS_HEIGHT, right - left + 2, this.surface.height);
    pen.clip();
  }
}
