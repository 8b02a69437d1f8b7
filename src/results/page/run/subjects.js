// What a tree is about, in words, and the messages that belong to it.

import { shortened, showTime } from "../shared/format.js";
import { endOf, run } from "./data.js";
import { state } from "./state.js";

/** @import { Arrow, Message, Subject, Tree } from "./data.js" */

const programFolder = run.title.replace(/[^/\\]*$/, "");

/** @param {number} place */
function showLine(place) {
  const { file, line, function: inside } = run.places[place];
  const name = file.startsWith(programFolder) ? file.slice(programFolder.length) : file;
  return `${name}:${line}${inside === undefined ? "" : ` in ${inside}`}`;
}

/** @param {Tree} tree */
export function nameOfTree({ subject }) {
  if (subject.kind === "all") return "all messages";
  if (subject.kind === "line") return `${showLine(subject.place)}: ${shortened(run.places[subject.place].text, 70)}`;
  return subject.algorithm === null ? subject.name : `${subject.name} using ${subject.algorithm}`;
}

/** @param {Tree} tree */
export function titleOfTree(tree) {
  const { subject, start } = tree;
  if (subject.kind !== "collective") return nameOfTree(tree);
  return `${nameOfTree(tree)}${subject.place === null ? "" : `, ${showLine(subject.place)}`}, at ${showTime(start)}`;
}

/**
 * @param {Message} message
 * @param {Subject} subject
 */
export function belongsTo(message, subject) {
  if (subject.kind === "collective") return message.collective === subject.number;
  return subject.kind === "all" || message.place === subject.place;
}

/**
 * One arrow for each pair of nodes.
 * @param {Message[]} messages
 */
export function arrowsOf(messages) {
  /** @type {Map<string, Arrow>} */
  const arrows = new Map();
  for (const { way, crosses, bytes } of messages) {
    const [from, to] = [way[0], way[way.length - 1]];
    const [, , count, crossings, sum] = arrows.get(`${from} ${to}`) ?? [from, to, 0, 0, 0];
    arrows.set(`${from} ${to}`, [from, to, count + 1, crossings + Number(crosses), sum + bytes]);
  }
  return [...arrows.values()];
}

/**
 * The part of a tree that starts within the view.
 * @param {Tree} tree
 * @returns {Tree}
 */
export function withinView({ subject }) {
  const [start, end] = state.view;
  const messages = run.sample.messages.filter(
    (it) => it.started >= start && it.started <= end && belongsTo(it, subject),
  );
  return {
    subject,
    arrows: arrowsOf(messages),
    bytes: messages.reduce((sum, message) => sum + message.bytes, 0),
    start: messages[0]?.started ?? start,
    end: messages.reduce((last, message) => Math.max(last, endOf(message)), start),
    isCoarse: false,
  };
}
