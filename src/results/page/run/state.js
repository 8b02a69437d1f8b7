// What the user has chosen, which all views share.

import { keepField, keepIndex, noteChange } from "../shared/address.js";
import { run } from "./data.js";

/** @import { Range } from "../shared/axes.js" */
/** @import { Selection } from "./selection.js" */

/** A run of time 0 still needs an axis. */
export const DURATION = run.time || 1;
const NARROWEST_VIEW = DURATION * 1e-12;

export const state = {
  time: 0,
  /** @type {Range} the times that the timeline, the load chart and the player cover */
  view: [0, DURATION],
  /** @type {Selection | undefined} */
  selection: undefined,
  /** Whether the map shows the load of the whole run, and not the chosen time. */
  showsWholeRun: false,
};

/** @type {[keys: string[], react: () => void][]} */
const watchers = [];

/**
 * Calls `react` now, and whenever one of `keys` is set.
 * @param {(keyof typeof state)[]} keys
 * @param {() => void} react
 */
export function watch(keys, react) {
  watchers.push([keys, react]);
  react();
}

/** @param {Partial<typeof state>} changes */
export function choose(changes) {
  Object.assign(state, changes);
  for (const [keys, react] of watchers) if (keys.some((key) => key in changes)) react();
  noteChange();
}

/**
 * Moves the view as near there as the run allows, and the time into it.
 * @param {number} start
 * @param {number} width
 */
export function setView(start, width) {
  width = Math.max(NARROWEST_VIEW, Math.min(width, DURATION));
  start = Math.max(0, Math.min(start, DURATION - width));
  choose({ view: [start, start + width], time: Math.max(start, Math.min(state.time, start + width)) });
}

/**
 * An instant gets some time around it.
 * @param {number} start
 * @param {number} end
 */
export function showTimes(start, end) {
  if (end > start) setView(start, end - start);
  else setView(start - DURATION / 200, DURATION / 100);
}

export function viewWidth() {
  return state.view[1] - state.view[0];
}

/**
 * @param {number} factor
 * @param {number} pivot the time that stays in its place
 */
export function zoomView(factor, pivot) {
  setView(pivot - (pivot - state.view[0]) / factor, viewWidth() / factor);
}

/**
 * Sets the time, and moves the view if that lies outside it.
 * @param {number} time
 */
export function seek(time) {
  time = Math.max(0, Math.min(time, run.time));
  if (time < state.view[0] || time > state.view[1]) setView(time - viewWidth() / 2, viewWidth());
  choose({ time });
}

export function keepState() {
  // The end of a view is a sum, which rounding may take a little beyond the run.
  const areTimes = (/** @type {number[]} */ times) => times.every((it) => it >= 0 && it <= DURATION + NARROWEST_VIEW);
  keepField("view", {
    get: () => state.view,
    accepts: (times) => times.length === 2 && areTimes(times) && times[0] < times[1],
    set: ([start, end]) => showTimes(start, end),
  });
  keepField("time", {
    get: () => [state.time],
    accepts: (times) => times.length === 1 && areTimes(times),
    set: ([time]) => seek(time),
  });
  keepIndex(
    "whole",
    run.usesLinks ? 2 : 1,
    () => Number(state.showsWholeRun),
    (it) => choose({ showsWholeRun: it === 1 }),
  );
}
