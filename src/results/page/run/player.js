// Play, pause, step, scrub and zoom.

import { byId, part } from "../shared/dom.js";
import { showInstant } from "../shared/format.js";
import { endOf, run } from "./data.js";
import { DURATION, seek, setView, state, viewWidth, watch, zoomView } from "./state.js";

/** How long playing takes to cross the view at normal speed, in milliseconds. */
const PLAYING_TIME = 15000;

export function showPlayer() {
  const [play, scrub] = [part("play"), byId("scrub", HTMLInputElement)];
  const speed = byId("speed", HTMLSelectElement);
  const events = Float64Array.from([
    0,
    run.time,
    ...run.sample.messages.flatMap((it) => [it.started, endOf(it)]),
  ]).sort();
  /** @type {number | undefined} */
  let frame;

  function pause() {
    if (frame !== undefined) cancelAnimationFrame(frame);
    frame = undefined;
    play.textContent = "Play";
  }

  /** @param {number} [before] when the last frame was */
  function advance(before) {
    frame = requestAnimationFrame((now) => {
      const passed = ((now - (before ?? now)) * Number(speed.value)) / PLAYING_TIME;
      seek(Math.min(state.view[1], state.time + passed * viewWidth()));
      if (state.time < Math.min(state.view[1], run.time)) advance(now);
      else pause();
    });
  }

  function toggle() {
    if (frame !== undefined) return pause();
    if (state.time >= state.view[1]) seek(state.view[0]);
    play.textContent = "Pause";
    advance();
  }

  /** @param {number | undefined} time */
  function stopAt(time) {
    pause();
    if (time !== undefined) seek(time);
  }

  // Times that only rounding tells apart are one step.
  const step = () => stopAt(events.find((time) => time > state.time * (1 + 1e-12)));
  const stepBack = () => stopAt(events.findLast((time) => time < state.time * (1 - 1e-12)));
  const actions = {
    play: toggle,
    step: step,
    "step-back": stepBack,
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

  const keys = new Map([
    [" ", toggle],
    ["ArrowRight", step],
    ["ArrowLeft", stepBack],
  ]);
  document.addEventListener("keydown", (event) => {
    const action = keys.get(event.key);
    if (!action || event.target !== document.body || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
  watch(["time", "view"], () => {
    scrub.valueAsNumber = (state.time - state.view[0]) / viewWidth();
    part("clock").textContent = showInstant(state.time, viewWidth() / 1000);
  });
}
