// The map on a canvas that can be zoomed and dragged: what the network and the trees are both drawn on.

import { FRAME, INK, MUTED, PAPER, RULE, themed } from "../shared/colours.js";
import { Figure } from "../shared/figure.js";
import { counted, shortened } from "../shared/format.js";
import { distance, distanceToLine, nearest } from "../shared/geometry.js";
import { faded, fillLabel, textWidth } from "../shared/pen.js";
import { run } from "./data.js";
import { layOut } from "./layout.js";

/** @import { Content } from "../shared/figure.js" */
/** @import { Point } from "../shared/geometry.js" */
/** @import { Gestures } from "../shared/gestures.js" */
/** @import { Font, Pen } from "../shared/pen.js" */

export const ZONE_NAME = themed("#3b5b8c", "#9db8e6");
const [ROUTER, SWITCH] = [themed("#475569", "#b6c2d4"), themed("#94a3b8", "#6b7a92")];
const [ZONE_FONT, NODE_FONT] = [{ isBold: true }, { size: 11 }];
const SMALLEST_FONT = 7.5;

const layout = layOut(run.map);
const MAP_MARGIN = 20;
/** Nodes are larger where a host's label has to name several ranks. */
const NODE_GROWTH = run.map.nodes.some(({ kind, ranks }) => kind === "host" && ranks > 1) ? 1.45 : 1;
const LARGEST_NODE = 12 * NODE_GROWTH;
const LONGEST_LABEL = 24;
/** Of more nodes than this, names are shown only once they have their full size. */
const MOST_NAMED_NODES = 100;

const bounds = (() => {
  const discs = [...layout.nodes, ...layout.zones.slice(1)];
  const [[left, right], [top, bottom]] = /** @type {const} */ (["x", "y"]).map((axis) => [
    discs.reduce((least, disc) => Math.min(least, disc[axis] - disc.radius), 0),
    discs.reduce((most, disc) => Math.max(most, disc[axis] + disc.radius), 0),
  ]);
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left || 1, height: bottom - top || 1 };
})();

/** For each node, those to which it has a link. */
const linkedTo = run.map.nodes.map(() => /** @type {number[]} */ ([]));
for (const [a, b] of run.map.edges) {
  linkedTo[a].push(b);
  linkedTo[b].push(a);
}

export class Atlas {
  /** @type {Point[]} where the nodes were last painted */
  points = [];
  nodeRadius = 1;
  /** @type {(Point & {width: number})[]} where the names were last written */
  names = [];
  /** The pixels for a unit of the layout, without the lens and with it. */
  #fit = 1;
  #scale = 1;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Content & Gestures} content paints over the zones, and calls `drawNodes`
   */
  constructor(canvas, content) {
    this.figure = new Figure(canvas, {
      ...content,
      paint: (pen) => {
        this.#project();
        this.#drawZones(pen);
        content.paint(pen);
      },
    });
  }

  #project() {
    const { width, height, lens } = this.figure;
    const fit = Math.min((width - 2 * MAP_MARGIN) / bounds.width, (height - 2 * MAP_MARGIN) / bounds.height, 40);
    this.#fit = Math.max(fit, 1e-3);
    this.#scale = this.#fit * lens.factor;
    this.nodeRadius = Math.max(1.5, Math.min(LARGEST_NODE, NODE_GROWTH * this.#scale));
    this.points = layout.nodes.map((node) => this.#onCanvas(node));
  }

  /** @type {(point: Point) => Point} */
  #onCanvas({ x, y }) {
    const { width, height, lens } = this.figure;
    return lens.place({ x: width / 2 + (x - bounds.x) * this.#fit, y: height / 2 + (y - bounds.y) * this.#fit });
  }

  /** @param {Pen} pen */
  #drawZones(pen) {
    for (const zone of layout.zones.slice(1)) {
      const [at, radius] = [this.#onCanvas(zone), zone.radius * this.#scale];
      faded(pen, 0.07, () => pen.disc(at, radius, { fill: "#3b82f6" }));
      pen.disc(at, radius, { stroke: FRAME, width: 1.2 });
    }
  }

  /**
   * With the names of the zones and nodes that have room for one.
   * @param {Pen} pen
   * @param {number} [root] the node to mark
   */
  drawNodes(pen, root) {
    const radius = this.nodeRadius;
    run.map.nodes.forEach(({ kind, held, ranks }, node) => {
      const at = this.points[node];
      if (kind === "host" || kind === "bunch") {
        const fill = node === root ? INK : held === null ? RULE : radius < 4 ? MUTED : PAPER;
        pen.disc(at, node === root ? Math.max(4, radius) : radius, {
          fill,
          stroke: radius < 4 ? undefined : MUTED,
          width: 1.2,
        });
        const label = kind === "host" && held !== null && rankLabel(held, ranks, radius);
        if (label) fillLabel(pen, label.text, at, "center", { size: label.size, colour: node === root ? PAPER : INK });
      } else {
        const [wide, high] =
          kind === "bus" ? [Math.max(radius, 1.6 * this.#scale), 0.3 * radius] : [0.55 * radius, 0.55 * radius];
        pen.box(
          { x: at.x - wide, y: at.y - high, width: 2 * wide, height: 2 * high },
          { fill: kind === "router" ? ROUTER : SWITCH },
        );
      }
    });
    this.#drawNames(pen);
  }

  /** @param {Pen} pen */
  #drawNames(pen) {
    /** @type {{x: number, y: number, width: number}[]} */
    const taken = (this.names = []);
    /** @type {(name: string, at: Point, font: Font, colour: string) => boolean} whether no other name was in the way */
    const write = (name, { x, y }, font, colour) => {
      const text = shortened(name, LONGEST_LABEL);
      const width = textWidth(text, font);
      if (this.figure.lens.factor === 1) x = Math.max(width / 2, Math.min(x, this.figure.width - width / 2));
      if (taken.some((it) => Math.abs(it.y - y) < 13 && Math.abs(it.x - x) < (it.width + width) / 2 + 4)) return false;
      taken.push({ x, y, width });
      fillLabel(pen, text, { x, y }, "center", { ...font, colour, hasHalo: true });
      return true;
    };
    layout.zones.forEach((zone, index) => {
      const { x, y } = this.#onCanvas(zone);
      const [radius, { name, parent }] = [zone.radius * this.#scale, run.map.zones[index]];
      if (index === 0 || radius < 8) return;
      // Large zones are named above or below, and small ones on the side that faces away from their neighbours.
      const [dx, dy] = [zone.x - layout.zones[parent].x, zone.y - layout.zones[parent].y];
      const isRadial = radius < 60 && parent === 0 && Math.hypot(dx, dy) > zone.radius;
      const angle = isRadial ? Math.atan2(dy, dx) : ((dy > 1 ? 1 : -1) * Math.PI) / 2;
      const aside = radius + 4 + textWidth(shortened(name, LONGEST_LABEL), ZONE_FONT) / 2;
      write(name, { x: x + Math.cos(angle) * aside, y: y + Math.sin(angle) * (radius + 9) }, ZONE_FONT, ZONE_NAME);
    });
    if (layout.nodes.length > MOST_NAMED_NODES && this.nodeRadius < LARGEST_NODE) return;
    const clusters = new Set(run.map.nodes.filter(({ kind }) => kind === "switch").map(({ zone }) => zone));
    const { width, height } = this.figure;
    const visible = new Set(this.points.filter(({ x, y }) => x > 0 && y > 0 && x < width && y < height));
    run.map.nodes.forEach(({ name, kind, zone }, node) => {
      const label = kind === "bus" ? "bus" : !clusters.has(zone) && localName(name, zone);
      if (!label || !visible.has(this.points[node])) return;
      const reach = textWidth(shortened(label, LONGEST_LABEL), NODE_FONT) / 2;
      this.#placesBeside(node, reach, [...visible]).some((at) => write(label, at, NODE_FONT, MUTED));
    });
  }

  /**
   * The centres for a node's name that lie on the canvas and cover no node. Those off its links come first, and
   * then those that face outwards.
   * @param {number} index of the node
   * @param {number} reach half the name's width
   * @param {Point[]} nodes
   */
  #placesBeside(index, reach, nodes) {
    const node = this.points[index];
    const isOnLink = (/** @type {Point} */ { x, y }) =>
      linkedTo[index].some((other) =>
        [-1, -0.5, 0, 0.5, 1].some((side) => distanceToLine({ x: x + side * reach, y }, node, this.points[other]) < 9),
      );
    const [wide, high] = [this.nodeRadius + reach, this.nodeRadius + 5];
    const middle = this.#onCanvas(bounds);
    const outwards = Math.round(Math.atan2(node.y - middle.y, node.x - middle.x) / (Math.PI / 4));
    const places = [0, 1, -1, 2, -2, 3, -3, 4].map((turn) => {
      const [dx, dy] = [Math.cos, Math.sin].map((part) => part(((outwards + turn) * Math.PI) / 4));
      const isCorner = (outwards + turn) % 2 !== 0;
      return { x: node.x + Math.round(dx) * (wide + (isCorner ? -5 : 4)), y: node.y + Math.round(dy) * (high + 3) };
    });
    const { width, height } = this.figure;
    return places
      .filter(({ x, y }) => x > reach && x < width - reach && y > 6 && y < height - 6)
      .filter(({ x, y }) => !nodes.some((it) => Math.abs(it.x - x) < wide && Math.abs(it.y - y) < high))
      .sort((a, b) => Number(isOnLink(a)) - Number(isOnLink(b)));
  }

  /** @param {Point} at */
  describeNode(at) {
    const node = nearest(this.points.keys(), (node) => distance(at, this.points[node]), this.nodeRadius + 1);
    if (node === undefined) return undefined;
    const { name, kind, hosts, held } = run.map.nodes[node];
    return `${name}\n${kind === "bunch" ? counted(hosts, "host") : kind}${hosts > 0 ? ` with ${held ?? "no rank"}` : ""}`;
  }
}

/**
 * The fullest way to name a host's ranks that fits in its circle: "0-3" or "0,4", or else "0 +7".
 * @param {string} held
 * @param {number} ranks
 * @param {number} radius
 */
function rankLabel(held, ranks, radius) {
  const list = held.replace(/^ranks? /, "").replaceAll(", ", ",");
  const texts = ranks > 1 ? [list, `${parseInt(list)} +${ranks - 1}`] : [list];
  const labels = texts.map((text) => {
    const letters = Math.max(text.length, `${run.ranks - 1}`.length);
    return { text, size: Math.min(12, 1.2 * radius, (3.3 * radius) / letters) };
  });
  return labels.find(({ size }) => size >= SMALLEST_FONT);
}

/**
 * Without the names of the zones around it.
 * @param {string} name
 * @param {number} zone
 * @returns {string}
 */
function localName(name, zone) {
  if (zone === 0) return name;
  const { name: own, parent } = run.map.zones[zone];
  const inParent = localName(name, parent);
  return inParent.startsWith(`${own}.`) ? inParent.slice(own.length + 1) : inParent;
}
