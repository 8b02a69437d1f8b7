// The phases: a strip over the timeline's times, and a table. A click on either plays the phase.

import { button, element, fillTable, part, say } from "../shared/dom.js";
import { counted, shortened, showTime } from "../shared/format.js";
import { keyElement } from "../shared/legend.js";
import { fillLabel } from "../shared/pen.js";
import { run } from "./data.js";
import { playTimes } from "./player.js";
import { LABEL_WIDTH } from "./rows.js";
import { state } from "./state.js";
import { AXIS_HEIGHT, TimeChart } from "./timeaxis.js";

/** @import { Point } from "../shared/geometry.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Phase } from "./data.js" */

const PHASE_COLOURS = [
  ...["#93c5fd", "#fcd34d", "#86efac", "#f9a8d4", "#c4b5fd", "#fdba74", "#5eead4", "#cbd5e1"],
  ...["#fca5a5", "#bef264", "#38bdf8", "#e879f9", "#d6b58c", "#34d399", "#818cf8", "#fef9c3"],
];
/** The bands are light in both themes. */
const ON_BAND = "#1f2937";
const LANE_HEIGHT = 20;
const MOST_LANES = 8;
const LETTER_WIDTH = 7;

const colourOfPhase = (/** @type {number} */ index) => PHASE_COLOURS[index % PHASE_COLOURS.length];

/** @type {(phase: Phase, index: number) => HTMLElement} */
export function phaseButton({ name, spans }, index) {
  const made = button(keyElement([name, colourOfPhase(index)]), () =>
    playTimes(spans[0][0], spans[spans.length - 1][1]),
  );
  made.disabled = spans.length === 0;
  return made;
}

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

  const bandsInView = () => bands.filter(({ start, end }) => end > state.view[0] && start < state.view[1]);

  /** @param {Pen} pen */
  function paint(pen) {
    fillLabel(pen, "phase", { x: 0, y: AXIS_HEIGHT + LANE_HEIGHT / 2 }, "left");
    for (const { name, start, end, colour, lane } of bandsInView()) {
      const [[left, right], y] = [chart.pixelsOf(start, end), AXIS_HEIGHT + lane * LANE_HEIGHT];
      pen.box({ x: left, y, width: Math.max(1, right - left), height: LANE_HEIGHT - 2 }, { fill: colour });
      const letters = Math.floor((right - left) / LETTER_WIDTH) - 1;
      if (letters < 4) continue;
      fillLabel(pen, shortened(name, letters), { x: left + 4, y: y + LANE_HEIGHT / 2 - 1 }, "left", {
        colour: ON_BAND,
      });
    }
  }

  /** @param {Point} at */
  function bandAt({ x, y }) {
    const [time, pointed] = [chart.scale().value(x), Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT)];
    return bands.findLast(({ start, end, lane }) => lane === pointed && start <= time && time <= end);
  }

  /** @type {TimeChart} */
  const chart = new TimeChart("phase-bands", LABEL_WIDTH, {
    title: () => "Phases",
    keys: () => [...new Map(bandsInView().map(({ name, colour }) => [name, colour]))].slice(0, PHASE_COLOURS.length),
    table: () => [["phase", "start", "end"], ...bandsInView().map(({ name, start, end }) => [name, start, end])],
    paint,
    stops: () =>
      bandsInView().map(({ start, end, lane }) => {
        const [left, right] = chart.pixelsOf(start, end);
        return { x: (left + right) / 2, y: AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT };
      }),
    describe(at) {
      const band = bandAt(at);
      return band && `${band.name}\n${showTime(band.end - band.start)}, from ${showTime(band.start, 6)}`;
    },
    click(at) {
      const band = bandAt(at);
      if (band) playTimes(band.start, band.end);
    },
  });
  const lanes = bands.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
  chart.figure.canvas.style.height = `${AXIS_HEIGHT + lanes * LANE_HEIGHT}px`;
}

function showPhaseTable() {
  const { titles, list, count, isCoarse } = run.phases;
  part("phases").hidden = count === 0;
  const rows = list.map((phase, index) => {
    const cells = phase.cells.map((cell) => element("td", "", cell));
    return element("tr", "", element("td", "name", phaseButton(phase, index)), ...cells);
  });
  fillTable("phase-table", titles, rows);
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
