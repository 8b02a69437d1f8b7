// What the controls choose: the figure, the option along which it is shown, and the values that others are held at.

import { isIndex, keepField, keepIndex } from "../../../results/page/shared/address.js";
import { BLUE, ORANGE, PURPLE, RED, themed } from "../../../results/page/shared/colours.js";
import { element, part } from "../../../results/page/shared/dom.js";
import { mainAnswer } from "./answers.js";
import { COST, TIME, groupName, sweep, varied } from "./data.js";

/** @import { Plotted } from "./data.js" */

/** Their number is a prime, so that the steps of any one option get different colours. */
const COLOURS = [
  ...[BLUE, ORANGE, themed("#16a34a", "#4ade80"), PURPLE, RED, themed("#0891b2", "#22d3ee"), "#a16207", "#f472b6"],
  ...["#84cc16", themed("#1e3a8a", "#c7d2fe"), "#eab308", themed("#115e59", "#14a394"), themed("#831843", "#be4b7c")],
];
const MOST_LINES = COLOURS.length - 1;
const ALL = -1;

const stepsOf = (/** @type {number[]} */ [axis]) => sweep.axes[axis].values.length;
const numeric = varied.filter(([axis]) => sweep.axes[axis].amounts).sort((a, b) => stepsOf(b) - stepsOf(a));
/** The first to be held if there are too many lines: amounts before names. */
const holdingOrder = [...new Set([...numeric, ...varied])];
const offered = [...sweep.figures.keys()].filter((figure) => figure !== COST || sweep.frontier.length > 0);

export const ranksGroup = sweep.scaling && varied.find((group) => group.some((axis) => sweep.axes[axis].name === "n"));
export const chosen = {
  figure: TIME,
  /** @type {number[] | undefined} */
  along: ranksGroup ?? numeric[0] ?? varied[0],
  /** For each of the varied groups, the one step that is shown, or `ALL`. */
  held: varied.map(() => ALL),
};

/** @type {(point: Plotted, along: number[] | undefined) => boolean} */
export function isShown({ levels }, along) {
  return varied.every((group, index) => group === along || [ALL, levels[group[0]]].includes(chosen.held[index]));
}

/**
 * That of the series which runs through the point. No filter changes it.
 * @type {(point: Plotted, along: number[] | undefined) => string}
 */
export function colourOf({ levels }, along) {
  const others = holdingOrder.filter((group) => group !== along);
  return COLOURS[others.reduce((number, group) => number * stepsOf(group) + levels[group[0]], 0) % COLOURS.length];
}

/** Holds groups at the answer's step, or else their last, until each line can have a colour of its own. */
function holdSurplus() {
  chosen.held = varied.map(() => ALL);
  const free = holdingOrder.filter((group) => group !== chosen.along);
  while (free.reduce((lines, group) => lines * stepsOf(group), 1) > MOST_LINES) {
    chosen.held[varied.indexOf(free[0])] = mainAnswer?.levels[free[0][0]] ?? stepsOf(free[0]) - 1;
    free.shift();
  }
}

/** @type {(label: string, options: string[], choose: (index: number) => void) => HTMLSelectElement} */
function addMenu(label, options, choose) {
  const menu = element("select", "", ...options.map((text) => element("option", "", text)));
  menu.ariaLabel = label;
  menu.addEventListener("change", () => choose(menu.selectedIndex));
  part("controls").append(element("label", "", `${label} `, menu));
  return menu;
}

/** @param {() => void} redraw is called now, and after each change */
export function showControls(redraw) {
  /** @param {Partial<typeof chosen>} changes */
  function change(changes) {
    Object.assign(chosen, changes);
    if (changes.along) holdSurplus();
    figureMenu.selectedIndex = offered.indexOf(chosen.figure);
    if (alongMenu) alongMenu.selectedIndex = alongIndex();
    filters.forEach((menu, index) => {
      menu.selectedIndex = chosen.held[index] + 1;
      for (const label of menu.labels) label.hidden = varied[index] === chosen.along;
    });
    redraw();
  }
  const alongIndex = () => varied.findIndex((group) => group === chosen.along);
  const show = (/** @type {number} */ index) => change({ figure: offered[index] });
  const turn = (/** @type {number} */ index) => change({ along: varied[index] });
  const figureMenu = addMenu(
    "Show",
    offered.map((figure) => sweep.figures[figure][0]),
    show,
  );
  const alongMenu = chosen.along && addMenu("Along", varied.map(groupName), turn);
  const filters = varied.map((group, index) =>
    addMenu(groupName(group), ["all", ...sweep.axes[group[0]].values], (it) =>
      change({ held: chosen.held.with(index, it - 1) }),
    ),
  );
  keepIndex("show", offered.length, () => offered.indexOf(chosen.figure), show);
  keepIndex("along", varied.length, alongIndex, turn);
  keepField("held", {
    get: () => chosen.held,
    accepts: (steps) =>
      steps.length === varied.length && steps.every((it, index) => it === ALL || isIndex(it, stepsOf(varied[index]))),
    set: (held) => change({ held: [...held] }),
  });
  change({ along: chosen.along });
}
