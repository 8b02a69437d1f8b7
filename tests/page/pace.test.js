import assert from "node:assert/strict";
import { test } from "node:test";
import { interpolate, paceOf } from "../../src/results/page/run/pace.js";

const rounded = (numbers) => numbers.map((it) => Number(it.toFixed(6)));

test("idle time is hurried through, and the rest goes by the roots of its lengths", () => {
  // Flights of 1s and 4s share 6s of playing as 1 to 2, and each of three gaps takes 0.15s.
  const { times, clocks } = paceOf(
    [
      [3600, 3601],
      [7200, 7204],
    ],
    [0, 10800],
  );
  assert.deepEqual(times, [0, 3600, 3601, 7200, 7204, 10800]);
  assert.deepEqual(rounded(clocks), [0, 0.15, 2.15, 2.3, 6.3, 6.45]);
  assert.deepEqual(rounded([-1, 4.3, 99].map((clock) => interpolate(clock, clocks, times))), [0, 7202, 10800]);
});

test("a view without messages plays evenly", () => {
  assert.deepEqual(paceOf([[0, 1]], [2, 5]), { times: [2, 5], clocks: [0, 15] });
});
