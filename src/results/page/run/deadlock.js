// Who waits for whom when a run cannot go on: the ranks in a circle, each with an arrow to the one that it needs.

import { INK, MUTED, PAPER, RED, RULE, BLUE } from "../shared/colours.js";
import { byId, part, say } from "../shared/dom.js";
import { Figure } from "../shared/figure.js";
import { counted } from "../shared/format.js";
import { distance, nearest } from "../shared/geometry.js";
import { neededKeys } from "../shared/legend.js";
import { fillLabel, drawBentArrow, textWidth } from "../shared/pen.js";
import { placeName, run, showPlace } from "./data.js";

/** @import { Point } from "../shared/geometry.js" */
/** @import { Key } from "../shared/legend.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Waiter } from "./data.js" */

const MOST_WAITING_RANKS = 32;
/** Of more ranks than this, only tooltips say what each needs. */
const MOST_EXPLAINED = 12;

/** @type {Map<number, Waiter[]>} */
const waitsByRank = new Map();
for (const wait of run.waiters) {
  if (!waitsByRank.has(wait.rank)) waitsByRank.set(wait.rank, []);
  waitsByRank.get(wait.rank)?.push(wait);
}
const waitsOf = (/** @type {number} */ rank) => waitsByRank.get(rank) ?? [];
const endedPeers = new Set(run.waiters.filter((wait) => wait.hasPeerEnded).map((wait) => wait.peer));

/** Follows each rank's first wait. Gives the ranks chain by chain, those of cycles first, and which lie on a cycle. */
function chainsOfWaits() {
  /** @type {Set<number>[]} */
  const [seen, cyclic] = [new Set(), new Set()];
  for (const start of waitsByRank.keys()) {
    const chain = [];
    let rank = /** @type {number | undefined} */ (start);
    for (; rank !== undefined && !seen.has(rank); rank = waitsOf(rank)[0]?.peer ?? undefined) {
      seen.add(rank);
      chain.push(rank);
    }
    if (rank !== undefined && chain.includes(rank)) chain.slice(chain.indexOf(rank)).forEach((it) => cyclic.add(it));
  }
  const peers = run.waiters.flatMap(({ peer }) => peer ?? []);
  return { ranks: [...new Set([...cyclic, ...seen, ...peers])], cyclic };
}

/** @param {Waiter} wait */
function showNeed({ need, peer }) {
  if (peer === null) return need === "a message" ? "a message from any rank" : need;
  return `${need} ${need === "a message" ? "from" : "with"} rank ${peer}`;
}

/** An arrow shows the peer, if there is one. */
const needLabel = (/** @type {Waiter} */ { need, peer }) =>
  `for ${peer === null && need === "a message" ? "any message" : need}`;
const showRest = (/** @type {number} */ rank) => (endedPeers.has(rank) ? "has ended" : "is down");

export function showDeadlock() {
  part("deadlock").hidden = run.waiters.length === 0;
  if (run.waiters.length === 0) return;
  const { ranks: all, cyclic } = chainsOfWaits();
  const ranks = all.slice(0, MOST_WAITING_RANKS);
  const leftOut = all.length > ranks.length ? `Only ${counted(ranks.length, "rank")} are drawn.` : "";
  const radius = ranks.length > MOST_EXPLAINED ? 11 : 16;

  /** @type {(rank: number) => Point & {angle: number}} */
  function spotOf(rank) {
    const { width, height } = figure;
    const angle = (2 * Math.PI * ranks.indexOf(rank)) / ranks.length - Math.PI / 2;
    const high = height / 2 - (ranks.length > MOST_EXPLAINED ? 16 : 44);
    const wide = Math.min(width / 2 - (ranks.length > MOST_EXPLAINED ? 16 : 56), 2 * high);
    return {
      angle,
      ...figure.lens.place({ x: width / 2 + wide * Math.cos(angle), y: height / 2 + high * Math.sin(angle) }),
    };
  }

  /**
   * Outside the circle, where no arrows run, as far as the width allows.
   * @type {(at: Point & {angle: number}, half: number) => Point}
   */
  function labelSpot({ x, y, angle }, half) {
    const beside = x + Math.sign(Math.cos(angle)) * (radius + 6 + half);
    if (Math.abs(Math.cos(angle)) > 0.7 && beside > half && beside < figure.width - half) return { x: beside, y };
    return { x, y: y + (Math.sin(angle) < -0.01 ? -1 : 1) * (radius + 11) };
  }

  /** @param {Pen} pen */
  function paint(pen) {
    for (const { rank, peer } of ranks.flatMap(waitsOf)) {
      if (peer === null || !ranks.includes(peer)) continue;
      const [from, colour] = [spotOf(rank), cyclic.has(rank) && cyclic.has(peer) ? RED : BLUE];
      if (peer === rank) pen.disc({ x: from.x + radius, y: from.y }, 0.7 * radius, { stroke: colour, width: 2 });
      else drawBentArrow(pen, from, spotOf(peer), radius, colour, 2);
    }
    for (const rank of ranks) {
      const [at, [wait]] = [spotOf(rank), waitsOf(rank)];
      pen.disc(at, radius, { fill: wait ? PAPER : RULE, stroke: cyclic.has(rank) ? RED : MUTED, width: 1.5 });
      fillLabel(pen, `${rank}`, at, "center", { colour: INK, size: rank > 999 ? 9 : 12 });
      if (ranks.length > MOST_EXPLAINED) continue;
      const text = wait ? needLabel(wait) : showRest(rank);
      fillLabel(pen, text, labelSpot(at, textWidth(text) / 2), "center", { hasHalo: true });
    }
  }

  /** @param {Point} at */
  function describe(at) {
    const rank = nearest(ranks, (it) => distance(at, spotOf(it)), radius + 6);
    if (rank === undefined) return undefined;
    const lines = waitsOf(rank)
      .slice(0, 4)
      .map((wait) => `rank ${rank} waits for ${showNeed(wait)}\n${showPlace(wait.place)}`);
    return lines.join("\n") || `rank ${rank} ${showRest(rank)}`;
  }

  /** @type {[isNeeded: boolean, key: Key][]} */
  const keys = [
    [cyclic.size > 0, ["waits for, in a cycle", RED]],
    [
      run.waiters.some(({ rank, peer }) => peer !== null && !(cyclic.has(rank) && cyclic.has(peer))),
      ["waits for", BLUE],
    ],
    [ranks.some((rank) => !waitsByRank.has(rank)), ["has ended, or is down", RULE, "dot"]],
  ];
  /** @type {Figure} */
  const figure = new Figure(byId("waits", HTMLCanvasElement), {
    title: () => "Who waits for whom",
    note: () => leftOut,
    keys: () => neededKeys(keys),
    table: () => [
      ["rank", "needs", "peer", "place"],
      ...run.waiters.map((it) => [it.rank, it.need, it.peer, placeName(it.place)]),
    ],
    stops: () => ranks.map(spotOf),
    paint,
    describe,
  });
  say("waits-note", leftOut);
}
