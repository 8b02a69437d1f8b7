// The rows of the timeline: what each rank did when, as bars or as shares of spans of time.

import { FRAME, RED, themed } from "../shared/colours.js";
import { shortened, showTime } from "../shared/format.js";
import { level, nearest } from "../shared/geometry.js";
import { fillLabel, strokeLine } from "../shared/pen.js";
import { ZONE_NAME } from "./atlas.js";
import { placeName, rowOf, run, showPlace, showRow, siteBands } from "./data.js";
import { DURATION, state } from "./state.js";
import { AXIS_HEIGHT, isInView } from "./timeaxis.js";

/** @import { Scale } from "../shared/axes.js" */
/** @import { Point } from "../shared/geometry.js" */
/** @import { Key } from "../shared/legend.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Bar, Doing } from "./data.js" */

/** @type {[name: string, colour: string][]} in the order of a row's shares */
const KINDS = [
  ["computing", themed("#4caf82", "#34946a")],
  ["sending", themed("#7fb0f0", "#3f6fb5")],
  ["waiting", themed("#dde3ec", "#313d52")],
  ["sleeping", themed("#efe7d3", "#4a4430")],
  ["deployment", themed("#d8c8f0", "#57457a")],
  ["down", themed("#4b5563", "#9ca3af")],
];
/** @type {Record<Doing, [kind: number, description: string]>} */
const DOINGS = {
  compute: [0, "computes"],
  overhead: [1, "spends overhead"],
  send: [1, "sends"],
  recv: [2, "waits to receive"],
  await: [2, "awaits"],
  protocol: [2, "waits for the others to finish"],
  barrier: [2, "waits in an ideal barrier"],
  startup: [4, "waits for its host to be deployed"],
  down: [5, "is down"],
  sleep: [3, "sleeps"],
};
const STUCK = RED;
const LONGEST_SITE = 24;
const ROW_LETTER = 7;

const siteLetters = Math.min(LONGEST_SITE, Math.max(0, ...run.rows.sites.map((name) => name.length)));
const rankRoom = ROW_LETTER * `${run.ranks}`.length + 14;
/** The room to the left of the times. */
export const LABEL_WIDTH = ROW_LETTER * siteLetters + rankRoom + 10;

const rowCount = run.rows.sites.length;
export const rowHeight = Math.max(2, Math.min(26, Math.floor(520 / rowCount)));
const topOf = (/** @type {number} */ row) => AXIS_HEIGHT + row * rowHeight;
export const middleOf = (/** @type {number} */ rank) => topOf(rowOf(rank)) + rowHeight / 2;
export const ROWS_BOTTOM = topOf(rowCount);
const barInset = rowHeight > 6 ? rowHeight * 0.17 : 0;
const barsByKind = KINDS.map((_, kind) => run.timeline.bars.filter(([, doing]) => DOINGS[doing][0] === kind));

/** @type {(pen: Pen, scale: Scale) => void} */
export function drawRowLabels(pen, { pixels: [left, right] }) {
  const letters = Math.max(2, Math.floor((left - rankRoom) / ROW_LETTER));
  for (const { name, first, end } of siteBands()) {
    if ((end - first) * rowHeight < 12) continue;
    fillLabel(pen, shortened(name, letters), { x: 0, y: (topOf(first) + topOf(end)) / 2 }, "left", {
      colour: ZONE_NAME,
    });
    if (first > 0) strokeLine(pen, level(topOf(first), 0, right), FRAME);
  }
  for (let row = 0; row < rowCount; row += 2 ** Math.max(0, Math.ceil(Math.log2(14 / rowHeight)))) {
    fillLabel(pen, `${row * run.rows.size}`, { x: left - 8, y: topOf(row) + rowHeight / 2 }, "right");
  }
}

/** @type {(pen: Pen, scale: Scale, bar: Bar, fill: string, leastWidth?: number) => void} */
function fillBar(pen, scale, [rank, , start, end], fill, leastWidth = 0.5) {
  if (!isInView(start, end)) return;
  const [left, right] = [Math.max(0, scale.pixel(start)), Math.min(scale.pixels[1], scale.pixel(end))];
  const width = Math.max(leastWidth, right - left);
  pen.box({ x: right - width, y: topOf(rowOf(rank)) + barInset, width, height: rowHeight - 2 * barInset }, { fill });
}

/**
 * Each bin is a stack of its shares.
 * @param {Pen} pen
 * @param {Scale} scale
 */
function drawShares(pen, scale) {
  const room = rowHeight - 2 * barInset;
  run.timeline.shares.forEach((kinds, row) => {
    const bins = kinds[0].length;
    const [width, used] = [run.time / bins, new Uint8Array(bins)];
    const [first, last] = state.view.map((time) => Math.min(bins - 1, Math.floor(time / width)));
    const xOf = (/** @type {number} */ bin) => Math.max(0, Math.min(1e4, Math.round(scale.pixel(bin * width))));
    kinds.forEach((shares, kind) => {
      const style = { fill: KINDS[kind][1] };
      for (let bin = first, next = first; bin <= last; bin = next) {
        const [below, share] = [used[bin], shares[bin]];
        const fitting = Math.min(share, 100 - below);
        while (next <= last && shares[next] === share && used[next] === below) used[next++] += fitting;
        const y = topOf(row) + barInset + room * (1 - (below + fitting) / 100);
        if (fitting > 0)
          pen.box({ x: xOf(bin), y, width: xOf(next) - xOf(bin), height: (room * fitting) / 100 }, style);
      }
    });
  });
}

/** @type {(pen: Pen, scale: Scale) => void} */
export function drawRows(pen, scale) {
  drawShares(pen, scale);
  for (const [kind, bars] of [...barsByKind.entries()].reverse()) {
    for (const bar of bars) fillBar(pen, scale, bar, KINDS[kind][1]);
  }
  for (const [rank, doing, start, , place] of run.timeline.stuck)
    fillBar(pen, scale, [rank, doing, start, DURATION, place], STUCK, 8);
}

/**
 * @param {Point} at
 * @param {number} time
 */
export function describeRow(at, time) {
  const row = Math.floor((at.y - AXIS_HEIGHT) / rowHeight);
  if (row < 0 || row >= rowCount) return undefined;
  const { bars, stuck, shares } = run.timeline;
  const isHit = (/** @type {Bar} */ [rank, , start, end]) => rowOf(rank) === row && start <= time && time <= end;
  const endless = stuck.find((bar) => isHit(bar) || (rowOf(bar[0]) === row && time >= run.time));
  const bar = endless ?? nearest(bars.filter(isHit), ([, doing]) => DOINGS[doing][0], Infinity);
  if (bar) {
    const [rank, doing, start, end, place] = bar;
    return `rank ${rank} ${DOINGS[doing][1]} ${endless ? "without end" : `for ${showTime(end - start)}`}\n${showPlace(place)}`;
  }
  const mix = (shares[row] ?? []).flatMap((bins, kind) => {
    const share = bins[Math.floor((time / run.time) * bins.length)];
    return share ? [`${share}% ${KINDS[kind][0]}`] : [];
  });
  return `${showRow(row)}, in ${run.rows.sites[row]}\n${mix.join(", ")}`;
}

/** @type {Key[]} */
export const rowKeys = KINDS.filter(
  (_, kind) => barsByKind[kind].length > 0 || run.timeline.shares.some((row) => row[kind].some(Boolean)),
);
if (run.timeline.stuckCount > 0) rowKeys.push(["never ended", STUCK]);

/** What the rows show of the times in view: the bars, or each kind's share of each span of time. */
export function activitiesInView() {
  const bars = run.timeline.bars.map(([rank, doing, start, end, place]) => {
    return { name: KINDS[DOINGS[doing][0]][0], rank, start, end, share: 1, place: placeName(place) };
  });
  const shares = run.timeline.shares.flatMap((kinds, row) =>
    kinds.flatMap((bins, kind) =>
      bins.flatMap((percent, bin) => {
        if (percent === 0) return [];
        const [start, end] = [bin, bin + 1].map((it) => (it * run.time) / bins.length);
        return { name: KINDS[kind][0], rank: row * run.rows.size, start, end, share: percent / 100, place: "" };
      }),
    ),
  );
  return [...bars, ...shares].filter(({ start, end }) => isInView(start, end));
}
