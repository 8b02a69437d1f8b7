// One link's load over time, against what it offers.

import { Scale, drawYAxis } from "../shared/axes.js";
import { byId, fillLegend, part, say } from "../shared/dom.js";
import { shortened, showInstant, showPercent, showRate } from "../shared/format.js";
import { INK, strokeLine } from "../shared/surface.js";
import { run, showBundle, valueAt } from "./data.js";
import { choose, state, viewWidth, watch } from "./state.js";
import { AXIS_HEIGHT, TimeChart } from "./timeaxis.js";

/** @import { Range } from "../shared/axes.js" */
/** @import { Pen, Point } from "../shared/surface.js" */
/** @import { Series } from "./data.js" */

const DIRECTIONS = ["#2563eb", "#ea580c"];
const LISTED_LINKS = 300;

/**
 * The series from one time to another, with a point at each end.
 * @param {Series} series
 * @param {Range} range
 * @returns {Series}
 */
function during(series, [start, end]) {
  const inside = series.filter(([time]) => time > start && time < end);
  return [[start, valueAt(series, start)], ...inside, [end, inside.at(-1)?.[1] ?? valueAt(series, start)]];
}

/** @param {Series} series */
function integral(series) {
  const points = during(series, [0, run.time]);
  return points.slice(1).reduce((sum, [time], index) => sum + points[index][1] * (time - points[index][0]), 0);
}

/**
 * The part of what it offered that its busier direction used.
 * @param {number} bundle
 */
function fullness(bundle) {
  const { rates, capacity } = run.loads.bundles[bundle];
  return Math.min(1, Math.max(...rates.map(integral)) / integral(capacity)) || 0;
}

/** @param {number} bundle */
function directionNames(bundle) {
  if (run.loads.bundles[bundle].isShared) return ["both directions"];
  const [a, b] = run.map.bundles[bundle].ends.map((node) => shortened(run.map.nodes[node].name, 40));
  return [`${a} → ${b}`, `${b} → ${a}`];
}

export function showLoads() {
  const used = run.map.bundles.map((_, bundle) => fullness(bundle));
  const busiest = [...used.keys()].sort((a, b) => used[b] - used[a]).slice(0, LISTED_LINKS);
  part("loads").hidden = busiest.length === 0 || run.time === 0;
  if (busiest.length === 0) return;
  const chosen = () => state.bundle ?? busiest[0];

  /**
   * @param {Pen} pen
   * @param {Scale} times
   */
  function paint(pen, times) {
    const { rates, capacity } = run.loads.bundles[chosen()];
    const [offered, ...carried] = [capacity, ...rates].map((series) => during(series, state.view));
    const peak = [offered, ...carried].flat().reduce((most, [, value]) => Math.max(most, value), 0) || 1;
    const heights = new Scale([0, peak * 1.08], [chart.surface.height - 8, AXIS_HEIGHT]);
    const stairs = (/** @type {Series} */ points) =>
      points.flatMap(([time, value], index) =>
        [points[index - 1]?.[1] ?? value, value].map((it) => ({ x: times.pixel(time), y: heights.pixel(it) })),
      );
    drawYAxis(pen, heights, times.pixels, showRate);
    directionNames(chosen()).forEach((_, direction) => {
      strokeLine(pen, stairs(carried[direction]), DIRECTIONS[direction], 1.5);
      for (const x of times.pixels.toReversed()) pen.lineTo(x, heights.pixel(0));
      pen.fillStyle = `${DIRECTIONS[direction]}30`;
      pen.fill();
    });
    pen.setLineDash([6, 4]);
    strokeLine(pen, stairs(offered), INK, 1.5);
  }

  /**
   * @param {Point} at
   * @returns {string}
   */
  function describe({ x }) {
    const time = Math.max(0, chart.scale().value(x));
    const { rates, capacity } = run.loads.bundles[chosen()];
    const lines = directionNames(chosen()).map(
      (name, direction) => `${name}: ${showRate(valueAt(rates[direction], time))}`,
    );
    return [showInstant(time, viewWidth() / 100), ...lines, `capacity: ${showRate(valueAt(capacity, time))}`].join(
      "\n",
    );
  }

  const chart = new TimeChart("load", 76, paint, describe);
  const menu = byId("link", HTMLSelectElement);
  menu.addEventListener("change", () => choose({ bundle: Number(menu.value) }));
  watch(["bundle"], () => {
    const bundle = chosen();
    const label = (/** @type {number} */ it) => `${shortened(showBundle(it), 50)}: ${showPercent(used[it])} full`;
    menu.replaceChildren(...[...new Set([...busiest, bundle])].map((it) => new Option(label(it), `${it}`)));
    menu.value = `${bundle}`;
    /** @type {[string, string][]} */
    const keys = directionNames(bundle).map((name, direction) => [name, DIRECTIONS[direction]]);
    fillLegend("load-legend", [
      ...keys,
      ["capacity", `repeating-linear-gradient(to right, ${INK} 0 5px, white 5px 8px)`],
    ]);
    say(
      "load-note",
      run.map.bundles[bundle].count > 1 && "Loads and capacities are the sums of these links.",
      run.loads.bundles[bundle].isUnshared && "Each message has this capacity to itself.",
      used.length > LISTED_LINKS && `The ${LISTED_LINKS} fullest are listed; click any other in the network.`,
    );
    chart.surface.refresh();
  });
}
