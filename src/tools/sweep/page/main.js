// The page of a sweep: what its controls choose, and what each chart shows of that.

import { element, part, say } from "../../../results/page/shared/dom.js";
import { counted } from "../../../results/page/shared/format.js";
import { INK, MUTED } from "../../../results/page/shared/surface.js";
import { Chart } from "./chart.js";
import { COST, TIME, groupName, settings, showAmount, sweep, varied } from "./data.js";
import { extent, growsByFactors, measuring, spansWidely, stepping } from "./rulers.js";

/** @import { Mark, Series } from "./chart.js" */
/** @import { Plotted } from "./data.js" */
/** @import { Tick } from "./rulers.js" */

const COLOURS = [
  ...["#2563eb", "#ea580c", "#16a34a", "#9333ea", "#dc2626", "#0891b2"],
  ...["#a16207", "#f472b6", "#84cc16", "#1e3a8a", "#facc15", "#115e59"],
];
const MOST_ROWS = 2000;
const ALL = -1;

const stepsOf = (/** @type {number[]} */ [axis]) => sweep.axes[axis].values.length;
const ranksGroup = sweep.scaling && varied.find((group) => group.some((axis) => sweep.axes[axis].name === "n"));
const numeric = varied.filter(([axis]) => sweep.axes[axis].amounts).sort((a, b) => stepsOf(b) - stepsOf(a));
/** @type {number[] | undefined} */
let along = ranksGroup ?? numeric[0] ?? varied[0];
let figure = TIME;
/** @type {Map<number[], number>} the one step that is shown of a group, or `ALL` */
const held = new Map();
const charts = { lines: new Chart("lines"), scaling: new Chart("scaling"), money: new Chart("money") };

/** Holds groups at their last step, amounts before names, until each line can have a colour of its own. */
function holdSurplus() {
  held.clear();
  const free = [...new Set([...numeric, ...varied])].filter((group) => group !== along);
  while (free.reduce((lines, group) => lines * stepsOf(group), 1) > COLOURS.length) {
    held.set(free[0], stepsOf(free[0]) - 1);
    free.shift();
  }
}

/**
 * A series for each set of the shown points that differ only in `group`.
 * @param {number[] | undefined} group
 * @param {Series["line"]} line
 * @param {(point: Plotted) => Mark | null} markOf
 * @param {Map<number[], number>} fixed
 * @returns {Series[]}
 */
function seriesAlong(group, line, markOf, fixed = held) {
  const others = varied.filter((other) => other !== group);
  const isShown = (/** @type {Plotted} */ { levels }) =>
    others.every((other) => [ALL, levels[other[0]]].includes(fixed.get(other) ?? ALL));
  /** @type {Map<string, Mark[]>} */
  const sets = new Map();
  for (const point of sweep.points.filter(isShown)) {
    const [name, mark] = [settings(point, others), markOf(point)];
    if (!sets.has(name)) sets.set(name, []);
    if (mark) sets.get(name)?.push({ ...mark, point });
  }
  return [...sets].map(([name, marks], index) => {
    return { name, line, colour: COLOURS[index % COLOURS.length], marks: marks.sort((a, b) => a.x - b.x) };
  });
}

/** @type {(series: Series[], side: "x" | "y") => number[]} */
const sides = (series, side) => series.flatMap(({ marks }) => marks.map((mark) => mark[side]));

function drawLines() {
  const [name, unit] = sweep.figures[figure];
  const { values, amounts } = along ? sweep.axes[along[0]] : { values: [""], amounts: null };
  const position = (/** @type {number} */ step) => amounts?.[step] ?? step;
  const series = seriesAlong(along, amounts ? "solid" : "none", ({ levels, figures }) => {
    const estimate = figures[figure];
    return estimate && { x: position(along ? levels[along[0]] : 0), y: estimate.mean, spread: estimate.ci95 };
  });
  /** @type {Tick[]} */
  const ticks = values.map((_, step) => [
    position(step),
    (along ?? []).map((axis) => sweep.axes[axis].values[step]).join(", "),
  ]);
  if (!amounts) {
    series.forEach(({ marks }, index) =>
      marks.forEach((mark) => (mark.x += ((index + 0.5) / series.length - 0.5) / 3)),
    );
  }
  const x = stepping(amounts !== null && growsByFactors(amounts), ticks);
  const xTitle = groupName(along ?? []);
  say("lines-title", name, xTitle && `by ${xTitle}`);
  charts.lines.show({
    series,
    x: amounts ? x : (_, pixels) => x([-0.4, values.length - 0.6], pixels),
    y: measuring(spansWidely(sides(series, "y")), (value) => showAmount(value, unit)),
    xTitle,
    yTitle: name,
  });
}

/** @param {number[]} group */
function drawScaling(group) {
  const series = seriesAlong(group, "solid", ({ ranks, speedup }) => (speedup ? { x: ranks, y: speedup } : null));
  const ranks = [...new Set(sides(series, "x"))].sort((a, b) => a - b);
  const bases = new Set(series.flatMap(({ marks }) => marks.slice(0, 1).map((mark) => mark.x)));
  /** @type {Series[]} */
  const ideals = [...bases].map((base) => {
    const marks = ranks.filter((x) => x >= base).map((x) => ({ x, y: x / base }));
    return { name: "ideal", colour: MUTED, line: "dashed", marks };
  });
  const [isLog, yTitle] = [growsByFactors(ranks), sweep.scaling === "weak" ? "scaled speed-up" : "speed-up"];
  say("scaling-title", sweep.scaling === "weak" ? "Weak scaling" : "Strong scaling");
  /** @type {Tick[]} */
  const ticks = ranks.map((count) => [count, String(count)]);
  const y = measuring(isLog, (value) => showAmount(value, ""));
  charts.scaling.show({ series: [...ideals, ...series], x: stepping(isLog, ticks), y, xTitle: "ranks", yTitle });
}

/** Of all points, as the frontier is. */
function drawMoney() {
  const markOf = (/** @type {Plotted} */ { figures: { [TIME]: time, [COST]: cost } }) =>
    time && cost && { x: time.mean, y: cost.mean, spread: cost.ci95 };
  const all = seriesAlong(along, "none", markOf, new Map());
  const dots = all.length > COLOURS.length ? all.map((one) => ({ ...one, name: "", colour: COLOURS[0] })) : all;
  const corners = sweep.frontier.flatMap((index) => markOf(sweep.points[index]) ?? []);
  const steps = corners.flatMap(({ x, y }, index) => [
    { x, y: corners[Math.max(0, index - 1)].y },
    { x, y },
  ]);
  const { deadline, budget } = sweep;
  const times = [...sides(dots, "x"), ...(deadline === null ? [] : [deadline])];
  const costs = [...sides(dots, "y"), ...(budget === null ? [] : [budget])];
  /** @type {Series[]} */
  const lines = [{ name: "frontier", colour: INK, line: "solid", marks: steps }];
  if (deadline !== null) {
    const marks = extent(spansWidely(costs) ? costs : [0, ...costs]).map((y) => ({ x: deadline, y }));
    lines.push({ name: "deadline", colour: "#7f1d1d", line: "dashed", marks });
  }
  if (budget !== null) {
    const marks = extent(spansWidely(times) ? times : [0, ...times]).map((x) => ({ x, y: budget }));
    lines.push({ name: "budget", colour: MUTED, line: "dashed", marks });
  }
  charts.money.show({
    series: [...lines, ...dots],
    x: measuring(spansWidely(times), (value) => showAmount(value, "s")),
    y: measuring(spansWidely(costs), (value) => showAmount(value, "usd")),
    xTitle: "time",
    yTitle: "cost",
  });
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
function chooser(label, options, chosen, choose) {
  const select = element("select", "", ...options.map((text) => element("option", "", text)));
  select.selectedIndex = chosen;
  select.ariaLabel = label;
  select.addEventListener("change", () => {
    choose(select.selectedIndex);
    drawCharts();
  });
  return element("label", "", `${label} `, select);
}

function filters() {
  const filter = (/** @type {number[]} */ group) => {
    const options = ["all", ...sweep.axes[group[0]].values];
    return chooser(groupName(group), options, (held.get(group) ?? ALL) + 1, (index) => held.set(group, index - 1));
  };
  return varied.filter((group) => group !== along).map(filter);
}

function fillControls() {
  const names = sweep.figures.map(([name]) => name);
  const filterBar = element("div", "bar", ...filters());
  const turn = (/** @type {number} */ index) => {
    along = varied[index];
    holdSurplus();
    filterBar.replaceChildren(...filters());
  };
  part("controls").append(chooser("Show", names, figure, (index) => (figure = index)));
  if (along) part("controls").append(chooser("Along", varied.map(groupName), varied.indexOf(along), turn), filterBar);
}

function drawCharts() {
  drawLines();
  if (ranksGroup) drawScaling(ranksGroup);
  if (sweep.frontier.length > 0) drawMoney();
}

function fillTable() {
  const { titles, rows, conclusions } = sweep.table;
  const lines = rows.slice(0, MOST_ROWS).map((cells, index) => {
    const { best, failure } = sweep.points[index];
    const line = element("tr", best ? "best" : "", ...[best ? "*" : "", ...cells].map((it) => element("td", "", it)));
    if (failure) line.appendChild(element("td", "failure", failure)).colSpan = titles.length - cells.length;
    return line;
  });
  part("points").append(element("tr", "", ...["", ...titles].map((title) => element("th", "", title))), ...lines);
  say("left-out", rows.length > MOST_ROWS && `These are the first ${MOST_ROWS}; --csv writes all.`);
  conclusions.slice(0, MOST_ROWS).forEach(([heading, text], index) => {
    const repeats = conclusions[index - 1]?.[0] === heading;
    part("conclusions").append(element("dt", "", repeats ? "" : heading), element("dd", "", text));
  });
}

const failures = sweep.points.filter((point) => point.failure).length;
document.title = `${sweep.title} - gcs sweep`;
say("title", sweep.title);
say(
  "headline",
  `${counted(sweep.points.length, "point")}, each with ${sweep.lacksSeeds ? "up to " : ""}${counted(sweep.seeds, "seed")}.`,
  failures > 0 && `${failures} did not end well.`,
  sweep.seeds > 1 && "Bars are 95% confidence intervals.",
);
sweep.warnings.forEach((warning) => part("notes").append(element("p", "failure", `Warning: ${warning}`)));
sweep.notes.forEach((note) => part("notes").append(element("p", "note", `Note: ${note}`)));
part("scaling-card").hidden = !ranksGroup;
part("money-card").hidden = sweep.frontier.length === 0;
holdSurplus();
fillControls();
fillTable();
drawCharts();
