// The phases: a strip over the timeline's times, and a table. A click on either zooms to the phase.

import { element, part, say } from "../shared/dom.js";
import { counted, shortened, showTime } from "../shared/format.js";
import { INK, fillLabel } from "../shared/surface.js";
import { run } from "./data.js";
import { setView, state } from "./state.js";
import { AXIS_HEIGHT, TimeChart } from "./timeaxis.js";
import { LABEL_WIDTH } from "./timeline.js";

/** @import { Scale } from "../shared/axes.js" */
/** @import { Pen, Point } from "../shared/surface.js" */

const PHASE_COLOURS = ["#93c5fd", "#fcd34d", "#86efac", "#f9a8d4", "#c4b5fd", "#fdba74", "#5eead4", "#cbd5e1"];
const LANE_HEIGHT = 20;
const MOST_LANES = 8;
const LETTER_WIDTH = 7;

const colourOfPhase = (/** @type {number} */ index) => PHASE_COLOURS[index % PHASE_COLOURS.length];

/** Each span of each phase, in the first lane that is free for it, or else in the last. */
function phaseBands() {
  const bands = run.phases.list.flatMap(({ name, spans }, index) =>
    spans.map(([start, end]) => ({ name, start, end, colour: colourOfPhase(index), lane: 0 })),
  );
  const busyUntil = Array(MOST_LANES - 1).fill(0);
  for (const band of bands.sort((a, b) => a.start - b.start)) {
    const free = busyUntil.findIndex((time) => time <= band.start);
    band.lane = free < 0 ? MOST_LANES - 1 : free;
    if (free >= 0) busyUntil[free] = band.end;
  }
  return bands;
}

function showPhaseStrip() {
  const bands = phaseBands();
  part("phase-strip").hidden = bands.length === 0;
  if (bands.length === 0) return;

  /**
   * @param {Pen} pen
   * @param {Scale} scale
   */
  function paint(pen, scale) {
    fillLabel(pen, "phase", { x: 0, y: AXIS_HEIGHT + LANE_HEIGHT / 2 }, "left");
    chart.clip(pen);
    for (const { name, start, end, colour, lane } of bands) {
      if (end <= state.view[0] || start >= state.view[1]) continue;
      const left = scale.pixel(Math.max(start, state.view[0]));
      const [width, top] = [scale.pixel(Math.min(end, state.view[1])) - left, AXIS_HEIGHT + lane * LANE_HEIGHT];
      pen.fillStyle = colour;
      pen.fillRect(left, top, Math.max(1, width), LANE_HEIGHT - 2);
      const letters = Math.floor(width / LETTER_WIDTH) - 1;
      if (letters < 4) continue;
      fillLabel(pen, shortened(name, letters), { x: left + 4, y: top + LANE_HEIGHT / 2 - 1 }, "left", INK);
    }
  }

  /** @param {Point} at */
  function bandAt({ x, y }) {
    const [time, pointed] = [chart.scale().value(x), Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT)];
    return bands.findLast(({ start, end, lane }) => lane === pointed && start <= time && time <= end);
  }

  /** @type {TimeChart} */
  const chart = new TimeChart(
    "phase-bands",
    LABEL_WIDTH,
    paint,
    (at) => {
      const band = bandAt(at);
      return band && `${band.name}\n${showTime(band.end - band.start)}, from ${showTime(band.start, 6)}`;
    },
    (at) => {
      const band = bandAt(at);
      if (band) setView(band.start, band.end - band.start);
    },
  );
  const lanes = bands.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
  chart.surface.canvas.style.height = `${AXIS_HEIGHT + lanes * LANE_HEIGHT}px`;
}

function showPhaseTable() {
  const { titles, list, count, isCoarse } = run.phases;
  part("phases").hidden = count === 0;
  const rows = list.map(({ name, cells, spans }, index) => {
    const swatch = element("i", "swatch");
    swatch.style.background = colourOfPhase(index);
    const button = element("button", "", swatch, name);
    button.disabled = spans.length === 0;
    button.addEventListener("click", () => {
      setView(spans[0][0], spans[spans.length - 1][1] - spans[0][0]);
      part("timeline").scrollIntoView({ block: "center" });
    });
    return element("tr", "", element("td", "name", button), ...cells.map((cell) => element("td", "", cell)));
  });
  const head = element("tr", "", ...["", ...titles].map((title) => element("th", "", title)));
  part("phase-table").replaceChildren(head, ...rows);
  say(
    "phases-note",
    "A phase's time is that in which any rank was in it. The mean and the max are of the ranks' own times.",
    count > list.length && `These are the longest ${list.length} of ${counted(count, "phase")}.`,
    isCoarse && "The strip leaves out the shortest gaps.",
  );
}

export function showPhases() {
  showPhaseStrip();
  showPhaseTable();
}
