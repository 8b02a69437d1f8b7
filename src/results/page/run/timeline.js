// What each rank did when, with the messages as arrows and the critical path.

import { byId, fillLegend, say } from "../shared/dom.js";
import { counted, shortened, showPercent, showTime } from "../shared/format.js";
import {
  INK,
  between,
  distanceToLine,
  fillArrowhead,
  fillLabel,
  nearest,
  strokeCross,
  strokeLine,
} from "../shared/surface.js";
import { endOf, run, showPlace, showRow, siteBands } from "./data.js";
import { CHOSEN, FAILED, showMessage } from "./network.js";
import { DURATION, choose, state, watch } from "./state.js";
import { AXIS_HEIGHT, TimeChart } from "./timeaxis.js";

/** @import { Scale } from "../shared/axes.js" */
/** @import { Pen, Point } from "../shared/surface.js" */
/** @import { Bar, Doing, Message } from "./data.js" */

/** In the order of a row's shares. */
const KINDS = [
  ["computing", "#4caf82"],
  ["sending", "#7fb0f0"],
  ["waiting", "#dde3ec"],
  ["sleeping", "#efe7d3"],
  ["deployment", "#d8c8f0"],
  ["down", "#4b5563"],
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
const PATH = "#f59e0b";
const STUCK = "#dc2626";
const MOST_ARROWS = 1500;
const LONGEST_SITE = 24;

const siteLetters = Math.min(LONGEST_SITE, Math.max(0, ...run.rows.sites.map((name) => name.length)));
/** The room to the left of the times. */
export const LABEL_WIDTH = 7 * (siteLetters + `${run.ranks}`.length) + 24;

const rowCount = run.rows.sites.length;
const rowHeight = Math.max(2, Math.min(26, Math.floor(520 / rowCount)));
const rowOf = (/** @type {number} */ rank) => Math.floor(rank / run.rows.size);
const topOf = (/** @type {number} */ row) => AXIS_HEIGHT + row * rowHeight;
const middleOf = (/** @type {number} */ rank) => topOf(rowOf(rank)) + rowHeight / 2;
const barInset = rowHeight > 6 ? rowHeight * 0.17 : 0;

/**
 * @param {Pen} pen
 * @param {Scale} scale
 */
function drawRowLabels(pen, { pixels: [left, right] }) {
  for (const { name, first, end } of siteBands()) {
    if ((end - first) * rowHeight < 12) continue;
    fillLabel(pen, shortened(name, LONGEST_SITE), { x: 0, y: (topOf(first) + topOf(end)) / 2 }, "left", "#3b5b8c");
    if (first > 0)
      strokeLine(
        pen,
        [0, right].map((x) => ({ x, y: topOf(first) })),
        "#c7d5ea",
        1,
      );
  }
  for (let row = 0; row < rowCount; row += 2 ** Math.max(0, Math.ceil(Math.log2(14 / rowHeight)))) {
    fillLabel(pen, `${row * run.rows.size}`, { x: left - 8, y: topOf(row) + rowHeight / 2 }, "right");
  }
}

/**
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {Bar} bar
 */
function fillBar(pen, scale, [rank, , start, end], leastWidth = 0.5) {
  if (end < state.view[0] || start > state.view[1]) return;
  const [left, right] = [Math.max(0, scale.pixel(start)), Math.min(scale.pixels[1], scale.pixel(end))];
  const width = Math.max(leastWidth, right - left);
  pen.fillRect(right - width, topOf(rowOf(rank)) + barInset, width, rowHeight - 2 * barInset);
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
      pen.fillStyle = KINDS[kind][1];
      for (let bin = first, next = first; bin <= last; bin = next) {
        const [below, share] = [used[bin], shares[bin]];
        const fitting = Math.min(share, 100 - below);
        while (next <= last && shares[next] === share && used[next] === below) used[next++] += fitting;
        const y = topOf(row) + barInset + room * (1 - (below + fitting) / 100);
        if (fitting > 0) pen.fillRect(xOf(bin), y, xOf(next) - xOf(bin), (room * fitting) / 100);
      }
    });
  });
}

/**
 * Thinner where it has so many corners that it would hide the rows.
 * @param {Pen} pen
 * @param {Scale} scale
 */
function drawPath(pen, scale) {
  const { path } = run.timeline;
  const inView = path.filter(([time]) => time >= state.view[0] && time <= state.view[1]).length;
  const corners = path.map(([time, rank]) => ({ x: scale.pixel(time), y: middleOf(rank) }));
  strokeLine(pen, corners, PATH, Math.max(1, Math.min(4, 400 / inView)));
}

/**
 * @param {Scale} scale
 * @param {Message} message
 */
function arrowOf(scale, message) {
  const from = { x: scale.pixel(message.started), y: middleOf(message.from) };
  const to = { x: scale.pixel(endOf(message)), y: middleOf(message.to) };
  return [from, message.arrived === null ? { x: to.x, y: between(from, to, 0.5).y } : to];
}

/**
 * @param {Pen} pen
 * @param {Scale} scale
 * @param {Message} message
 * @param {string} colour
 * @param {number} width
 */
function drawArrow(pen, scale, message, colour, width) {
  const [from, to] = arrowOf(scale, message);
  strokeLine(pen, [from, to], colour, width);
  if (message.arrived !== null && (rowHeight > 6 || width > 1)) fillArrowhead(pen, from, to, 4 + 2.5 * width, colour);
}

/**
 * @param {Point} at
 * @param {number} time
 */
function describeRow(at, time) {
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

export function showTimeline() {
  const { bars, stuck, stuckCount, parts } = run.timeline;
  const [messagesBox, pathBox] = ["show-messages", "show-path"].map((id) => byId(id, HTMLInputElement));
  const layers = KINDS.map(([, colour], kind) => ({
    colour,
    bars: bars.filter(([, doing]) => DOINGS[doing][0] === kind),
  }));
  /** @type {Message[]} */
  let drawn = [];

  /**
   * @param {Pen} pen
   * @param {Scale} scale
   */
  function paint(pen, scale) {
    drawRowLabels(pen, scale);
    chart.clip(pen);
    drawShares(pen, scale);
    for (const layer of layers.toReversed()) {
      pen.fillStyle = layer.colour;
      for (const bar of layer.bars) fillBar(pen, scale, bar);
    }
    pen.fillStyle = STUCK;
    for (const [rank, doing, start, , place] of stuck) fillBar(pen, scale, [rank, doing, start, DURATION, place], 8);
    if (pathBox.checked) drawPath(pen, scale);

    const inView = run.sample.messages.filter(
      (it) => messagesBox.checked && it.started <= state.view[1] && endOf(it) >= state.view[0],
    );
    const stride = Math.ceil(inView.length / MOST_ARROWS);
    drawn = inView.filter((_, index) => index % stride === 0);
    pen.globalAlpha = Math.max(0.12, Math.min(0.75, 7 / Math.sqrt(drawn.length)));
    for (const message of drawn) drawArrow(pen, scale, message, INK, 1);
    pen.globalAlpha = 1;
    for (const message of drawn) {
      if (message.lost)
        strokeCross(pen, { x: scale.pixel(message.lost[0]), y: arrowOf(scale, message)[1].y }, 3.5, FAILED);
    }
    if (state.message) drawArrow(pen, scale, state.message, CHOSEN, 2.5);
    say("thinned", stride > 1 && `One arrow in ${stride} is drawn: zoom in for more.`);
  }

  /**
   * @param {Point} at
   * @returns {Message | undefined}
   */
  function messageAt(at) {
    const scale = chart.scale();
    return nearest(
      drawn,
      (message) => {
        const [from, to] = arrowOf(scale, message);
        return distanceToLine(at, from, to);
      },
      5,
    );
  }

  /**
   * @param {Point} at
   * @returns {string | undefined}
   */
  function describe(at) {
    const message = messageAt(at);
    return message
      ? `${showMessage(message)}\n${showPlace(message.place)}`
      : describeRow(at, chart.scale().value(at.x));
  }

  const chart = new TimeChart("timeline", LABEL_WIDTH, paint, describe, (at) => choose({ message: messageAt(at) }));
  chart.surface.canvas.style.height = `${topOf(rowCount) + 4}px`;
  for (const box of [messagesBox, pathBox]) box.addEventListener("change", () => chart.surface.refresh());
  watch(["message"], () => chart.surface.refresh());

  const kinds = KINDS.filter(
    (_, kind) =>
      kind < DOINGS.startup[0] ||
      layers[kind].bars.length > 0 ||
      run.timeline.shares.some((row) => row[kind].some(Boolean)),
  );
  const losses = run.sample.messages.some(({ lost }) => lost) ? [["lost message", FAILED]] : [];
  const keys = [...kinds, ["critical path", PATH], ...losses, ...(stuckCount > 0 ? [["never ended", STUCK]] : [])];
  fillLegend(
    "timeline-legend",
    keys.map(([label, colour]) => [label, colour]),
  );
  const total = parts.reduce((sum, [, seconds]) => sum + seconds, 0);
  const shown = parts.filter(([, seconds]) => seconds > 0);
  const list = shown.map(([name, seconds]) => `${showTime(seconds)} ${name} (${showPercent(seconds / total)})`);
  say("path-parts", total > 0 && `The critical path: ${list.join(", ")}.`);
  say("stuck", stuckCount > 0 && `${counted(stuckCount, "wait")} never ended.`);
}
