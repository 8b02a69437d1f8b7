// Who sends to whom in a collective or on a source line, laid over the sites. Two panels allow a comparison.

import { keepControl } from "../shared/address.js";
import { BLUE, INK, RED, RULE } from "../shared/colours.js";
import { button, byId, element, part, say } from "../shared/dom.js";
import { counted, showBytes, showTime } from "../shared/format.js";
import { between, distance, nearest } from "../shared/geometry.js";
import { bendOf, drawBentArrow, faded, strokeLine } from "../shared/pen.js";
import { Atlas } from "./atlas.js";
import { isSampled, run } from "./data.js";
import { playTimes } from "./player.js";
import { CHOSEN, selectedMessage, selectionKeys } from "./selection.js";
import { showTimes, state, watch } from "./state.js";
import { arrowsOf, belongsTo, titleOfTree, withinView } from "./subjects.js";

/** @import { Pen } from "../shared/pen.js" */
/** @import { Arrow, Tree } from "./data.js" */

const [CROSSING, LOCAL] = [RED, BLUE];
/** @type {[string, string][]} */
const ROOT_KEYS = [["root, or else first rank", INK]];
const TREE_GROUPS = { all: "Run", collective: "Collectives", line: "Source lines" };

/** @param {Tree} tree */
function crossingsOf({ arrows }) {
  return arrows.reduce((sum, arrow) => sum + arrow[3], 0);
}

/** @param {Tree} tree */
function selectedIn({ subject }) {
  return [...(state.selection?.messages ?? [])].filter((message) => belongsTo(message, subject));
}

/** @type {(pen: Pen, atlas: Atlas, tree: Tree) => void} */
function drawTree(pen, atlas, tree) {
  const { arrows, subject } = tree;
  const { points, nodeRadius } = atlas;
  for (const [a, b] of run.map.edges) strokeLine(pen, [points[a], points[b]], RULE, Math.max(0.5, nodeRadius / 7));
  const marked = new Set(arrowsOf(selectedIn(tree)).map(([from, to]) => `${from} ${to}`));
  const crossingArrows = arrows.filter((arrow) => arrow[3] > 0).length;
  const drawn = arrows.filter(([from, to]) => from !== to);
  const meanBytes = drawn.reduce((sum, arrow) => sum + arrow[4], 0) / drawn.length;
  for (const [from, to, , crossings, bytes] of drawn.toSorted((a, b) => a[3] - b[3])) {
    const [a, b, colour] = [points[from], points[to], crossings > 0 ? CROSSING : LOCAL];
    const crowding = Math.sqrt(crossings > 0 ? crossingArrows : arrows.length);
    // Where many trees overlap, as those of `packed` do, the arrows that carry most stand out.
    const weight = meanBytes > 0 ? bytes / meanBytes : 1;
    const width = Math.max(0.6, Math.min(5, weight * Math.max(0.6, Math.min(2, 13 / crowding))));
    const opacity = Math.max(0.15, Math.min(0.9, Math.sqrt(weight) * Math.min(0.9, 10 / crowding)));
    if (marked.has(`${from} ${to}`)) drawBentArrow(pen, a, b, nodeRadius, CHOSEN, marked.size > 1 ? width : width + 2);
    else faded(pen, marked.size > 0 ? opacity / 2 : opacity, () => drawBentArrow(pen, a, b, nodeRadius, colour, width));
  }
  atlas.drawNodes(pen, subject.kind === "collective" ? subject.root : undefined);
}

/**
 * The number of crossings, and the rest of the sentence. It has none in a run whose messages all stay in their sites.
 * @param {Tree} tree
 * @param {boolean} isWhole
 */
function summaryOf(tree, isWhole) {
  const { subject, arrows, bytes, start, end, isCoarse } = tree;
  if (arrows.length === 0) return ["", "None of its messages starts in the timeline's view."];
  const messages = arrows.reduce((sum, arrow) => sum + arrow[2], 0);
  const bound = isWhole && subject.kind === "collective" && subject.bound;
  const hasCrossings = crossingsOf(run.trees.list[0]) > 0;
  return [
    hasCrossings ? counted(crossingsOf(tree), "crossing") : "",
    (hasCrossings ? " between sites, of " : "") +
      `${counted(messages, "message")} with ${showBytes(bytes)} in ${showTime(end - start)}` +
      (bound ? `, ${((end - start) / bound).toFixed(2)} times its bound of ${showTime(bound)}` : "") +
      (isCoarse ? "; arrows of neighbouring hosts are merged" : ""),
  ];
}

/** @param {number} first */
function treeMenu(first) {
  const menu = element("select", "grow");
  menu.ariaLabel = "Messages to show";
  for (const [kind, label] of Object.entries(TREE_GROUPS)) {
    const options = run.trees.list.flatMap((it, index) =>
      it.subject.kind === kind ? [new Option(titleOfTree(it), `${index}`)] : [],
    );
    if (options.length > 0) menu.append(Object.assign(element("optgroup", "", ...options), { label }));
  }
  menu.value = `${first}`;
  return menu;
}

/**
 * @param {number} first the tree to begin with
 * @param {number} position of the panel; the first follows the selected message
 */
function addTreePanel(first, position) {
  const [windowed, menu] = [byId("windowed", HTMLInputElement), treeMenu(first)];
  const whole = () => run.trees.list[Number(menu.value)];
  let tree = whole();
  const [figure, rest, canvas] = [element("span", "figure"), element("span", "note"), element("canvas", "")];
  canvas.id = `tree${position + 1}`;
  const zoom = button("Zoom to its time", () => {
    const { start, end } = whole();
    showTimes(start - (end - start) * 0.03, end + (end - start) * 0.03);
    part("timeline").scrollIntoView({ block: "center" });
  });
  const play = button("Play it", () => playTimes(whole().start, whole().end));
  const controls = element("div", "bar", menu, element("span", "bar on-screen", play, zoom));
  const plot = element("div", "plot tall", canvas);
  part("tree-panels").append(element("div", "tree", controls, element("p", "count", figure, rest), plot));

  const nodeName = (/** @type {number} */ node) => run.map.nodes[node].name;
  /** @param {Arrow} arrow */
  function middleOfArrow([from, to]) {
    const [a, b] = [atlas.points[from], atlas.points[to]];
    return between(between(a, b, 0.5), bendOf(a, b), 0.5);
  }
  /** @type {Atlas} */
  const atlas = new Atlas(canvas, {
    title: () => `Who sends to whom: ${titleOfTree(whole())}`,
    note: () => summaryOf(tree, !windowed.checked).join(""),
    keys: () => [
      ["between sites", CROSSING],
      ["within a site", LOCAL],
      ...(tree.subject.kind === "collective" ? ROOT_KEYS : []),
      ...(selectedIn(tree).length > 0 ? selectionKeys() : []),
    ],
    table: () => [
      ["from", "to", "messages", "crossings", "bytes"],
      ...tree.arrows.map(([from, to, ...amounts]) => [nodeName(from), nodeName(to), ...amounts]),
    ],
    paint: (pen) => drawTree(pen, atlas, tree),
    stops: () => [...tree.arrows.map(middleOfArrow), ...atlas.points],
    describe(at) {
      const arrow = nearest(tree.arrows, (it) => distance(at, middleOfArrow(it)), 24);
      const text =
        arrow &&
        `${nodeName(arrow[0])} → ${nodeName(arrow[1])}\n${showBytes(arrow[4])} in ${counted(arrow[2], "message")}`;
      return atlas.describeNode(at) ?? text;
    },
  });

  function update() {
    tree = windowed.checked ? withinView(whole()) : whole();
    [figure.textContent, rest.textContent] = summaryOf(tree, !windowed.checked);
    atlas.figure.refresh();
  }
  for (const control of [menu, windowed]) control.addEventListener("change", update);
  watch(["view"], () => windowed.checked && update());
  watch(["selection"], () => {
    const message = position === 0 && selectedMessage();
    if (message && !belongsTo(message, whole().subject)) {
      menu.value = `${Math.max(
        0,
        run.trees.list.findIndex(({ subject }, index) => index > 0 && belongsTo(message, subject)),
      )}`;
    }
    update();
  });
  keepControl(canvas.id, menu);
}

/** Of the runs of the first collective, the worst and the best, by crossings and then by time. Else the first lines. */
function firstChoices() {
  const { list } = run.trees;
  const nameOf = (/** @type {number} */ index) => {
    const { subject } = list[index];
    return subject.kind === "collective" ? subject.name : undefined;
  };
  const others = [...list.keys()].slice(1);
  const rivals = others.filter((index) => nameOf(index) !== undefined && nameOf(index) === nameOf(1));
  const lengthOf = (/** @type {number} */ index) => list[index].end - list[index].start;
  rivals.sort((a, b) => crossingsOf(list[b]) - crossingsOf(list[a]) || lengthOf(b) - lengthOf(a));
  if (rivals.length > 1) return [rivals[0], rivals[rivals.length - 1]];
  const choices = others.filter((index) => rivals.length === 0 || nameOf(index) !== undefined).slice(0, 2);
  return choices.length > 0 ? choices : [0];
}

export function showTrees() {
  part("trees").hidden = run.messageCount === 0;
  part("windowed-label").hidden = isSampled;
  firstChoices().forEach(addTreePanel);
  if (!isSampled) keepControl("windowed", byId("windowed", HTMLInputElement));
  say("trees-note", run.trees.leftOut > 0 && `${run.trees.leftOut} more collectives and lines are not listed.`);
}
