// Play, pause, step, scrub and zoom.

import { keepControl } from "../shared/address.js";
import { byId, part } from "../shared/dom.js";
import { showInstant } from "../shared/format.js";
import { endOf, run, stopsOf } from "./data.js";
import { interpolate, paceOf } from "./pace.js";
import { selectedMessage } from "./selection.js";
import { DURATION, choose, seek, setView, showTimes, state, viewWidth, watch, zoomView } from "./state.js";

/** @import { Span } from "./pace.js" */

/** Times that only rounding tells apart are one step. */
const ROUNDING = 1e-12;

const [speedMenu, skipBox] = [byId("speed", HTMLSelectElement), byId("skip-idle", HTMLInputElement)];
/** @type {Span[]} */
const flights = run.sample.messages.map((message) => [message.started, endOf(message)]);
const allStops = [...new Set([0, run.time, ...run.sample.messages.flatMap(stopsOf)])].sort((a, b) => a - b);
/** @type {number | undefined} */
let playingFrame;

export function pause() {
  if (playingFrame !== undefined) cancelAnimationFrame(playingFrame);
  playingFrame = undefined;
  part("play").textContent = "Play";
}

/** From the chosen time to the end of the view. */
function play() {
  pause();
  choose({ showsWholeRun: false });
  part("play").textContent = "Pause";
  const { times, clocks } = paceOf(skipBox.checked ? flights : [], state.view);
  /** @type {(clock: number, before?: number) => void} */
  const advance = (clock, before) => {
    const { time, view } = state;
    playingFrame = requestAnimationFrame((now) => {
      if (state.time !== time || state.view !== view) return play();
      clock += ((now - (before ?? now)) / 1000) * Number(speedMenu.value);
      seek(interpolate(clock, clocks, times));
      if (state.time < Math.min(view[1], run.time)) advance(clock, now);
      else pause();
    });
  };
  advance(interpolate(state.time, times, clocks));
}

function togglePlay() {
  if (playingFrame !== undefined) return pause();
  if (state.time >= state.view[1]) seek(state.view[0]);
  play();
}

/**
 * Scrolls a part of the page to just below the player.
 * @param {string} id
 */
export function reveal(id) {
  scrollBy(0, part(id).getBoundingClientRect().top - part("player").offsetHeight - 12);
}

/**
 * Zooms to these times, and plays them with the map in view.
 * @param {number} start
 * @param {number} end
 */
export function playTimes(start, end) {
  showTimes(start, end);
  seek(start);
  reveal("network-card");
  play();
}

/** @param {number | undefined} time */
export function stopAt(time) {
  pause();
  choose({ showsWholeRun: false });
  if (time !== undefined) seek(time);
}

/**
 * To the next stop of the selected message while that is under way, or else of any.
 * @param {1 | -1} direction
 */
function step(direction) {
  const message = selectedMessage();
  const isUnderWay = message && message.started <= state.time && state.time <= endOf(message);
  const isAhead = (/** @type {number} */ time) => direction * (time - state.time) > state.time * ROUNDING;
  const nextOf = (/** @type {number[]} */ stops) => (direction > 0 ? stops.find(isAhead) : stops.findLast(isAhead));
  stopAt(nextOf(isUnderWay ? stopsOf(message) : []) ?? nextOf(allStops));
}

/** Space and the arrows work wherever the focus is, unless the control that has it needs them. */
function followPlayerKeys() {
  /** @type {Record<string, [act: () => void, neededBy: string] | undefined>} */
  const keys = {
    " ": [togglePlay, "button, select, [type=checkbox]"],
    ArrowRight: [() => step(1), "select, pre, .sheet"],
    ArrowLeft: [() => step(-1), "select, pre, .sheet"],
  };
  document.addEventListener("keydown", (event) => {
    const [act, neededBy] = keys[event.key] ?? [];
    if (!act || !neededBy || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (run.time === 0 || document.activeElement?.matches(neededBy)) return;
    event.preventDefault();
    act();
  });
  // A control that was used with a pointer gives the focus back, or Space would use it again.
  let wasPointer = false;
  document.addEventListener("pointerdown", () => (wasPointer = true), { capture: true });
  document.addEventListener("keydown", () => (wasPointer = false), { capture: true });
  for (const [type, controls] of Object.entries({ click: "button, [type=checkbox]", change: "select" })) {
    document.addEventListener(type, () => {
      const focused = document.activeElement;
      if (wasPointer && focused instanceof HTMLElement && focused.matches(controls)) focused.blur();
    });
  }
}

export function showPlayer() {
  const scrub = byId("scrub", HTMLInputElement);
  const actions = {
    play: togglePlay,
    step: () => step(1),
    "step-back": () => step(-1),
    "zoom-in": () => zoomView(2, state.time),
    "zoom-out": () => zoomView(0.5, state.time),
    "zoom-all": () => setView(0, DURATION),
  };
  for (const [id, action] of Object.entries(actions)) {
    part(id).addEventListener("click", action);
    byId(id, HTMLButtonElement).disabled = run.time === 0;
  }
  scrub.disabled = run.time === 0;
  scrub.addEventListener("input", () => stopAt(state.view[0] + scrub.valueAsNumber * viewWidth()));
  skipBox.addEventListener("change", () => playingFrame !== undefined && play());
  keepControl("speed", speedMenu);
  keepControl("skip", skipBox);
  followPlayerKeys();
  watch(["time", "view"], () => {
    scrub.valueAsNumber = (state.time - state.view[0]) / viewWidth();
    scrub.ariaValueText = part("clock").textContent = showInstant(state.time, viewWidth() / 1000);
  });
}
