// How simulated time is spread over the time of playing.

/** @typedef {[start: number, end: number]} Span */
/** @typedef {{times: number[], clocks: number[]}} Pace rising simulated times, and the seconds of playing until each */

/** All in seconds of playing, at normal speed. */
const EVEN_PLAY = 15;
const [SHORTEST_PLAY, LONGEST_PLAY, PLAY_A_STRETCH] = [6, 40, 0.15];
const LONGEST_GAP = 0.15;
/** The most that all idle time takes, as a part of the rest. */
const GAPS_SHARE = 0.15;

/**
 * Hurries through the times in which none of the `flights` is under way. The other stretches between two events take
 * the root of their length, so that a hop of microseconds still shows beside one of seconds. Without flights it is even.
 * @param {Span[]} flights
 * @param {Span} view
 * @returns {Pace}
 */
export function paceOf(flights, [first, last]) {
  const rises = new Map([first, last].map((time) => [time, 0]));
  for (const flight of flights) {
    const [start, end] = [Math.max(first, flight[0]), Math.min(last, flight[1])];
    if (start < end) rises.set(start, (rises.get(start) ?? 0) + 1).set(end, (rises.get(end) ?? 0) - 1);
  }
  const times = [...rises.keys()].sort((a, b) => a - b);
  let underWay = 0;
  const weights = times.slice(1).map((end, index) => {
    underWay += rises.get(times[index]) ?? 0;
    return underWay > 0 ? Math.sqrt(end - times[index]) : 0;
  });
  const busy = weights.filter((weight) => weight > 0);
  if (busy.length === 0) return { times: [first, last], clocks: [0, EVEN_PLAY] };

  const total = busy.reduce((sum, weight) => sum + weight);
  const play = Math.max(SHORTEST_PLAY, Math.min(LONGEST_PLAY, PLAY_A_STRETCH * busy.length));
  const gap = Math.min(LONGEST_GAP, (GAPS_SHARE * play) / (weights.length - busy.length));
  let clock = 0;
  return { times, clocks: [0, ...weights.map((weight) => (clock += weight > 0 ? (play * weight) / total : gap))] };
}

/**
 * From times to clocks, or back. It stays within their range.
 * @param {number} value
 * @param {number[]} from
 * @param {number[]} to
 */
export function interpolate(value, from, to) {
  const next = from.findIndex((it) => it > value);
  if (next <= 0) return to[next === 0 ? 0 : to.length - 1];
  return to[next - 1] + ((to[next] - to[next - 1]) * (value - from[next - 1])) / (from[next] - from[next - 1]);
}
