// One link's load over time, against what it offers. It is the link that is selected, or holds the selection back.

import { Scale, drawYAxis } from "../shared/axes.js";
import { BLUE, INK, ORANGE } from "../shared/colours.js";
import { byId, part, say } from "../shared/dom.js";
import { shortened, showInstant, showRate } from "../shared/format.js";
import { level } from "../shared/geometry.js";
import { faded, strokeLine } from "../shared/pen.js";
import { endOf, run, showBundle, valueAt } from "./data.js";
import { CHOSEN, select, selectionKeys } from "./selection.js";
import { smoothed } from "./smoothing.js";
import { state, viewWidth, watch } from "./state.js";
import { AXIS_HEIGHT, TimeChart, isInView } from "./timeaxis.js";
import { busiestBundles, countsMessages, during, showLoad, showOverallLoad } from "./usage.js";

/** @import { Key } from "../shared/legend.js" */
/** @import { Pen } from "../shared/pen.js" */
/** @import { Series } from "./data.js" */
/** @typedef {{name: string, series: Series, key: Key}} Curve */

const DIRECTIONS = [BLUE, ORANGE];
const LISTED_LINKS = 300;
/** In pixels. Changes that lie closer would merge into a block of ink. */
const FINEST_CHANGE = 3;

const chartedBundle = () => state.selection?.bottleneck ?? busiestBundles[0];

/**
 * A curve for each direction, and unless messages are counted, a dashed one for the capacity.
 * @returns {Curve[]}
 */
function loadCurves() {
  const { isShared, rates, capacity } = run.loads.bundles[chartedBundle()];
  const [a, b] = run.map.bundles[chartedBundle()].ends.map((node) => shortened(run.map.nodes[node].name, 40));
  const names = isShared ? ["both directions"] : [`${a} → ${b}`, `${b} → ${a}`];
  /** @type {Curve[]} */
  const curves = names.map((name, index) => ({ name, series: rates[index], key: [name, DIRECTIONS[index]] }));
  return countsMessages
    ? curves
    : [...curves, { name: "capacity", series: capacity, key: ["capacity", INK, "dashed"] }];
}

/** The times in view at which any curve changes. */
function changeTimes() {
  const times = loadCurves().flatMap(({ series }) => during(series, state.view).map(([time]) => time));
  return [...new Set(times)].sort((a, b) => a - b);
}

/** The selected messages that are in view and cross the link, unless that is itself what is selected. */
function markedOnLink() {
  const messages = state.selection?.kind === "link" ? [] : [...(state.selection?.messages ?? [])];
  return messages.filter((it) => it.bundles.includes(chartedBundle()) && isInView(it.started, endOf(it)));
}

/** @param {TimeChart} chart */
function curvesInView(chart) {
  return loadCurves().map(({ series, key }) => {
    const points = during(series, state.view);
    const means = countsMessages ? undefined : smoothed(points, FINEST_CHANGE / chart.scale().slope);
    return { points: means ?? points, isSmoothed: means !== undefined, key };
  });
}

/** @type {(pen: Pen, chart: TimeChart) => void} */
function drawLoads(pen, chart) {
  const [times, bottom] = [chart.scale(), chart.figure.height - 8];
  const curves = curvesInView(chart);
  const peak = curves.flatMap(({ points }) => points).reduce((most, [, value]) => Math.max(most, value), 0) || 1;
  const heights = new Scale([0, peak * 1.08], [bottom, AXIS_HEIGHT]);
  drawYAxis(
    pen,
    heights,
    times.pixels,
    countsMessages ? (count) => (Number.isInteger(count) ? `${count}` : "") : showRate,
  );
  for (const { points, key } of curves) {
    const stairs = points.flatMap(([time, value], index) =>
      [points[index - 1]?.[1] ?? value, value].map((it) => ({ x: times.pixel(time), y: heights.pixel(it) })),
    );
    const [colour, isDashed] = [`${key[1]}`, key[2] === "dashed"];
    if (!isDashed)
      faded(pen, 0.19, () => pen.path([...stairs, ...level(bottom, ...times.pixels.toReversed())], { fill: colour }));
    // The first is wider, so that it shows where both directions carry the same.
    strokeLine(pen, stairs, colour, colour === DIRECTIONS[0] ? 2.6 : 1.3, isDashed ? [6, 4] : []);
  }
  for (const message of markedOnLink()) {
    const [left, right] = chart.pixelsOf(message.started, endOf(message));
    pen.box({ x: left, y: bottom + 2, width: Math.max(2, right - left), height: 5 }, { fill: CHOSEN });
  }
}

/** @param {TimeChart} chart */
function loadNote(chart) {
  const bundle = chartedBundle();
  const remarks = [
    countsMessages &&
      "The messages carry next to nothing, so this counts those that are under way and have the link on their route.",
    curvesInView(chart).some(({ isSmoothed }) => isSmoothed) &&
      "Rates that change too quickly for this view are averaged.",
    run.map.bundles[bundle].count > 1 && "Loads and capacities are the sums of these links.",
    !countsMessages && run.loads.bundles[bundle].isUnshared && "Each message has this capacity to itself.",
  ];
  return remarks.filter(Boolean).join(" ");
}

export function showLoads() {
  const menu = byId("link", HTMLSelectElement);
  part("loads").hidden = busiestBundles.length === 0 || run.time === 0;
  menu.hidden = part("load-plot").hidden = !run.usesLinks;
  if (!run.usesLinks)
    return say(
      "load-note",
      "The LogGP model times messages without links, so no link has a load. Another --model shows it.",
    );
  if (busiestBundles.length === 0) return;

  /** @type {TimeChart} */
  const chart = new TimeChart("load", 76, {
    title: () => `${countsMessages ? "Messages on" : "Load of"} ${showBundle(chartedBundle())}`,
    note: () => loadNote(chart),
    keys: () => [...loadCurves().map(({ key }) => key), ...(markedOnLink().length > 0 ? selectionKeys() : [])],
    table() {
      const curves = loadCurves();
      const rows = changeTimes().map((time) => [time, ...curves.map(({ series }) => valueAt(series, time))]);
      return [["time", ...curves.map(({ name }) => name)], ...rows];
    },
    paint(pen) {
      drawLoads(pen, chart);
      say(
        "load-note",
        state.selection?.bundles.size === 0 && "What is selected crosses no link, so this is the busiest.",
        loadNote(chart),
        busiestBundles.length > LISTED_LINKS &&
          `The ${LISTED_LINKS} busiest are listed; click any other in the network.`,
      );
    },
    stops() {
      const [times, scale] = [changeTimes(), chart.scale()];
      return times
        .slice(1)
        .map((end, index) => ({ x: scale.pixel((times[index] + end) / 2), y: chart.figure.height / 2 }));
    },
    describe({ x }) {
      const time = Math.max(0, chart.scale().value(x));
      const lines = loadCurves().map(({ name, series }) => `${name}: ${showLoad(valueAt(series, time))}`);
      return [showInstant(time, viewWidth() / 100), ...lines].join("\n");
    },
  });
  menu.addEventListener("change", () => select("link", Number(menu.value)));
  watch(["selection"], () => {
    const listed = new Set([...busiestBundles.slice(0, LISTED_LINKS), chartedBundle()]);
    menu.replaceChildren(
      ...[...listed].map((it) => new Option(`${shortened(showBundle(it), 50)}: ${showOverallLoad(it)}`, `${it}`)),
    );
    menu.value = `${chartedBundle()}`;
  });
}
