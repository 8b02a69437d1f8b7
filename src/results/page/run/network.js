// The network at the chosen time, with its links' loads and the messages on their way, or with the whole run's load.

import { INK, PAPER, colourRamp, shadeOf, themed } from "../shared/colours.js";
import { byId, say } from "../shared/dom.js";
import { counted, showInstant, showPercent, showRate } from "../shared/format.js";
import { between, distance, distanceToLine, nearest } from "../shared/geometry.js";
import { neededKeys } from "../shared/legend.js";
import { faded, fillLabel, strokeCross, strokeLine, textWidth } from "../shared/pen.js";
import { Atlas } from "./atlas.js";
import { isDown, isSampled, run, showBundle, showMessage, wayAt } from "./data.js";
import { MOVING, dotsNow, drawDot, flyingAt } from "./dots.js";
import { CHOSEN, select, selectMessage, selectedMessage, selectionKeys } from "./selection.js";
import { choose, state, viewWidth, watch } from "./state.js";
import {
  busiestBundles,
  countsMessages,
  greatestCount,
  loadAt,
  overallLoads,
  showLoad,
  showOverallLoad,
} from "./usage.js";

/** @import { Point } from "../shared/geometry.js" */
/** @import { Key } from "../shared/legend.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Dot } from "./dots.js" */

export const FAILED = themed("#be123c", "#fb7185");
const IDLE = themed("#cbd5e1", "#475569");
const LOAD_RAMP = colourRamp(themed("#fcd34d", "#a3872c"), "#fb923c", themed("#dc2626", "#ff4d4d"));
/** In the whole run's load, so many of the busiest links bear their figure if they are long enough. */
const [FIGURED_LINKS, SHORTEST_FIGURED] = [24, 56];
/** Those with less than this part of the greatest load bear none. */
const LEAST_FIGURED = 0.05;
const FIGURE_LOOK = { colour: INK, isBold: true };
const LISTED_IN_A_DOT = 5;

const greatestLoad = overallLoads[busiestBundles[0]] ?? 0;
const showOverall = (/** @type {number} */ load) => (countsMessages ? `${load}` : showPercent(load));
const hasDeadParts =
  run.incidentCount > 0 || run.loads.bundles.some(({ capacity }) => capacity.some(([, rate]) => rate === 0));

/** @param {number} bundle */
function shownLoad(bundle) {
  if (state.showsWholeRun) return { fraction: overallLoads[bundle] / (greatestLoad || 1), isDead: false };
  const { fraction, offered } = loadAt(bundle, state.time);
  return { fraction, isDead: offered === 0 };
}

function networkTitle() {
  return state.showsWholeRun
    ? "The load of the whole run"
    : `The network at ${showInstant(state.time, viewWidth() / 1000)}`;
}

/** @returns {Key[]} */
function networkKeys() {
  const most = state.showsWholeRun ? greatestLoad : countsMessages ? greatestCount : 1;
  const load = countsMessages ? `up to ${counted(most, "message")}` : `load up to ${showPercent(most)}`;
  /** @type {[isNeeded: boolean, key: Key][]} */
  const keys = [
    [!state.showsWholeRun, ["message; ×8 is eight in one place", MOVING, "dot"]],
    [run.usesLinks, ["idle", IDLE]],
    [run.usesLinks && most > 0, [load, LOAD_RAMP]],
    [hasDeadParts && !state.showsWholeRun, ["down, or without capacity", FAILED, "dashed"]],
  ];
  return [...neededKeys(keys), ...selectionKeys()];
}

function networkTable() {
  const now = countsMessages ? "messages_under_way" : "rate";
  const rows = run.map.bundles.map(({ ends }, bundle) => {
    const [{ messages, bytes }, { rate, offered }] = [run.loads.bundles[bundle], loadAt(bundle, state.time)];
    const figures = state.showsWholeRun
      ? [messages, bytes, countsMessages ? 0 : overallLoads[bundle]]
      : [state.time, rate, offered];
    return [showBundle(bundle), ...ends.map((node) => run.map.nodes[node].name), ...figures];
  });
  return [
    ["link", "from", "to", ...(state.showsWholeRun ? ["messages", "bytes", "fullness"] : ["time", now, "capacity"])],
    ...rows,
  ];
}

/** @param {number} bundle */
function describeBundle(bundle) {
  const { rate, offered, fraction } = loadAt(bundle, state.time);
  const now = countsMessages
    ? `${showLoad(rate)} under way`
    : `${showRate(rate)} of ${showRate(offered)} (${showPercent(fraction)})`;
  return `${showBundle(bundle)}\n${state.showsWholeRun ? showOverallLoad(bundle) : now}`;
}

/** @param {Dot} dot */
function describeDot({ messages }) {
  const heading = messages.length > 1 ? [`${counted(messages.length, "message")}; each click selects the next`] : [];
  return [...heading, ...messages.slice(0, LISTED_IN_A_DOT).map(showMessage)].join("\n");
}

function showFlying() {
  const flying = flyingAt(state.time);
  const crossing = flying.filter((message) => message.crosses).length;
  const count = counted(flying.length, isSampled ? "sampled message" : "message");
  return state.showsWholeRun ? "" : `${count} on the way${crossing > 0 ? `, ${crossing} between sites` : ""}`;
}

/** For each edge, how many before it join the same nodes. */
function parallelsBefore() {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return run.map.edges.map(([a, b]) => {
    const before = seen.get(`${a} ${b}`) ?? 0;
    seen.set(`${a} ${b}`, before + 1);
    return before;
  });
}

export function showNetwork() {
  const { edges } = run.map;
  const parallels = parallelsBefore();
  /** @type {Dot[]} */
  let dots = [];

  /** @param {number} edge */
  function endsOf(edge) {
    const [a, b] = [atlas.points[edges[edge][0]], atlas.points[edges[edge][1]]];
    const aside = (5 * Math.ceil(parallels[edge] / 2) * (-1) ** parallels[edge]) / (distance(a, b) || 1);
    const [from, to] = [a, b].map(({ x, y }) => ({ x: x + (b.y - a.y) * aside, y: y - (b.x - a.x) * aside }));
    return /** @type {[Point, Point]} */ ([from, to]);
  }

  /** @param {Pen} pen */
  function drawSelection(pen) {
    const { kind, messages = [], bundles } = state.selection ?? {};
    const ways =
      kind === "message" || !run.usesLinks
        ? [...messages].map((message) => wayAt(message, state.time).map((node) => atlas.points[node]))
        : [...edges.keys()].filter((edge) => bundles?.has(edges[edge][2])).map(endsOf);
    faded(pen, 0.4, () => ways.forEach((way) => strokeLine(pen, way, CHOSEN, ways.length > 50 ? 7 : 12)));
  }

  /** @param {Pen} pen */
  function drawLinks(pen) {
    const width = Math.max(0.8, Math.min(1.7, atlas.nodeRadius / 7));
    const loads = run.map.bundles.map((_, bundle) => shownLoad(bundle));
    const byLoad = [...edges.keys()].sort((a, b) => loads[edges[a][2]].fraction - loads[edges[b][2]].fraction);
    for (const edge of byLoad) {
      const { fraction, isDead } = loads[edges[edge][2]];
      faded(pen, fraction > 0 || edges.length < 3 * run.map.nodes.length ? 1 : 0.4, () => {
        if (isDead) strokeLine(pen, endsOf(edge), FAILED, width, [4, 4]);
        else if (fraction === 0) strokeLine(pen, endsOf(edge), IDLE, width);
        else strokeLine(pen, endsOf(edge), shadeOf(LOAD_RAMP, fraction), Math.max(1, width) * (1.5 + 1.5 * fraction));
      });
    }
  }

  /** @param {Pen} pen */
  function drawFigures(pen) {
    if (state.selection?.kind === "message") return;
    const figured = busiestBundles
      .slice(0, FIGURED_LINKS)
      .filter((it) => overallLoads[it] > LEAST_FIGURED * greatestLoad);
    const drawn = figured.flatMap((bundle) => [...edges.keys()].filter((edge) => edges[edge][2] === bundle));
    const taken = atlas.names.map(({ x, y, width }) => ({ x, y, half: width / 2 }));
    for (const edge of drawn.filter((it) => distance(...endsOf(it)) >= SHORTEST_FIGURED)) {
      const text = showOverall(overallLoads[edges[edge][2]]);
      const half = textWidth(text, FIGURE_LOOK) / 2 + 3;
      const free = [0.5, 0.4, 0.6, 0.3, 0.7]
        .map((along) => between(...endsOf(edge), along))
        .filter(({ x, y }) => taken.every((it) => Math.abs(it.y - y) > 15 || Math.abs(it.x - x) > it.half + half));
      // Where two links cross, a figure could be that of either.
      const isClear = (/** @type {Point} */ spot) =>
        drawn.every((other) => other === edge || distanceToLine(spot, ...endsOf(other)) > half);
      const at = free.find(isClear) ?? free[0];
      if (!at) continue;
      taken.push({ ...at, half });
      pen.box({ x: at.x - half, y: at.y - 7, width: 2 * half, height: 14 }, { fill: PAPER });
      fillLabel(pen, text, at, "center", FIGURE_LOOK);
    }
  }

  /** @param {Pen} pen */
  function paint(pen) {
    drawSelection(pen);
    drawLinks(pen);
    atlas.drawNodes(pen);
    dots = state.showsWholeRun ? [] : dotsNow(atlas);
    if (state.showsWholeRun) return drawFigures(pen);
    run.map.nodes.forEach((node, index) => {
      if (isDown(node, state.time)) strokeCross(pen, atlas.points[index], Math.max(3, atlas.nodeRadius), FAILED);
    });
    for (const dot of dots) drawDot(pen, dot, Math.max(3, Math.min(5.5, atlas.nodeRadius / 2)));
  }

  const dotAt = (/** @type {Point} */ at) => nearest(dots, (dot) => distance(at, dot.at), 11);
  /** @param {Point} at */
  function bundleAt(at) {
    const edge = nearest(edges.keys(), (edge) => distanceToLine(at, ...endsOf(edge)), 8);
    return edge === undefined ? undefined : edges[edge][2];
  }

  /** @type {Atlas} */
  const atlas = new Atlas(byId("network", HTMLCanvasElement), {
    title: networkTitle,
    note: showFlying,
    keys: networkKeys,
    table: networkTable,
    paint,
    stops: () => [
      ...dots.map((dot) => dot.at),
      ...edges.map((_, edge) => between(...endsOf(edge), 0.55)),
      ...atlas.points,
    ],
    describe(at) {
      const [dot, bundle] = [dotAt(at), bundleAt(at)];
      return dot
        ? describeDot(dot)
        : (atlas.describeNode(at) ?? (bundle === undefined ? undefined : describeBundle(bundle)));
    },
    click(at) {
      const [messages, bundle] = [dotAt(at)?.messages, bundleAt(at)];
      if (messages)
        selectMessage(messages[(messages.findIndex((it) => it === selectedMessage()) + 1) % messages.length]);
      else if (!atlas.describeNode(at)) select(bundle === undefined ? undefined : "link", bundle);
    },
  });
  const menu = byId("map-shows", HTMLSelectElement);
  menu.hidden = !run.usesLinks;
  menu.addEventListener("change", () => choose({ showsWholeRun: menu.selectedIndex === 1 }));
  say("network-caveat", run.map.caveat);
  watch(["time", "selection", "showsWholeRun"], () => {
    menu.selectedIndex = Number(state.showsWholeRun);
    say("in-flight", showFlying());
    say("map-time", networkTitle());
    atlas.figure.refresh();
  });
}
