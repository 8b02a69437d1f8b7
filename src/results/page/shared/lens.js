// Magnifies a part of a chart that has no axis of time.

import { keepField, noteChange } from "./address.js";

/** @import { Point } from "./geometry.js" */

const GREATEST_ZOOM = 200;

export class Lens {
  factor = 1;
  /** The corner of what is shown, as parts of the chart's width and height. */
  #corner = { x: 0, y: 0 };

  /** @param {{canvas: HTMLCanvasElement, width: number, height: number, refresh: () => void}} figure */
  constructor(figure) {
    this.figure = figure;
    keepField(`${figure.canvas.id}-zoom`, {
      get: () => [this.factor, this.#corner.x, this.#corner.y].map((it) => Number(it.toFixed(5))),
      accepts: (numbers) => numbers.length === 3,
      set: ([factor, x, y]) => this.#show(factor, x, y),
    });
  }

  /**
   * Where a point of the whole chart is shown.
   * @param {Point} point
   */
  place({ x, y }) {
    const { width, height } = this.figure;
    return { x: (x - this.#corner.x * width) * this.factor, y: (y - this.#corner.y * height) * this.factor };
  }

  /** @param {Point} by */
  drag({ x, y }) {
    const [{ width, height }, { factor }] = [this.figure, this];
    this.#show(factor, this.#corner.x - x / factor / width, this.#corner.y - y / factor / height);
  }

  /** @param {number} by */
  zoom(by, at = { x: this.figure.width / 2, y: this.figure.height / 2 }) {
    const [{ width, height }, factor] = [this.figure, Math.max(1, Math.min(GREATEST_ZOOM, this.factor * by))];
    const pull = 1 / this.factor - 1 / factor;
    this.#show(factor, this.#corner.x + (pull * at.x) / width, this.#corner.y + (pull * at.y) / height);
  }

  reset() {
    this.#show(1, 0, 0);
  }

  /** @type {(factor: number, x: number, y: number) => void} */
  #show(factor, x, y) {
    this.factor = Math.max(1, Math.min(GREATEST_ZOOM, factor));
    const within = (/** @type {number} */ part) => Math.max(0, Math.min(part, 1 - 1 / this.factor));
    this.#corner = { x: within(x), y: within(y) };
    // A finger scrolls the page, unless there is something to drag.
    this.figure.canvas.style.touchAction = this.factor > 1 ? "none" : "";
    this.figure.refresh();
    noteChange();
  }
}
