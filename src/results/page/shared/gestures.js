// Turns the mouse, fingers and the keyboard into the same few gestures on a canvas, and shows its tooltips.

import { element } from "./dom.js";
import { between, distance, isInside } from "./geometry.js";

/** @import { Point } from "./geometry.js" */
/**
 * @typedef {object} Gestures Points are from the canvas's corner.
 * @property {(at: Point) => string | undefined} describe the tooltip
 * @property {() => Point[]} stops where the keyboard can point, in order
 * @property {(at: Point) => void} [click]
 */
/**
 * @typedef {object} Zoomable
 * @property {(by: Point) => void} drag
 * @property {(factor: number, at?: Point) => void} zoom
 * @property {() => void} reset
 */

export const ZOOM_STEP = 2;
const DRAG_THRESHOLD = 6;
const KEY_DRAG = 60;
/** @type {Record<string, Point | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const tooltip = document.body.appendChild(element("div", "tooltip"));
[tooltip.hidden, tooltip.role] = [true, "status"];
const hideTooltip = () => void (tooltip.hidden = true);
document.addEventListener("pointerdown", hideTooltip, { capture: true });

/**
 * Below the point, or above it where a finger or the window's edge would hide it. It scrolls with the page.
 * @param {HTMLCanvasElement} canvas
 * @param {Point} at
 * @param {string | undefined} text
 */
function showTooltip(canvas, at, text, isTouch = false) {
  [tooltip.hidden, tooltip.textContent] = [!text, text ?? ""];
  const { left, top } = canvas.getBoundingClientRect();
  const [x, y, { offsetWidth, offsetHeight }] = [left + at.x, top + at.y, tooltip];
  const isAbove = (isTouch || y + 20 + offsetHeight > innerHeight) && y > offsetHeight + 20;
  tooltip.style.left = `${scrollX + Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - offsetWidth - 4))}px`;
  tooltip.style.top = `${scrollY + (isAbove ? y - offsetHeight - 20 : y + 16)}px`;
}

/** @type {(canvas: HTMLCanvasElement, gestures: Gestures, view: Zoomable) => void} */
export function followPointers(canvas, { describe, click }, view) {
  const pointOf = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
  /** @type {Map<number, Point>} the button or the fingers that are down */
  const held = new Map();
  let [hasMoved, isTouch] = [false, false];
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    held.set(event.pointerId, pointOf(event));
    [hasMoved, isTouch] = [held.size > 1, event.pointerType === "touch"];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [at, before] = [pointOf(event), held.get(event.pointerId)];
    if (!before) return showTooltip(canvas, at, describe(at));
    if (!hasMoved && distance(at, before) < DRAG_THRESHOLD) return;
    hasMoved = true;
    held.set(event.pointerId, at);
    const other = [...held.values()].find((point) => point !== at);
    view.drag({ x: (at.x - before.x) / held.size, y: (at.y - before.y) / held.size });
    if (other) view.zoom((distance(at, other) || 1) / (distance(before, other) || 1), between(at, other, 0.5));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    canvas.addEventListener(type, (event) => held.delete(event.pointerId));
  }
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTooltip());
  canvas.addEventListener("click", (event) => {
    if (hasMoved) return;
    showTooltip(canvas, pointOf(event), describe(pointOf(event)), isTouch);
    click?.(pointOf(event));
  });
  const onWheel = (/** @type {WheelEvent} */ event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), pointOf(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

/**
 * Left and right are left to the page while the canvas has the focus from a click.
 * @type {(canvas: HTMLCanvasElement, gestures: Gestures, view: Zoomable) => void}
 */
export function followKeys(canvas, { describe, stops, click }, view) {
  const marker = element("div", "marker");
  /** @type {Point | undefined} */
  let pointed;
  let [index, wasClicked] = [-1, false];

  function leave() {
    pointed = undefined;
    marker.remove();
    hideTooltip();
  }

  /** @param {(count: number) => number} next */
  function walk(next) {
    const frame = { x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight };
    const points = stops().filter((point) => isInside(point, frame));
    if (points.length === 0) return;
    index = (next(points.length) + points.length) % points.length;
    pointed = points[index];
    [marker.style.left, marker.style.top] = [`${pointed.x}px`, `${pointed.y}px`];
    canvas.after(marker);
    showTooltip(canvas, pointed, describe(pointed));
  }

  /** @param {KeyboardEvent} event */
  function actionOf({ key, shiftKey }) {
    const [arrow, at] = [ARROWS[key], pointed];
    const moving = (/** @type {() => void} */ move) => () => [leave, move].forEach((act) => act());
    if (arrow && shiftKey) return moving(() => view.drag({ x: -KEY_DRAG * arrow.x, y: -KEY_DRAG * arrow.y }));
    if (arrow && !(wasClicked && arrow.x)) return () => walk(() => Math.max(-1, index + arrow.x + arrow.y));
    if (key === "Home" || key === "End") return () => walk((count) => (key === "Home" ? 0 : count - 1));
    if (key === "Enter" && at) return () => click?.(at);
    if (key === "+" || key === "=") return moving(() => view.zoom(ZOOM_STEP, at));
    if (key === "-") return moving(() => view.zoom(1 / ZOOM_STEP, at));
    return key === "0" ? moving(() => view.reset()) : undefined;
  }

  canvas.tabIndex = 0;
  canvas.addEventListener("mousedown", () => (wasClicked = true));
  canvas.addEventListener("blur", () => {
    wasClicked = false;
    leave();
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Escape") leave();
    const action = event.altKey || event.ctrlKey || event.metaKey ? undefined : actionOf(event);
    if (action) event.preventDefault();
    action?.();
  });
}
