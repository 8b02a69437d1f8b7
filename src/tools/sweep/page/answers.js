// What the sweep has found, as the top of the page states it and the charts mark it.

import { element, part } from "../../../results/page/shared/dom.js";
import { COST, TIME, settings, showAmount, sweep, varied } from "./data.js";

/** @import { Plotted } from "./data.js" */

const MOST_WINNERS = 12;

const { conclusions } = sweep.table;
/** The headings of the table's conclusions that name a point, with that point. The user's own questions come first. */
const named = Object.entries({
  deadline: sweep.deadline?.point,
  budget: sweep.budget?.point,
  fastest: sweep.fastest,
  cheapest: sweep.frontier.at(-1),
});
const answers = named.flatMap(([name, index]) => {
  const text = conclusions.find(([heading]) => heading === name)?.[1];
  return text === undefined ? [] : [{ name, text, point: typeof index === "number" ? sweep.points[index] : undefined }];
});

/** The point that a chart should start by showing. */
export const mainAnswer = answers.find(({ point }) => point)?.point;
/** What the table's `*` means. */
export const bestMeaning = conclusions.find(([heading]) => heading === "*")?.[1] ?? "the fastest";

/**
 * "cheapest within 60s, fastest", or nothing for a point that answers no question.
 * @param {Plotted} point
 */
export function answerLabel(point) {
  /** @type {Record<string, string | null>} */
  const goals = {
    deadline: sweep.deadline && `cheapest within ${showAmount(sweep.deadline.limit, "s")}`,
    budget: sweep.budget && `fastest within ${showAmount(sweep.budget.limit, "usd")}`,
  };
  return answers.flatMap((it) => (it.point === point ? [goals[it.name] ?? it.name] : [])).join(", ");
}

export function answerTexts() {
  return answers.map(({ name, text }) => `${name[0].toUpperCase()}${name.slice(1)}: ${text}.`).join(" ");
}

/** @param {Plotted} point */
function showOutcome(point) {
  const [time, cost] = [point.figures[TIME], sweep.frontier.length > 0 && point.figures[COST]];
  return `${settings(point, varied)}: ${showAmount(time?.mean ?? 0, "s")}${cost ? `, ${showAmount(cost.mean, "usd")}` : ""}`;
}

export function showAnswers() {
  const lines =
    sweep.points.length > 1 || sweep.deadline || sweep.budget ? answers.map(({ name, text }) => [name, text]) : [];
  const winners = answers.some(({ name }) => name === "fastest") ? [] : sweep.points.filter((point) => point.best);
  const more = winners.length > MOST_WINNERS ? ["and others, which the table marks"] : [];
  if (winners.length > 0)
    lines.push(["best", [`${bestMeaning}:`, ...winners.slice(0, MOST_WINNERS).map(showOutcome), ...more].join("\n")]);
  lines.push(...conclusions.filter(([heading]) => heading === "owning").slice(0, MOST_WINNERS));
  part("answers").append(...lines.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]));
  part("answer-card").hidden = lines.length === 0;
}
