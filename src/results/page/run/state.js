// What the user has chosen, which all views share.

import { run } from "./data.js";

/** @import { Range } from "../shared/axes.js" */
/** @import { Message } from "./data.js" */

/** A run of time 0 still needs an axis. */
export const DURATION = run.time || 1;
const NARROWEST_VIEW = DURATION * 1e-12;

export const state = {
  time: 0,
  /** @type {Range} the times that the timeline, the load chart and the player cover */
  view: [0, DURATION],
  /** @type {Message | undefined} */
  message: undefined,
  /** @type {number | undefined} */
  bundle: undefined,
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
