// The map on a canvas that can be zoomed and dragged: what the network and the trees are both drawn on.

import { counted, shortened } from "../shared/format.js";
import { INK, MUTED, Surface, distance, fillDisc, fillLabel, nearest } from "../shared/surface.js";
import { run } from "./data.js";
import { layOut } from "./layout.js";

/** @import { Gestures, Pen, Point } from "../shared/surface.js" */

const layout = layOut(run.map);
const MAP_MARGIN = 20;
const LARGEST_NODE = 12;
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

export class Atlas {
  /** @type {Point[]} where the nodes were last painted */
  points = [];
  nodeRadius = 1;
  #scale = 1;
  #zoom = 1;
  #centre = { x: bounds.x, y: bounds.y };

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(pen: Pen) => void} paint draws over the zones, and calls `drawNodes`
   * @param {Gestures} gestures
   */
  constructor(canvas, paint, { describe, click } = {}) {
    this.surface = new Surface(canvas, (pen) => {
      this.#project();
      this.#drawZones(pen);
      paint(pen);
    });
    this.surface.listen({
      describe: (at) => this.#describeNode(at) ?? describe?.(at),
      click,
      drag: (by) => this.#move(by, 1),
      zoom: (factor, { x, y }) => {
        const pull = 1 / factor - 1;
        this.#move({ x: (x - this.surface.width / 2) * pull, y: (y - this.surface.height / 2) * pull }, factor);
      },
    });
  }

  /**
   * @param {Point} by
   * @param {number} factor
   */
  #move(by, factor) {
    this.#zoom = Math.max(1, Math.min(200, this.#zoom * factor));
    const moved = { x: this.#centre.x - by.x / this.#scale, y: this.#centre.y - by.y / this.#scale };
    this.#centre = this.#zoom > 1 ? moved : { x: bounds.x, y: bounds.y };
    this.surface.refresh();
  }

  #project() {
    const { width, height } = this.surface;
    const fit = Math.min((width - 2 * MAP_MARGIN) / bounds.width, (height - 2 * MAP_MARGIN) / bounds.height, 40);
    this.#scale = Math.max(fit, 1e-3) * this.#zoom;
    this.nodeRadius = Math.max(1.5, Math.min(LARGEST_NODE, this.#scale));
    this.points = layout.nodes.map((node) => this.#onCanvas(node));
  }

  /** @param {Point} point */
  #onCanvas({ x, y }) {
    const { width, height } = this.surface;
    return { x: width / 2 + (x - this.#centre.x) * this.#scale, y: height / 2 + (y - this.#centre.y) * this.#scale };
  }

  /** @param {Pen} pen */
  #drawZones(pen) {
    for (const zone of layout.zones.slice(1)) {
      fillDisc(pen, this.#onCanvas(zone), zone.radius * this.#scale, "#3b82f610", "#c7d5ea");
    }
  }

  /**
   * With the names of the zones and nodes that have room for one.
   * @param {Pen} pen
   * @param {number} [root] the node to mark
   */
  drawNodes(pen, root) {
    const radius = this.nodeRadius;
    run.map.nodes.forEach(({ kind, rank }, node) => {
      const at = this.points[node];
      if (kind === "host" || kind === "bunch") {
        const fill = node === root ? INK : rank === null ? "#e2e8f0" : radius < 4 ? MUTED : "white";
        fillDisc(pen, at, node === root ? Math.max(4, radius) : radius, fill, radius < 4 ? undefined : MUTED);
        if (rank === null || kind === "bunch" || radius < 3.5 + 2.3 * `${run.ranks - 1}`.length) return;
        pen.font = `${Math.min(12, radius * 1.2)}px system-ui, sans-serif`;
        fillLabel(pen, `${rank}`, { x: at.x, y: at.y + 0.5 }, "center", node === root ? "white" : INK);
      } else {
        const [wide, high] =
          kind === "bus" ? [Math.max(radius, 1.6 * this.#scale), 0.3 * radius] : [0.55 * radius, 0.55 * radius];
        pen.fillStyle = kind === "router" ? "#475569" : "#94a3b8";
        pen.fillRect(at.x - wide, at.y - high, 2 * wide, 2 * high);
      }
    });
    this.#drawNames(pen);
  }

  /** @param {Pen} pen */
  #drawNames(pen) {
    /** @type {{x: number, y: number, width: number}[]} */
    const taken = [];
    /** @type {(name: string, at: Point, colour: string) => boolean} whether no other name was in the way */
    const write = (name, { x, y }, colour) => {
      const text = shortened(name, LONGEST_LABEL);
      const { width } = pen.measureText(text);
      if (taken.some((it) => Math.abs(it.y - y) < 13 && Math.abs(it.x - x) < (it.width + width) / 2 + 4)) return false;
      taken.push({ x, y, width });
      [pen.textAlign, pen.strokeStyle, pen.lineWidth] = ["center", "#ffffffd0", 3];
      pen.strokeText(text, x, y);
      fillLabel(pen, text, { x, y }, "center", colour);
      return true;
    };
    pen.font = "600 12px system-ui, sans-serif";
    layout.zones.forEach((zone, index) => {
      const { x, y } = this.#onCanvas(zone);
      const [radius, { name, parent }] = [zone.radius * this.#scale, run.map.zones[index]];
      if (index === 0 || radius < 8) return;
      // Large zones are named above or below, and small ones on the side that faces away from their neighbours.
      const [dx, dy] = [zone.x - layout.zones[parent].x, zone.y - layout.zones[parent].y];
      const isRadial = radius < 60 && parent === 0 && Math.hypot(dx, dy) > zone.radius;
      const angle = isRadial ? Math.atan2(dy, dx) : ((dy > 1 ? 1 : -1) * Math.PI) / 2;
      const aside = radius + 4 + pen.measureText(shortened(name, LONGEST_LABEL)).width / 2;
      write(name, { x: x + Math.cos(angle) * aside, y: y + Math.sin(angle) * (radius + 9) }, "#3b5b8c");
    });
    if (layout.nodes.length > MOST_NAMED_NODES && this.nodeRadius < LARGEST_NODE) return;
    pen.font = "11px system-ui, sans-serif";
    const clusters = new Set(run.map.nodes.filter(({ kind }) => kind === "switch").map(({ zone }) => zone));
    const { width, height } = this.surface;
    const visible = new Set(this.points.filter(({ x, y }) => x > 0 && y > 0 && x < width && y < height));
    run.map.nodes.forEach(({ name, kind, zone }, node) => {
      const label = kind === "bus" ? "bus" : !clusters.has(zone) && localName(name, zone);
      if (!label || !visible.has(this.points[node])) return;
      const reach = pen.measureText(shortened(label, LONGEST_LABEL)).width / 2;
      this.#placesBeside(this.points[node], reach, [...visible]).some((at) => write(label, at, MUTED));
    });
  }

  /**
   * The centres for a node's name that lie on the canvas and cover no node. Those that face outwards come first.
   * @param {Point} node
   * @param {number} reach half the name's width
   * @param {Point[]} nodes
   */
  #placesBeside(node, reach, nodes) {
    const [wide, high] = [this.nodeRadius + reach, this.nodeRadius + 5];
    const middle = this.#onCanvas(bounds);
    const outwards = Math.round(Math.atan2(node.y - middle.y, node.x - middle.x) / (Math.PI / 4));
    const places = [0, 1, -1, 2, -2, 3, -3, 4].map((turn) => {
      const [dx, dy] = [Math.cos, Math.sin].map((part) => part(((outwards + turn) * Math.PI) / 4));
      const isCorner = (outwards + turn) % 2 !== 0;
      return { x: node.x + Math.round(dx) * (wide + (isCorner ? -5 : 4)), y: node.y + Math.round(dy) * (high + 3) };
    });
    const { width, height } = this.surface;
    return places
      .filter(({ x, y }) => x > reach && x < width - reach && y > 6 && y < height - 6)
      .filter(({ x, y }) => !nodes.some((it) => Math.abs(it.x - x) < wide && Math.abs(it.y - y) < high));
  }

  /** @param {Point} at */
  #describeNode(at) {
    const node = nearest(this.points.keys(), (node) => distance(at, this.points[node]), this.nodeRadius + 1);
    if (node === undefined) return undefined;
    const { name, kind, hosts, ranks, rank } = run.map.nodes[node];
    const held = ranks === 1 ? `rank ${rank}` : counted(ranks, "rank");
    return `${name}\n${kind === "bunch" ? counted(hosts, "host") : kind}${hosts > 0 ? ` with ${held}` : ""}`;
  }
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
