// Where the nodes and zones of a map lie. Each zone is a disc, arranged from the nodes and zones right inside it.

import { arrange } from "./arrange.js";

/** @import { NetworkMap } from "./data.js" */
/** @typedef {{x: number, y: number, radius: number}} Disc */

/** The room around a node, whose own radius is 1. */
const NODE_ROOM = 1.9;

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
  for (const [a, b] of map.edges) {
    const level = addresses[a].findIndex(({ member }, level) => member !== addresses[b][level].member);
    const [here, there] = [addresses[a][level], addresses[b][level]];
    neighbours[here.zone][here.member].add(there.member);
    neighbours[here.zone][there.member].add(here.member);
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
    for (const disc of members[zone]) [disc.x, disc.y] = [disc.x + outer.x, disc.y + outer.y];
  });
  return { nodes, zones };
}
