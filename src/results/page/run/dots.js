// The messages that are on their way, as dots on the map. Each link of a route takes an equal part of a message's time.

import { BLUE, PAPER } from "../shared/colours.js";
import { between, distance, nearest } from "../shared/geometry.js";
import { fillLabel } from "../shared/pen.js";
import { endOf, run, wayAt } from "./data.js";
import { CHOSEN } from "./selection.js";
import { state } from "./state.js";

/** @import { Point } from "../shared/geometry.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Atlas } from "./atlas.js" */
/** @import { Message } from "./data.js" */
/** @typedef {{at: Point, messages: Message[]}} Dot */

export const MOVING = BLUE;
/** Messages nearer to each other than this share a dot, which bears their number. */
const DOT_REACH = 15;
/** Smaller hosts have no label to keep free. */
const LEAST_LABELLED = 6;
const NEIGHBOURING_CELLS = [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y) => ({ x, y })));

/** @param {number} time */
export function flyingAt(time) {
  return run.sample.messages.filter((it) => it.started <= time && time < (it.arrived ?? it.lost?.[0] ?? Infinity));
}

/**
 * It runs from rim to rim, which leaves its hosts' labels free. One that never arrives gets half way.
 * @type {(message: Message, atlas: Atlas) => Point}
 */
function positionOf(message, { points, nodeRadius }) {
  const way = wayAt(message, state.time).map((node) => points[node]);
  const [rim, last] = [1.3 * nodeRadius, way.length - 1];
  if (last === 0) return { x: way[0].x + rim, y: way[0].y };
  const onRim = (/** @type {Point[]} */ [host, next]) => between(host, next, Math.min(0.3, rim / distance(host, next)));
  [way[0], way[last]] = [onRim(way), onRim(way.toReversed())];
  const progress = (state.time - message.started) / (endOf(message) - message.started || 1);
  const legs = (message.arrived === null ? progress / 2 : progress) * last;
  return between(way[Math.floor(legs)], way[Math.ceil(legs)], legs % 1);
}

const countLabel = (/** @type {Message[]} */ messages) => `×${messages.length}`;
const countRadius = (/** @type {Message[]} */ messages) => 4.5 + 2.8 * countLabel(messages).length;

/**
 * A dot with a number is large, and moves aside where it would cover the label of its sender or receiver.
 * @type {(dot: Dot, atlas: Atlas) => Dot}
 */
function offItsHosts({ at, messages }, { points, nodeRadius }) {
  if (messages.length === 1 || nodeRadius < LEAST_LABELLED) return { at, messages };
  const [{ way }, room] = [messages[0], nodeRadius + countRadius(messages)];
  const host = nearest([points[way[0]], points[way[way.length - 1]]], (it) => distance(it, at), room);
  return { at: host ? between(host, at, room / (distance(host, at) || 1)) : at, messages };
}

/** @param {Atlas} atlas */
export function dotsNow(atlas) {
  /** @type {Map<number, Dot[]>} */
  const cells = new Map();
  for (const message of flyingAt(state.time)) {
    const at = positionOf(message, atlas);
    const cellAt = ({ x, y } = { x: 0, y: 0 }) =>
      (Math.floor(at.x / DOT_REACH) + x) * 1e6 + Math.floor(at.y / DOT_REACH) + y;
    const near = NEIGHBOURING_CELLS.flatMap((offset) => cells.get(cellAt(offset)) ?? []);
    const dot = near.find((it) => distance(it.at, at) < DOT_REACH);
    if (dot) dot.messages.push(message);
    else cells.set(cellAt(), [...(cells.get(cellAt()) ?? []), { at, messages: [message] }]);
  }
  return [...cells.values()]
    .flat()
    .map((dot) => offItsHosts(dot, atlas))
    .sort((a, b) => a.messages.length - b.messages.length);
}

/** @type {(pen: Pen, dot: Dot, radius: number) => void} */
export function drawDot(pen, { at, messages }, radius) {
  const isChosen = messages.some((it) => state.selection?.messages.has(it));
  const style = { fill: isChosen ? CHOSEN : MOVING, stroke: PAPER, width: 1.2 };
  pen.disc(at, messages.length > 1 ? countRadius(messages) : radius, style);
  if (messages.length > 1)
    fillLabel(pen, countLabel(messages), at, "center", { colour: PAPER, size: 11, isBold: true });
}
