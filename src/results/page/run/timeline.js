// The timeline: the ranks' rows, with the messages as arrows and the critical path.

import { keepControl } from "../shared/address.js";
import { INK } from "../shared/colours.js";
import { byId, say } from "../shared/dom.js";
import { counted, showPercent, showTime } from "../shared/format.js";
import { between, distanceToLine, nearest } from "../shared/geometry.js";
import { neededKeys } from "../shared/legend.js";
import { faded, fillArrowhead, strokeCross, strokeLine } from "../shared/pen.js";
import { endOf, placeName, run, showMessage, showPlace } from "./data.js";
import { FAILED } from "./network.js";
import { LABEL_WIDTH, ROWS_BOTTOM, activitiesInView, describeRow, drawRowLabels, drawRows } from "./rows.js";
import { middleOf, rowHeight, rowKeys } from "./rows.js";
import { CHOSEN, selectMessage, selectionKeys } from "./selection.js";
import { state } from "./state.js";
import { TimeChart, isInView } from "./timeaxis.js";

/** @import { Scale } from "../shared/axes.js" */
/** @import { Point } from "../shared/geometry.js" */
/** @import { Key } from "../shared/legend.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Message } from "./data.js" */

const PATH = "#f59e0b";
const MOST_ARROWS = 1500;

const messagesInView = () => run.sample.messages.filter((it) => isInView(it.started, endOf(it)));

/**
 * Thinner where it has so many corners that it would hide the rows.
 * @type {(pen: Pen, scale: Scale, colour: string) => void}
 */
function drawPath(pen, scale, colour) {
  const shown = run.timeline.path.filter((_, index, path) =>
    isInView(path[index - 1]?.[0] ?? 0, path[index + 1]?.[0] ?? run.time),
  );
  const corners = shown.map(([time, rank]) => ({ x: scale.pixel(time), y: middleOf(rank) }));
  strokeLine(pen, corners, colour, Math.max(colour === CHOSEN ? 2 : 1, Math.min(4, 400 / corners.length)));
}

/**
 * The part of its arrow that is in view. One that never arrives ends half way between the rows.
 * @type {(scale: Scale, message: Message) => [Point, Point]}
 */
function arrowOf(scale, message) {
  const [from, end] = [{ x: scale.pixel(message.started), y: middleOf(message.from) }, middleOf(message.to)];
  const to = { x: scale.pixel(endOf(message)), y: message.arrived === null ? (from.y + end) / 2 : end };
  const [left, right] = [scale.pixels[0] - 20, scale.pixels[1] + 20];
  const cutAt = (/** @type {number} */ x) => between(from, to, (x - from.x) / (to.x - from.x));
  return [from.x < left ? cutAt(left) : from, to.x > right ? cutAt(right) : to];
}

/** @type {(pen: Pen, scale: Scale, messages: Message[], colour: string, width: number) => void} */
function drawArrows(pen, scale, messages, colour, width) {
  for (const message of messages) {
    const [from, to] = arrowOf(scale, message);
    strokeLine(pen, [from, to], colour, width);
    if (message.arrived !== null && (rowHeight > 6 || width > 1)) fillArrowhead(pen, from, to, 4 + 2.5 * width, colour);
  }
}

function timelineTable() {
  const activities = activitiesInView().map(({ name, rank, start, end, share, place }) => [
    name,
    rank,
    start,
    end,
    share,
    null,
    null,
    place,
  ]);
  const messages = messagesInView().map((it) => [
    "message",
    it.from,
    it.started,
    it.arrived,
    null,
    it.to,
    it.bytes,
    placeName(it.place),
  ]);
  return [["activity", "rank", "start", "end", "share", "to_rank", "bytes", "place"], ...activities, ...messages];
}

function showPathParts() {
  const { parts, stuckCount } = run.timeline;
  const total = parts.reduce((sum, [, seconds]) => sum + seconds, 0);
  const shown = parts.filter(([, seconds]) => seconds > 0);
  const list = shown.map(([name, seconds]) => `${showTime(seconds)} ${name} (${showPercent(seconds / total)})`);
  say("path-parts", total > 0 && `The critical path: ${list.join(", ")}.`);
  say("stuck", stuckCount > 0 && `${counted(stuckCount, "wait")} never ended.`);
}

export function showTimeline() {
  const [messagesBox, pathBox] = ["show-messages", "show-path"].map((id) => byId(id, HTMLInputElement));
  const hasLosses = run.sample.messages.some(({ lost }) => lost);
  const isPathChosen = () => state.selection?.kind === "path";
  /** @type {Message[]} */
  let drawn = [];

  const arrowStride = () => Math.ceil(messagesInView().length / MOST_ARROWS);
  const thinning = () => (messagesBox.checked && arrowStride() > 1 ? `One arrow in ${arrowStride()} is drawn` : "");

  /** @type {(pen: Pen, scale: Scale) => void} */
  function drawMessages(pen, scale) {
    const inView = messagesInView();
    const stride = arrowStride();
    drawn = inView.filter((_, index) => messagesBox.checked && index % stride === 0);
    faded(pen, Math.max(0.12, Math.min(0.75, 7 / Math.sqrt(drawn.length))), () =>
      drawArrows(pen, scale, drawn, INK, 1),
    );
    for (const message of drawn) {
      if (message.lost)
        strokeCross(pen, { x: scale.pixel(message.lost[0]), y: arrowOf(scale, message)[1].y }, 3.5, FAILED);
    }
    const chosen = isPathChosen() ? [] : inView.filter((it) => state.selection?.messages.has(it));
    const thinned = chosen.filter((_, index) => index % Math.ceil(chosen.length / MOST_ARROWS) === 0);
    faded(pen, Math.min(1, 12 / Math.sqrt(thinned.length)), () =>
      drawArrows(pen, scale, thinned, CHOSEN, chosen.length > 20 ? 1 : 2.5),
    );
    say("thinned", thinning() !== "" && `${thinning()}: zoom in for more.`);
  }

  /** @param {Pen} pen */
  function paint(pen) {
    const scale = chart.scale();
    drawRowLabels(pen, scale);
    chart.clip(pen, () => {
      drawRows(pen, scale);
      if (pathBox.checked && !isPathChosen()) drawPath(pen, scale, PATH);
      drawMessages(pen, scale);
      if (isPathChosen()) drawPath(pen, scale, CHOSEN);
    });
  }

  /** @type {(at: Point) => Message | undefined} */
  function messageAt(at) {
    const scale = chart.scale();
    return nearest(drawn, (message) => distanceToLine(at, ...arrowOf(scale, message)), 5);
  }

  function keys() {
    /** @type {[isNeeded: boolean, key: Key][]} */
    const keys = [
      [messagesBox.checked && run.messageCount > 0, ["message", INK]],
      [pathBox.checked && !isPathChosen() && run.time > 0, ["critical path", PATH]],
      [hasLosses, ["lost message", FAILED]],
    ];
    return [...rowKeys, ...neededKeys(keys), ...selectionKeys()];
  }

  function stops() {
    const scale = chart.scale();
    const bars = activitiesInView().map(({ rank, start, end }) => {
      const [left, right] = chart.pixelsOf(start, end, scale);
      return { x: (left + right) / 2, y: middleOf(rank) };
    });
    return [...drawn.map((message) => between(...arrowOf(scale, message), 0.4)), ...bars].sort((a, b) => a.x - b.x);
  }

  /** @type {TimeChart} */
  const chart = new TimeChart("timeline", LABEL_WIDTH, {
    title: () => "Timeline: what each rank does",
    note: thinning,
    table: timelineTable,
    keys,
    paint,
    stops,
    describe(at) {
      const message = messageAt(at);
      return message
        ? `${showMessage(message)}\n${showPlace(message.place)}`
        : describeRow(at, chart.scale().value(at.x));
    },
    click: (at) => selectMessage(messageAt(at)),
  });
  chart.figure.canvas.style.height = `${ROWS_BOTTOM + 4}px`;
  for (const box of [messagesBox, pathBox]) {
    box.addEventListener("change", () => chart.figure.refresh());
    keepControl(box.id, box);
  }
  showPathParts();
}
