// How busy the links are: at one time, and over the whole run. Where messages are empty, they are counted.

import { counted, showBytes, showPercent, showRate } from "../shared/format.js";
import { run, valueAt } from "./data.js";

/** @import { Range } from "../shared/axes.js" */
/** @import { Series } from "./data.js" */

export const { countsMessages } = run.loads;

/**
 * The series from one time to another, with a point at each end.
 * @param {Series} series
 * @param {Range} range
 * @returns {Series}
 */
export function during(series, [start, end]) {
  const inside = series.filter(([time]) => time > start && time < end);
  return [[start, valueAt(series, start)], ...inside, [end, inside.at(-1)?.[1] ?? valueAt(series, start)]];
}

/** @param {Series} series */
function integral(series) {
  const points = during(series, [0, run.time]);
  return points.slice(1).reduce((sum, [time], index) => sum + points[index][1] * (time - points[index][0]), 0);
}

/** For each bundle: its messages if those are counted, or else the part of what it offered that its busier direction used. */
export const overallLoads = run.loads.bundles.map(({ rates, capacity, messages }) =>
  countsMessages ? messages : Math.min(1, Math.max(...rates.map(integral)) / integral(capacity)) || 0,
);

/** The bundles, the busiest first. */
export const busiestBundles = [...overallLoads.keys()].sort((a, b) => overallLoads[b] - overallLoads[a]);

/** The most messages that are ever under way in one direction of a link, if those are counted. */
export const greatestCount = run.loads.bundles
  .flatMap(({ rates }) => (countsMessages ? rates.flat() : []))
  .reduce((most, [, count]) => Math.max(most, Math.ceil(count)), 1);

/**
 * That of the busier direction.
 * @param {number} bundle
 * @param {number} time
 */
export function loadAt(bundle, time) {
  const { rates, capacity } = run.loads.bundles[bundle];
  const [rate, offered] = [Math.max(valueAt(rates[0], time), valueAt(rates[1], time)), valueAt(capacity, time)];
  return { rate, offered, fraction: rate > 0 ? Math.min(1, rate / (countsMessages ? greatestCount : offered)) : 0 };
}

/** @param {number} rate */
export function showLoad(rate) {
  return countsMessages ? counted(Number(rate.toFixed(2)), "message") : showRate(rate);
}

/** @param {number} bundle */
export function showOverallLoad(bundle) {
  const { messages, bytes } = run.loads.bundles[bundle];
  const count = counted(messages, "message");
  return countsMessages ? count : `${showPercent(overallLoads[bundle])} full, ${showBytes(bytes)} in ${count}`;
}
