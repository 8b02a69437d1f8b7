// The page of a sweep: what each chart shows of the chosen points, and the table.

import { followAddress } from "../../../results/page/shared/address.js";
import { INK, MUTED, themed } from "../../../results/page/shared/colours.js";
import { element, fillTable, part, say } from "../../../results/page/shared/dom.js";
import { counted } from "../../../results/page/shared/format.js";
import { showHeader } from "../../../results/page/shared/header.js";
import { showAnswers } from "./answers.js";
import { Chart } from "./chart.js";
import { chosen, colourOf, isShown, ranksGroup, showControls } from "./choices.js";
import { COST, TIME, groupName, settings, showAmount, sweep, varied } from "./data.js";
import { growsByFactors, measuring, spansWidely, stepping } from "./rulers.js";

/** @import { Limit, Mark, Series } from "./chart.js" */
/** @import { Plotted } from "./data.js" */
/** @import { Tick } from "./rulers.js" */

const FILTERED_OUT = themed("#cbd5e1", "#475569");
const DEADLINE = themed("#7f1d1d", "#fca5a5");
const MOST_ROWS = 2000;

const charts = { lines: new Chart("lines"), scaling: new Chart("scaling"), money: new Chart("money") };

/**
 * A series for each set of the shown points that differ only in `group`.
 * @param {number[] | undefined} group
 * @param {Series["line"]} line
 * @param {(point: Plotted) => Mark | null} markOf
 */
function seriesAlong(group, line, markOf) {
  const others = varied.filter((other) => other !== group);
  /** @type {Map<string, Series>} */
  const series = new Map();
  for (const point of sweep.points.filter((it) => isShown(it, group))) {
    const [name, mark] = [settings(point, others), markOf(point)];
    if (!series.has(name)) series.set(name, { name, line, colour: colourOf(point, group), marks: [] });
    if (mark) series.get(name)?.marks.push({ ...mark, point });
  }
  series.forEach(({ marks }) => marks.sort((a, b) => a.x - b.x));
  return [...series.values()];
}

/**
 * The deadline or the budget, if the figure on that side of a chart has one.
 * @type {(figure: number, side: "x" | "y") => Limit[]}
 */
function limitsOf(figure, side) {
  const [name, choice, colour] =
    figure === TIME ? ["deadline", sweep.deadline, DEADLINE] : ["budget", sweep.budget, MUTED];
  if (!choice || (figure !== TIME && figure !== COST)) return [];
  return [{ name: `${name} ${showAmount(choice.limit, sweep.figures[figure][1])}`, colour, side, value: choice.limit }];
}

/** @type {(series: Series[], side: "x" | "y") => number[]} */
const sides = (series, side) => series.flatMap(({ marks }) => marks.map((mark) => mark[side]));

function drawLines() {
  const { figure, along } = chosen;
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
  charts.lines.show({
    title: xTitle ? `${name} by ${xTitle}` : name,
    series,
    limits: limitsOf(figure, "y"),
    columns: [
      [name, (point) => point.figures[figure]?.mean],
      [`${name}_ci95`, (point) => point.figures[figure]?.ci95],
    ],
    x: amounts ? x : (_, pixels) => ({ ...x([-0.4, values.length - 0.6], pixels), hasNames: true }),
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
  /** @type {Tick[]} */
  const ticks = ranks.map((count) => [count, String(count)]);
  const y = measuring(isLog, (value) => showAmount(value, ""));
  charts.scaling.show({
    title: sweep.scaling === "weak" ? "Weak scaling" : "Strong scaling",
    limits: [],
    columns: [["speedup", (point) => point.speedup]],
    series: [...ideals, ...series],
    x: stepping(isLog, ticks),
    y,
    xTitle: "ranks",
    yTitle,
  });
}

/** Of all points, as the frontier is. Those that are filtered out are grey. */
function drawMoney() {
  const markOf = (/** @type {Plotted} */ { figures: { [TIME]: time, [COST]: cost } }) =>
    time && cost && { x: time.mean, y: cost.mean, spread: cost.ci95 };
  const rest = sweep.points.flatMap((point) => {
    const mark = !isShown(point, chosen.along) && markOf(point);
    return mark ? [{ ...mark, point }] : [];
  });
  /** @type {Series[]} */
  const dots = [
    { name: "filtered out", colour: FILTERED_OUT, line: "none", marks: rest },
    ...seriesAlong(chosen.along, "none", markOf),
  ];
  for (const mark of dots.slice(1).flatMap(({ marks }) => marks)) {
    if (mark.point && chosen.along) mark.name = settings(mark.point, [chosen.along]);
  }
  const corners = sweep.frontier.flatMap((index) => markOf(sweep.points[index]) ?? []);
  const steps = corners.flatMap(({ x, y }, index) => [
    { x, y: corners[Math.max(0, index - 1)].y },
    { x, y },
  ]);
  charts.money.show({
    title: "Cost against time",
    series: [{ name: "frontier", colour: INK, line: "solid", marks: corners.length > 1 ? steps : [] }, ...dots],
    limits: [...limitsOf(TIME, "x"), ...limitsOf(COST, "y")],
    columns: [
      ["time", (point) => point.figures[TIME]?.mean],
      ["cost", (point) => point.figures[COST]?.mean],
      ["on_frontier", (point) => Number(sweep.frontier.some((index) => sweep.points[index] === point))],
    ],
    x: measuring(spansWidely(sides(dots, "x")), (value) => showAmount(value, "s")),
    y: measuring(spansWidely(sides(dots, "y")), (value) => showAmount(value, "usd")),
    xTitle: "time",
    yTitle: "cost",
  });
}

function drawCharts() {
  drawLines();
  if (ranksGroup) drawScaling(ranksGroup);
  if (sweep.frontier.length > 0) drawMoney();
}

function showPoints() {
  const { titles, rows, conclusions } = sweep.table;
  const lines = rows.slice(0, MOST_ROWS).map((cells, index) => {
    const { best, failure } = sweep.points[index];
    const line = element("tr", best ? "best" : "", ...[best ? "*" : "", ...cells].map((it) => element("td", "", it)));
    if (failure) line.appendChild(element("td", "failure", failure)).colSpan = titles.length - cells.length;
    return line;
  });
  fillTable("points", titles, lines);
  say("left-out", rows.length > MOST_ROWS && `These are the first ${MOST_ROWS}; --csv writes all.`);
  conclusions.slice(0, MOST_ROWS).forEach(([heading, text], index) => {
    const repeats = conclusions[index - 1]?.[0] === heading;
    part("conclusions").append(element("dt", "", repeats ? "" : heading), element("dd", "", text));
  });
}

const failures = sweep.points.filter((point) => point.failure).length;
showHeader(sweep);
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
showAnswers();
showControls(drawCharts);
showPoints();
followAddress();
