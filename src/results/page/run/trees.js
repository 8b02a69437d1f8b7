// Who sends to whom in a collective or on a source line, laid over the sites. Two panels allow a comparison.

import { byId, element, fillLegend, part, say } from "../shared/dom.js";
import { counted, shortened, showBytes, showTime } from "../shared/format.js";
import { between, distance, fillArrowhead, strokeLine } from "../shared/surface.js";
import { Atlas } from "./atlas.js";
import { endOf, isSampled, run } from "./data.js";
import { setView, state, watch } from "./state.js";

/** @import { Pen } from "../shared/surface.js" */
/** @import { Arrow, Message, Subject, Tree } from "./data.js" */

const CROSSING = "#dc2626";
const LOCAL = "#2563eb";

/** @param {Tree} tree */
function crossingsOf({ arrows }) {
  return arrows.reduce((sum, arrow) => sum + arrow[3], 0);
}

/** @param {number} place */
function showLine(place) {
  const { file, line, function: inside } = run.places[place];
  return `${file === run.title ? "line " : `${file}:`}${line}${inside === undefined ? "" : ` in ${inside}`}`;
}

/** @param {Tree} tree */
function titleOf({ subject, start }) {
  if (subject.kind === "all") return "all messages";
  if (subject.kind === "line") {
    return `${showLine(subject.place)}: ${shortened(run.places[subject.place].text, 70)}`;
  }
  const algorithm = subject.algorithm === null ? "" : ` using ${subject.algorithm}`;
  const line = subject.place === null ? "" : `, ${showLine(subject.place)}`;
  return `${subject.name}${algorithm}${line}, at ${showTime(start)}`;
}

/**
 * @param {Message} message
 * @param {Subject} subject
 */
function belongsTo(message, subject) {
  if (subject.kind === "collective") return message.collective === subject.number;
  return subject.kind === "all" || message.place === subject.place;
}

/**
 * One arrow for each pair of nodes.
 * @param {Message[]} messages
 */
function arrowsOf(messages) {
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
function withinView({ subject }) {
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

/**
 * @param {Pen} pen
 * @param {Atlas} atlas
 * @param {Tree} tree
 */
function drawTree(pen, atlas, { arrows, subject }) {
  const { points, nodeRadius } = atlas;
  for (const [a, b] of run.map.edges) strokeLine(pen, [points[a], points[b]], "#dbe2ec", Math.max(0.5, nodeRadius / 7));
  const crossingArrows = arrows.filter((arrow) => arrow[3] > 0).length;
  const drawn = arrows.filter(([from, to]) => from !== to);
  const meanBytes = drawn.reduce((sum, arrow) => sum + arrow[4], 0) / drawn.length;
  for (const [from, to, , crossings, bytes] of drawn.toSorted((a, b) => a[3] - b[3])) {
    const [a, b, colour] = [points[from], points[to], crossings > 0 ? CROSSING : LOCAL];
    const crowding = Math.sqrt(crossings > 0 ? crossingArrows : arrows.length);
    // Where many trees overlap, as those of `packed` do, the arrows that carry most stand out.
    const weight = meanBytes > 0 ? bytes / meanBytes : 1;
    const width = Math.max(0.6, Math.min(5, weight * Math.max(0.6, Math.min(2, 13 / crowding))));
    pen.globalAlpha = Math.max(0.15, Math.min(0.9, Math.sqrt(weight) * Math.min(0.9, 10 / crowding)));
    const head = Math.min(2 + 4 * width, 7 + 1.5 * width);
    // The bend keeps an arrow apart from the one that answers it.
    const bend = { x: (a.x + b.x) / 2 + (b.y - a.y) * 0.14, y: (a.y + b.y) / 2 - (b.x - a.x) * 0.14 };
    const short = (/** @type {number} */ gap) => between(b, bend, Math.min(0.9, gap / distance(b, bend)));
    const end = short(nodeRadius + 0.6 * head);
    pen.beginPath();
    pen.moveTo(a.x, a.y);
    pen.quadraticCurveTo(bend.x, bend.y, end.x, end.y);
    [pen.strokeStyle, pen.lineWidth] = [colour, width];
    pen.stroke();
    fillArrowhead(pen, bend, short(nodeRadius + 1), head, colour);
  }
  pen.globalAlpha = 1;
  atlas.drawNodes(pen, subject.kind === "collective" ? subject.root : undefined);
}

/** @param {Tree} tree */
function comparedWithBound({ subject, start, end }) {
  if (subject.kind !== "collective" || !subject.bound) return "";
  return `, ${((end - start) / subject.bound).toFixed(2)} times its bound of ${showTime(subject.bound)}`;
}

/** @param {number} first the tree to begin with */
function treePanel(first) {
  const windowed = byId("windowed", HTMLInputElement);
  const menu = element("select", "grow");
  menu.ariaLabel = "Messages to show";
  for (const [kind, label] of [
    ["all", "Run"],
    ["collective", "Collectives"],
    ["line", "Source lines"],
  ]) {
    const options = run.trees.list.flatMap((it, index) =>
      it.subject.kind === kind ? [new Option(titleOf(it), `${index}`)] : [],
    );
    if (options.length > 0) menu.append(Object.assign(element("optgroup", "", ...options), { label }));
  }
  menu.value = `${first}`;

  let tree = run.trees.list[first];
  const [figure, rest] = [element("span", "figure"), element("span", "note")];
  const [canvas, focus] = [element("canvas", ""), element("button", "", "Zoom to its time")];
  figure.style.color = CROSSING;
  const atlas = new Atlas(canvas, (pen) => drawTree(pen, atlas, tree));
  function update() {
    tree = run.trees.list[Number(menu.value)];
    if (windowed.checked) tree = withinView(tree);
    const messages = tree.arrows.reduce((sum, arrow) => sum + arrow[2], 0);
    figure.textContent = counted(crossingsOf(tree), "crossing");
    rest.textContent =
      ` between sites, of ${counted(messages, "message")} with ${showBytes(tree.bytes)}` +
      ` in ${showTime(tree.end - tree.start)}${windowed.checked ? "" : comparedWithBound(tree)}` +
      (tree.isCoarse ? "; arrows of neighbouring hosts are merged" : "");
    atlas.surface.refresh();
  }
  for (const control of [menu, windowed]) control.addEventListener("change", update);
  watch(["view"], () => windowed.checked && update());
  update();
  focus.addEventListener("click", () => {
    const margin = (tree.end - tree.start) * 0.03;
    setView(tree.start - margin, tree.end - tree.start + 2 * margin);
    part("timeline").scrollIntoView({ block: "center" });
  });
  const count = element("p", "count", figure, rest);
  return element("div", "tree", element("p", "bar", menu, focus), count, element("div", "plot tall", canvas));
}

/** Of the runs of the first collective, those with the most and the fewest crossings. Else the first lines. */
function firstChoices() {
  const { list } = run.trees;
  const nameOf = (/** @type {number} */ index) => {
    const { subject } = list[index];
    return subject.kind === "collective" ? subject.name : undefined;
  };
  const others = [...list.keys()].slice(1);
  const rivals = others.filter((index) => nameOf(index) !== undefined && nameOf(index) === nameOf(1));
  rivals.sort((a, b) => crossingsOf(list[b]) - crossingsOf(list[a]));
  if (rivals.length > 1) return [rivals[0], rivals[rivals.length - 1]];
  const choices = others.filter((index) => rivals.length === 0 || nameOf(index) !== undefined).slice(0, 2);
  return choices.length > 0 ? choices : [0];
}

export function showTrees() {
  part("trees").hidden = run.messageCount === 0;
  part("windowed-label").hidden = isSampled;
  part("tree-panels").append(...firstChoices().map(treePanel));
  fillLegend("trees-legend", [
    ["between sites", CROSSING],
    ["within a site", LOCAL],
  ]);
  say("trees-note", run.trees.leftOut > 0 && `${run.trees.leftOut} more collectives and lines are not listed.`);
}
