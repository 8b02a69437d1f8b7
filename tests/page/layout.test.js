import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "../../src/results/page/run/layout.js";

const range = (count) => [...Array(count).keys()];
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function graph(count, areJoined, zoneOf = () => 0, parents = []) {
  const edges = range(count).flatMap((b) =>
    range(b)
      .filter((a) => areJoined(a, b))
      .map((a) => [a, b]),
  );
  return {
    zones: [0, ...parents].map((parent) => ({ parent })),
    nodes: range(count).map((it) => ({ zone: zoneOf(it) })),
    edges,
  };
}

const grid = (side) => graph(side * side, (a, b) => b - a === side || (b - a === 1 && b % side > 0));

const GRAPHS = {
  "a grid": grid(12),
  "a torus": graph(30, (a, b) => [6, 24].includes(b - a) || ([1, 5].includes(b - a) && b % 6 >= b - a)),
  "a line": graph(30, (a, b) => b - a === 1),
  "a star": graph(300, (a) => a === 0),
  "a complete graph": graph(30, () => true),
  "a hypercube": graph(64, (a, b) => Number.isInteger(Math.log2(a ^ b))),
  "leaves and spines": graph(76, (a, b) => (b < 12 ? a < 4 && b >= 4 : a === 4 + (b % 8))),
  islands: graph(21, (a, b) => b - a === 1 && b % 4 > 0),
  "nested zones": graph(
    40,
    (a, b) => b - a === 7,
    (node) => node % 6,
    [0, 0, 1, 1, 3],
  ),
};

for (const [name, map] of Object.entries(GRAPHS)) {
  test(`the nodes of ${name} lie apart, inside their zones, and always alike`, () => {
    const { nodes, zones } = layOut(map);
    nodes.forEach((node, index) => {
      const zone = zones[map.nodes[index].zone];
      assert.ok(apart(node, zone) + 1 <= zone.radius);
      assert.ok(nodes.slice(0, index).every((other) => apart(node, other) > 2));
    });
    assert.deepEqual(layOut(map), { nodes, zones });
  });
}

for (const stride of [1, 35]) {
  test(`a grid whose nodes are declared in strides of ${stride} is not folded over`, () => {
    const renamed = (node) => (node * stride) % 144;
    const { edges, ...rest } = grid(12);
    const { nodes } = layOut({ ...rest, edges: edges.map((ends) => ends.map(renamed)) });
    const lengthOf = ([a, b]) => apart(nodes[renamed(a)], nodes[renamed(b)]);
    const longest = Math.max(...edges.map(lengthOf));
    assert.ok(longest < 1.5 * Math.min(...edges.map(lengthOf)));
    assert.ok(Math.min(lengthOf([0, 143]), lengthOf([11, 132])) > 11 * longest);
  });
}
