// Places the discs of a graph so that none overlap. The same graph always gets the same picture.
//
// Stars and complete graphs become rings, and grids and tori that were declared row by row become rows. All others are
// laid out by stress majorization: each disc moves, in turn, to where its distances best match those in hops.

/** @import { Point } from "../shared/geometry.js" */

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const LARGEST_RING = 40;
/** How many pairs of discs a pass may look at, over all its rounds. */
const PAIR_BUDGET = 4e7;

/**
 * @param {number[]} radii
 * @param {Set<number>[]} neighbours
 * @returns {Point[]} around the origin
 */
export function arrange(radii, neighbours) {
  const count = radii.length;
  if (count <= 1) return radii.map(() => ({ x: 0, y: 0 }));
  if (count === 2)
    return [
      { x: -1.3 * radii[1], y: 0 },
      { x: 1.3 * radii[0], y: 0 },
    ];
  const hub = neighbours.findIndex((others) => others.size === count - 1);
  if (hub >= 0 && neighbours.every((others, disc) => disc === hub || others.size === 1)) {
    const points = around(
      radii.filter((_, disc) => disc !== hub),
      radii[hub],
      count > LARGEST_RING,
    );
    points.splice(hub, 0, { x: 0, y: 0 });
    return points;
  }
  const isUniform = [0, count - 1].some((degree) => neighbours.every((others) => others.size === degree));
  if (isUniform) return around(radii, 0, count > LARGEST_RING && neighbours[0].size === 0);
  return inRows(radii, neighbours) ?? levelled(separated(byStress(neighbours), radii, neighbours));
}

/**
 * If the graph is a grid or a torus. The rows and columns of a torus are bowed, to keep them off the links that wrap.
 * @param {number[]} radii
 * @param {Set<number>[]} neighbours
 */
function inRows(radii, neighbours) {
  const columns = [...neighbours[0]].sort((a, b) => a - b).find((disc) => disc > 1 && neighbours[1].has(disc + 1));
  if (columns === undefined || radii.length % columns > 0 || neighbours.some((others) => others.size > 4))
    return undefined;
  const rows = radii.length / columns;
  const cellOf = (/** @type {number} */ disc) => [disc % columns, Math.floor(disc / columns)];
  const steps = neighbours.flatMap((others, disc) =>
    [...others].map((other) => cellOf(disc).map((index, axis) => Math.abs(index - cellOf(other)[axis]))),
  );
  const near = steps.filter(([across, down]) => across + down === 1).length;
  const isWrap = (/** @type {number[]} */ [across, down]) =>
    (down === 0 && across === columns - 1) || (across === 0 && down === rows - 1);
  if (
    near !== 2 * (2 * rows * columns - rows - columns) ||
    !steps.every((step) => step[0] + step[1] === 1 || isWrap(step))
  )
    return undefined;
  const [pitch, bow] = [2.8 * Math.max(...radii), near < steps.length ? 0.45 : 0];
  return radii.map((_, disc) => {
    const [across, down] = [cellOf(disc)[0] / (columns - 1), cellOf(disc)[1] / (rows - 1)];
    return {
      x: pitch * ((across - 0.5) * (columns - 1) + bow * Math.sin(Math.PI * down) ** 0.5),
      y: pitch * ((down - 0.5) * (rows - 1) + bow * Math.sin(Math.PI * across) ** 0.5),
    };
  });
}

/**
 * In one ring, clockwise from the upper left, or else packed like the seeds of a sunflower.
 * @param {number[]} radii
 * @param {number} clearing the radius to keep free in the middle
 * @param {boolean} isPacked
 */
function around(radii, clearing, isPacked) {
  const largest = Math.max(...radii);
  const ring = Math.max((1.2 * largest) / Math.sin(Math.PI / Math.max(2, radii.length)), 1.1 * (clearing + largest));
  const first = radii.length === 2 ? Math.PI : -Math.PI / 2 - Math.PI / radii.length;
  return radii.map((_, index) => {
    const radius = isPacked ? Math.hypot(clearing + largest, 1.25 * largest * Math.sqrt(index + 1)) : ring;
    const angle = isPacked ? index * GOLDEN_ANGLE : first + (2 * Math.PI * index) / radii.length;
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
}

/**
 * The hops between all pairs. Discs that nothing joins count as a little farther than the farthest.
 * @param {Set<number>[]} neighbours
 */
function allHops(neighbours) {
  const lists = neighbours.map((others) => [...others]);
  let farthest = 1;
  const table = lists.map((_, source) => {
    const hops = new Int16Array(lists.length).fill(-1);
    hops[source] = 0;
    const queue = [source];
    for (const disc of queue) {
      farthest = Math.max(farthest, hops[disc]);
      for (const next of lists[disc]) {
        if (hops[next] >= 0) continue;
        hops[next] = hops[disc] + 1;
        queue.push(next);
      }
    }
    return hops;
  });
  return table.map((hops) => hops.map((count) => (count < 0 ? farthest + 1 : count)));
}

/**
 * The two main axes of the distances (classical scaling), by power iteration.
 * @param {Int16Array[]} hops
 */
function mainAxes(hops) {
  /** @type {(a: Float64Array, b: Float64Array) => number} */
  const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
  const level = new Float64Array(hops.length).fill(hops.length ** -0.5);
  /** @type {Float64Array[]} */
  const axes = [level];
  /** @type {(vector: Float64Array) => Float64Array} */
  const orthonormal = (vector) => {
    for (const axis of axes) {
      const overlap = dot(vector, axis);
      vector = vector.map((value, index) => value - overlap * axis[index]);
    }
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return vector.map((value) => value / length);
  };
  for (const frequency of [1, 2]) {
    let axis = orthonormal(level.map((_, index) => Math.sin(frequency * (index + 1) ** 2)));
    for (let round = 0; round < Math.min(60, PAIR_BUDGET / 2 / hops.length ** 2); round++) {
      const last = axis;
      axis = orthonormal(
        last.map((_, disc) => {
          let sum = 0;
          for (let other = 0, row = hops[disc]; other < row.length; other++)
            sum -= row[other] * row[other] * last[other];
          return sum;
        }),
      );
    }
    axes.push(axis);
  }
  return axes.slice(1);
}

/**
 * Points whose distances are about those in hops.
 * @param {Set<number>[]} neighbours
 */
function byStress(neighbours) {
  const hops = allHops(neighbours);
  const count = hops.length;
  const spread = (Math.sqrt(count) * Math.max(...hops[0])) / 3;
  // The nudge parts discs that have the same distances to all others.
  const [xs, ys] = mainAxes(hops).map((axis, turn) =>
    axis.map((value, disc) => value * spread + 0.05 * Math.sin(disc * GOLDEN_ANGLE + (turn * Math.PI) / 2)),
  );
  for (let round = 0; round < Math.min(300, PAIR_BUDGET / count ** 2); round++) {
    for (let disc = 0; disc < count; disc++) {
      let x = 0,
        y = 0,
        weights = 0;
      for (let other = 0, row = hops[disc]; other < count; other++) {
        if (other === disc) continue;
        const dx = xs[disc] - xs[other],
          dy = ys[disc] - ys[other];
        const weight = 1 / (row[other] * row[other]);
        const stretch = row[other] / (Math.sqrt(dx * dx + dy * dy) || 1);
        x += weight * (xs[other] + dx * stretch);
        y += weight * (ys[other] + dy * stretch);
        weights += weight;
      }
      [xs[disc], ys[disc]] = [x / weights, y / weights];
    }
  }
  return hops.map((_, disc) => ({ x: xs[disc], y: ys[disc] }));
}

/**
 * Scales the points to the discs' sizes, then pushes apart those that overlap.
 * @param {Point[]} unscaled
 * @param {number[]} radii
 * @param {Set<number>[]} neighbours
 */
function separated(unscaled, radii, neighbours) {
  const lengths = neighbours.flatMap((others, disc) => [...others].map((other) => radii[disc] + radii[other]));
  const hop = (1.6 * lengths.reduce((sum, length) => sum + length, 0)) / lengths.length;
  const extent = Math.max(...unscaled.map(({ x, y }) => Math.hypot(x, y)));
  const scale = Math.max(hop, (1.7 * Math.hypot(...radii)) / extent);
  const points = unscaled.map(({ x, y }) => ({ x: x * scale, y: y * scale }));
  for (let round = 0, isClear = false; !isClear && round < Math.min(300, PAIR_BUDGET / radii.length ** 2); round++) {
    isClear = true;
    for (let disc = 0; disc < points.length; disc++) {
      for (let other = 0, a = points[disc]; other < disc; other++) {
        const b = points[other],
          dx = a.x - b.x || 1e-6,
          dy = a.y - b.y;
        const least = 1.05 * (radii[disc] + radii[other]);
        if (dx * dx + dy * dy >= least * least) continue;
        const push = ((1.05 * least) / Math.hypot(dx, dy) - 1) / 2;
        [a.x, a.y, b.x, b.y] = [a.x + dx * push, a.y + dy * push, b.x - dx * push, b.y - dy * push];
        isClear = false;
      }
    }
  }
  return points;
}

/**
 * Turns the points so that they are as flat as can be, with the first in the upper left, and centres them.
 * @param {Point[]} points
 */
function levelled(points) {
  const turns = Array.from({ length: 90 }, (_, index) => {
    const [cos, sin] = [Math.cos((index * Math.PI) / 90), Math.sin((index * Math.PI) / 90)];
    const [xs, ys] = [points.map(({ x, y }) => x * cos - y * sin), points.map(({ x, y }) => x * sin + y * cos)];
    return { xs, ys, height: Math.max(...ys) - Math.min(...ys) };
  });
  const flattest = turns.reduce((best, turn) => (turn.height < best.height ? turn : best));
  const [xs, ys] = [flattest.xs, flattest.ys].map((values) => {
    const middle = (Math.min(...values) + Math.max(...values)) / 2;
    return values.map((value) => (values[0] > middle ? middle - value : value - middle));
  });
  return xs.map((x, index) => ({ x, y: ys[index] }));
}
