// How much each rank sent to each other.

import { colourRamp } from "../shared/axes.js";
import { byId, fillLegend, part } from "../shared/dom.js";
import { counted, showBytes } from "../shared/format.js";
import { Surface, fillLabel, strokeLine } from "../shared/surface.js";
import { run, showRow, siteBands } from "./data.js";

/** @import { Pen } from "../shared/surface.js" */

const MATRIX_RAMP = colourRamp(["#c6dbf7", "#3b82f6", "#172554"]);
const MATRIX_CORNER = { x: 44, y: 20 };

export function showMatrix() {
  part("matrix-card").hidden = run.matrix.length === 0;
  const menu = byId("measure", HTMLSelectElement);
  if (run.matrix.every(([, , , bytes]) => bytes === 0)) menu.value = "messages";
  const side = run.rows.sites.length;
  const { x: left, y: top } = MATRIX_CORNER;
  let cell = 1;

  /** @param {Pen} pen */
  function paint(pen) {
    cell = Math.min(surface.width - left, surface.height - top - 1) / side;
    const measure = menu.value === "bytes" ? 3 : 2;
    const most = run.matrix.reduce((most, entry) => Math.max(most, entry[measure]), 0);
    const size = Math.max(1, cell > 8 ? cell - 1 : cell);
    for (const entry of run.matrix) {
      pen.fillStyle = MATRIX_RAMP.at(entry[measure] / (most || 1));
      if (entry[measure] > 0) pen.fillRect(left + entry[1] * cell, top + entry[0] * cell, size, size);
    }
    const bands = siteBands();
    for (const row of [0, ...(bands.length <= 40 ? bands.map(({ end }) => end) : [side])]) {
      strokeLine(
        pen,
        [0, side].map((it) => ({ x: left + it * cell, y: top + row * cell })),
        "#c7d5ea",
        1,
      );
      strokeLine(
        pen,
        [0, side].map((it) => ({ x: left + row * cell, y: top + it * cell })),
        "#c7d5ea",
        1,
      );
    }
    const room = 10 + 8 * `${run.ranks}`.length;
    for (let row = 0; row < side; row += 2 ** Math.max(0, Math.ceil(Math.log2(room / cell)))) {
      fillLabel(pen, `${row * run.rows.size}`, { x: left - 6, y: top + (row + 0.5) * cell }, "right");
      fillLabel(pen, `${row * run.rows.size}`, { x: left + (row + 0.5) * cell, y: top / 2 }, "center");
    }
    fillLegend("matrix-legend", [
      [`up to ${measure === 3 ? showBytes(most) : counted(most, "message")}`, MATRIX_RAMP.gradient],
    ]);
  }

  const surface = new Surface(byId("matrix", HTMLCanvasElement), paint);
  surface.listen({
    describe({ x, y }) {
      const [from, to] = [Math.floor((y - top) / cell), Math.floor((x - left) / cell)];
      if (Math.min(from, to) < 0 || Math.max(from, to) >= side) return undefined;
      const [, , messages, bytes] = run.matrix.find((entry) => entry[0] === from && entry[1] === to) ?? [0, 0, 0, 0];
      return `from ${showRow(from)}\nto ${showRow(to)}\n${showBytes(bytes)} in ${counted(messages, "message")}`;
    },
  });
  menu.addEventListener("change", () => surface.refresh());
}
