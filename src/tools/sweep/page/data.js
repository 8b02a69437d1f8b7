// The data of a sweep's page, and how it is put into words.

import { embeddedData } from "../../../results/page/shared/dom.js";
import { showBytes, showRate, showTime } from "../../../results/page/shared/format.js";

/** @typedef {{mean: number, ci95: number | null}} Estimate */
/**
 * @typedef {object} Plotted
 * @property {number[]} levels for each axis, the index of its value
 * @property {number} ranks
 * @property {(Estimate | null)[]} figures
 * @property {number | null} baseline the point that its speed-up is against
 * @property {number | null} speedup
 * @property {boolean} best
 * @property {string | null} failure
 */
/** @typedef {{limit: number, point: number | null}} Choice the best point within a limit, if any is */
/**
 * @typedef {object} Sweep
 * @property {string} title
 * @property {string} command
 * @property {string[]} notes on how networks' files were read
 * @property {string[]} warnings
 * @property {{name: string, values: string[], amounts: number[] | null}[]} axes
 * @property {number[][]} groups the axes that step together
 * @property {number} seeds
 * @property {boolean} lacksSeeds
 * @property {"strong" | "weak" | null} scaling
 * @property {[name: string, unit: string][]} figures
 * @property {Plotted[]} points
 * @property {number[]} frontier
 * @property {number | null} fastest
 * @property {Choice | null} deadline
 * @property {Choice | null} budget
 * @property {{titles: string[], rows: string[][], conclusions: [string, string][]}} table
 */

export const sweep = /** @type {Sweep} */ (embeddedData());
export const [TIME, COST] = [0, 1];
/** The groups that take more than one step. */
export const varied = sweep.groups.filter(([axis]) => sweep.axes[axis].values.length > 1);

/**
 * @param {number} amount
 * @param {string} unit a base unit, or empty
 */
export function showAmount(amount, unit) {
  if (unit === "s") return showTime(amount);
  if (unit === "B") return showBytes(amount);
  if (unit === "B/s") return showRate(amount);
  return `${Number.isInteger(amount) ? amount : Number(amount.toPrecision(4))}${unit}`;
}

/** @param {number[]} group */
export function groupName(group) {
  return group.map((axis) => sweep.axes[axis].name).join(", ");
}

/**
 * "n=8 algorithm=ring"
 * @param {Plotted} point
 * @param {number[][]} groups
 */
export function settings(point, groups) {
  const setting = (/** @type {number} */ axis) =>
    `${sweep.axes[axis].name}=${sweep.axes[axis].values[point.levels[axis]]}`;
  return groups.flat().map(setting).join(" ");
}

/**
 * Its line of the table.
 * @param {Plotted} point
 */
export function describePoint(point) {
  const { titles, rows } = sweep.table;
  return rows[sweep.points.indexOf(point)].map((cell, column) => `${titles[column]}: ${cell}`).join("\n");
}
