// How much each rank sent to each other.

import { keepControl } from "../shared/address.js";
import { FRAME, colourRamp, shadeOf, themed } from "../shared/colours.js";
import { byId, part } from "../shared/dom.js";
import { Figure } from "../shared/figure.js";
import { counted, showBytes } from "../shared/format.js";
import { level, upright } from "../shared/geometry.js";
import { clipped, fillLabel, strokeLine } from "../shared/pen.js";
import { rowOf, run, showRow, siteBands } from "./data.js";
import { CHOSEN, selectionKeys } from "./selection.js";
import { state, watch } from "./state.js";
import { countsMessages } from "./usage.js";

/** @import { Pen } from "../shared/pen.js" */

const MATRIX_RAMP = colourRamp(themed("#c6dbf7", "#24395e"), "#3b82f6", themed("#172554", "#dbeafe"));
const MATRIX_CORNER = { x: 44, y: 20 };

export function showMatrix() {
  part("matrix-card").hidden = run.matrix.length === 0;
  const menu = byId("measure", HTMLSelectElement);
  if (countsMessages) menu.value = "messages";
  const side = run.rows.sites.length;
  const measure = () => (menu.value === "bytes" ? 3 : 2);
  const greatest = () => run.matrix.reduce((most, entry) => Math.max(most, entry[measure()]), 0);
  let [cell, origin] = [1, MATRIX_CORNER];
  /** @type {(row: number, column: number) => {x: number, y: number}} */
  const cornerOf = (row, column) => ({ x: origin.x + column * cell, y: origin.y + row * cell });

  /** @param {Pen} pen */
  function drawCells(pen) {
    const [most, size, end] = [greatest() || 1, Math.max(1, cell > 8 ? cell - 1 : cell), cornerOf(side, side)];
    /** @type {(row: number, column: number) => import("../shared/geometry.js").Box} */
    const boxOf = (row, column) => ({ ...cornerOf(row, column), width: size, height: size });
    for (const { 0: from, 1: to, [measure()]: amount } of run.matrix) {
      if (amount > 0) pen.box(boxOf(from, to), { fill: shadeOf(MATRIX_RAMP, amount / most) });
    }
    const bands = siteBands();
    for (const row of [0, ...(bands.length <= 40 ? bands.map((band) => band.end) : [side])]) {
      strokeLine(pen, level(cornerOf(row, row).y, origin.x, end.x), FRAME);
      strokeLine(pen, upright(cornerOf(row, row).x, origin.y, end.y), FRAME);
    }
    const marked = [...(state.selection?.messages ?? [])].map(({ from, to }) => rowOf(from) * side + rowOf(to));
    for (const it of new Set(marked)) {
      pen.box(boxOf(Math.floor(it / side), it % side), { stroke: CHOSEN, width: marked.length > 1 ? 1.2 : 3 });
    }
  }

  /** @param {Pen} pen */
  function paint(pen) {
    const [{ width, height, lens }, top] = [figure, MATRIX_CORNER.y];
    const extent = Math.min(width - MATRIX_CORNER.x - 8, height - top - 2);
    const left = Math.max(MATRIX_CORNER.x, (width - extent) / 2);
    [cell, origin] = [(lens.factor * extent) / side, lens.place({ x: left, y: top })];
    const edge = { x: Math.max(MATRIX_CORNER.x, origin.x), y: Math.max(top, origin.y) };
    clipped(pen, { x: edge.x - 2, y: edge.y - 2, width, height }, () => drawCells(pen));
    const room = 10 + 8 * `${run.ranks}`.length;
    for (let row = 0; row < side; row += 2 ** Math.max(0, Math.ceil(Math.log2(room / cell)))) {
      const [label, { x, y }] = [`${row * run.rows.size}`, cornerOf(row + 0.5, row + 0.5)];
      if (y > edge.y) fillLabel(pen, label, { x: edge.x - 6, y }, "right");
      if (x > edge.x) fillLabel(pen, label, { x, y: edge.y - top / 2 }, "center");
    }
  }

  /** @type {Figure} */
  const figure = new Figure(byId("matrix", HTMLCanvasElement), {
    title: () => `Traffic matrix: ${menu.value}`,
    note: () => "Rows send, and columns receive.",
    keys: () => [
      [`up to ${measure() === 3 ? showBytes(greatest()) : counted(greatest(), "message")}`, MATRIX_RAMP],
      ...selectionKeys(),
    ],
    table: () => [
      ["from_rank", "to_rank", "messages", "bytes"],
      ...run.matrix.map(([from, to, ...amounts]) => [from * run.rows.size, to * run.rows.size, ...amounts]),
    ],
    paint,
    stops: () => run.matrix.map(([from, to]) => cornerOf(from + 0.5, to + 0.5)),
    describe({ x, y }) {
      const [from, to] = [Math.floor((y - origin.y) / cell), Math.floor((x - origin.x) / cell)];
      if (Math.min(from, to) < 0 || Math.max(from, to) >= side) return undefined;
      const [, , messages, bytes] = run.matrix.find((entry) => entry[0] === from && entry[1] === to) ?? [0, 0, 0, 0];
      return `from ${showRow(from)}\nto ${showRow(to)}\n${showBytes(bytes)} in ${counted(messages, "message")}`;
    },
  });
  menu.addEventListener("change", () => figure.refresh());
  keepControl("measure", menu);
  watch(["selection"], () => figure.refresh());
}
