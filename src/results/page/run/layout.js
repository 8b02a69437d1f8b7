// Where the nodes and zones of a map lie. Each zone is a disc, arranged from the nodes and zones right inside it.

import { arrange } from "./arrange.js";

/** @import { NetworkMap } from "./data.js" */
/** @typedef {{x: number, y: number, radius: number}} Disc */
/** @typedef {{from: Disc, to: Disc}} Exit a link from a member of a zone to something outside it */

/** The room around a node, whose own radius is 1. */
const NODE_ROOM = 1.9;
/** Beyond this many pairs of a member and an exit, no turn keeps them apart. */
const MOST_PAIRS_TO_CLEAR = 400;

/**
 * @param {NetworkMap} map
 * @returns {{nodes: Disc[], zones: Disc[]}}
 */
export function layOut(map) {
  const nodes = map.nodes.map(() => ({ x: 0, y: 0, radius: NODE_ROOM }));
  const zones = map.zones.map(() => ({ x: 0, y: 0, radius: 0 }));
  const members = map.zones.map(() => /** @type {Disc[]} */ ([]));
  const neighbours = map.zones.map(() => /** @type {Set<number>[]} */ ([]));
  /** @type {(disc: Disc, zone: number) => number} */
  const enrol = (disc, zone) => {
    neighbours[zone].push(new Set());
    return members[zone].push(disc) - 1;
  };

  // A zone's or node's address lists, from the outside in, each zone around it and the member that leads to it.
  /** @type {{zone: number, member: number}[][]} */
  const zoneAddresses = [[]];
  map.zones.forEach(({ parent }, zone) => {
    if (zone > 0) zoneAddresses.push([...zoneAddresses[parent], { zone: parent, member: enrol(zones[zone], parent) }]);
  });
  const addresses = map.nodes.map(({ zone }, node) => [
    ...zoneAddresses[zone],
    { zone, member: enrol(nodes[node], zone) },
  ]);
  const exits = map.zones.map(() => /** @type {Exit[]} */ ([]));
  for (const [a, b] of map.edges) {
    const level = addresses[a].findIndex(({ member }, level) => member !== addresses[b][level].member);
    const [here, there] = [addresses[a][level], addresses[b][level]];
    neighbours[here.zone][here.member].add(there.member);
    neighbours[here.zone][there.member].add(here.member);
    for (const [node, target] of /** @type {const} */ ([
      [a, there],
      [b, here],
    ])) {
      for (const { zone, member } of addresses[node].slice(level + 1)) {
        exits[zone].push({ from: members[zone][member], to: members[target.zone][target.member] });
      }
    }
  }

  for (let zone = zones.length - 1; zone >= 0; zone--) {
    const discs = members[zone];
    arrange(
      discs.map((disc) => disc.radius),
      neighbours[zone],
    ).forEach((at, index) => Object.assign(discs[index], at));
    const reach = Math.max(0, ...discs.map(({ x, y, radius }) => Math.hypot(x, y) + radius));
    zones[zone].radius = reach * (discs.some((disc) => disc.radius > NODE_ROOM) ? 1.12 : 1.02);
  }
  zones.forEach((outer, zone) => {
    turnToExits(outer, members[zone], exits[zone]);
    for (const disc of members[zone]) [disc.x, disc.y] = [disc.x + outer.x, disc.y + outer.y];
  });
  return { nodes, zones };
}

/**
 * Turns a zone so that the links which leave it pass between its members, and are short.
 * @param {Disc} zone in its final place, as are the exits' targets
 * @param {Disc[]} members around the origin
 * @param {Exit[]} exits
 */
function turnToExits(zone, members, exits) {
  if (exits.length === 0 || exits.length * members.length > MOST_PAIRS_TO_CLEAR) return;
  /** @type {(point: {x: number, y: number}, angle: number) => {x: number, y: number}} */
  const turned = ({ x, y }, angle) => ({
    x: x * Math.cos(angle) - y * Math.sin(angle),
    y: x * Math.sin(angle) + y * Math.cos(angle),
  });
  /** @param {number} angle */
  const costOf = (angle) => {
    let cost = 1e-3 * Math.abs(angle);
    for (const { from, to } of exits) {
      const target = turned({ x: to.x - zone.x, y: to.y - zone.y }, -angle);
      const [dx, dy] = [target.x - from.x, target.y - from.y];
      const length = Math.hypot(dx, dy);
      cost += length / zone.radius / 4;
      for (const { x, y, radius } of members) {
        const isAhead = (x - from.x) * dx + (y - from.y) * dy > 0;
        const aside = Math.abs((x - from.x) * dy - (y - from.y) * dx) / length;
        if (isAhead) cost += Math.max(0, 1 - aside / (1.5 * radius)) ** 2;
      }
    }
    return cost;
  };
  const angles = Array.from({ length: 144 }, (_, index) => ((index - 72) * Math.PI) / 72);
  const costs = angles.map(costOf);
  const best = angles[costs.indexOf(Math.min(...costs))];
  for (const member of members) Object.assign(member, turned(member, best));
}
