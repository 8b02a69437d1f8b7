import assert from "node:assert/strict";
import { test } from "node:test";
import { smoothed } from "../../src/results/page/run/smoothing.js";

const series = (times, values) => times.map((time, index) => [time, values[index]]);

test("a lone burst is left as it is", () => {
  assert.equal(smoothed(series([0, 1.5, 1.6, 4], [0, 8, 0, 0]), 1), undefined);
});

test("bursts become their means, with no spike between neighbours or at the end", () => {
  const bursts = series([0, 1.25, 1.5, 1.75, 2.25, 2.75, 3], [0, 8, 0, 8, 0, 4, 4]);
  assert.deepEqual(smoothed(bursts, 1), series([0, 1, 2, 3], [0, 4, 3, 3]));
});
