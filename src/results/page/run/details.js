// All about what is selected: a card beside the map, and a line in the bar that stays in view.

import { byId, element, part, say } from "../shared/dom.js";
import { showBytes, showInstant, showRate, showSpan, showTime } from "../shared/format.js";
import { endOf, run, showBundle, showPlace } from "./data.js";
import { pause, reveal } from "./player.js";
import { select, selectedMessage, visitMessage } from "./selection.js";
import { state, watch } from "./state.js";
import { showOverallLoad } from "./usage.js";

/** @import { Message } from "./data.js" */
/** @import { Selection } from "./selection.js" */
/** @typedef {[term: string, value: string | Node | false][]} Facts */

const HEADINGS = { message: "Message", link: "Link", path: "Critical path" };

/** @param {Message} message */
function showRoute({ isQueued, route, hosts }) {
  if (isQueued) return "through a storage queue";
  if (route.length > 0) return route.map((link) => run.sample.names[link]).join("\n");
  if (hosts[0] === hosts[1]) return "within one host";
  return run.usesLinks ? "over no link" : "none: the LogGP model has no links";
}

/**
 * @param {Message} message
 * @returns {Facts}
 */
function factsOf(message) {
  const { names } = run.sample;
  const { from, to, hosts, bytes, place, started, departed, arrived, lost, moving, contention, bottleneck } = message;
  const instant = (/** @type {number} */ time) => showInstant(time, (endOf(message) - started) / 100);
  const [start, end, span] = showSpan(started, endOf(message));
  return [
    ["from", `rank ${from} on ${names[hosts[0]]}`],
    ["to", `rank ${to} on ${names[hosts[1]]}`],
    ["sent by", place !== null && element("code", "", showPlace(place))],
    ["size", showBytes(bytes)],
    ["started", start],
    ["arrived", arrived === null ? "never" : `${end}, after ${span}`],
    ["lost", lost !== null && `at ${instant(lost[0])}, as ${names[lost[1]]}`],
    [
      "rate",
      departed !== null &&
        (arrived !== null || lost === null) &&
        bytes > 0 &&
        moving > 0 &&
        `${showRate(bytes / moving)} on average`,
    ],
    ["route", showRoute(message)],
    ["sprayed", message.isSprayed && "over this route and all equally good ones"],
    ["moved", message.moves.map(([time, routes]) => `at ${instant(time)} ${names[routes]}`).join("\n")],
    ["bottleneck", bottleneck !== null && names[bottleneck]],
    ["contention", contention > 0 && `cost it ${showTime(contention)}`],
    ["critical", message.isCritical && "it is on the critical path"],
  ];
}

/**
 * @param {Selection} selection
 * @returns {Facts}
 */
function factsOfSelection({ kind, index, name, bottleneck }) {
  if (kind === "message") return factsOf(run.sample.messages[index]);
  if (kind === "link") {
    const ends = run.map.bundles[index].ends.map((node) => run.map.nodes[node].name);
    return [
      ["name", name],
      ["between", ends.join(" and ")],
      ["whole run", showOverallLoad(index)],
    ];
  }
  /** @type {Facts} */
  const parts = run.timeline.parts.map(([part, seconds]) => [part, seconds > 0 && showTime(seconds)]);
  return [...parts, ["main link", bottleneck !== undefined && showBundle(bottleneck)]];
}

/** @param {Selection} selection */
function selectionLine({ kind, index, name }) {
  if (kind !== "message") return kind === "link" ? `${name}: ${showOverallLoad(index)}` : name;
  const { started, arrived, bottleneck } = run.sample.messages[index];
  const fate = arrived === null ? "never arrived" : `took ${showSpan(started, arrived)[2]}`;
  return `${name} ${fate}${bottleneck === null ? "" : `, held by ${run.sample.names[bottleneck]}`}`;
}

/**
 * The line changes the bar's height, so the page scrolls to keep what was clicked under the pointer.
 * @param {Selection | undefined} selection
 */
function showSelectionLine(selection) {
  const mapTop = () => part("network-card").getBoundingClientRect().top;
  const before = mapTop();
  say("selected", selection ? `Selected: ${selectionLine(selection)}` : null);
  part("selection").hidden = !selection;
  if (navigator.userActivation.isActive) scrollBy(0, mapTop() - before);
}

export function showDetails() {
  const { messages } = run.sample;
  for (const [id, direction] of /** @type {const} */ ([
    ["previous-message", -1],
    ["next-message", 1],
  ])) {
    const button = byId(id, HTMLButtonElement);
    button.disabled = messages.length === 0;
    button.addEventListener("click", () => {
      const chosen = selectedMessage();
      const index = chosen ? messages.indexOf(chosen) + direction : Math.min(0, direction);
      pause();
      visitMessage(messages[(index + messages.length) % messages.length]);
    });
  }
  part("to-details").addEventListener("click", () => reveal("details"));
  part("unselect").addEventListener("click", () => select());
  watch(["selection"], () => {
    const { selection } = state;
    const hint =
      messages.length > 0 ? "Click a dot or a link, or an arrow in the timeline." : "The run sent no messages.";
    say("message-hint", !selection && hint);
    say("details-title", HEADINGS[selection?.kind ?? "message"]);
    showSelectionLine(selection);
    part("details").classList.toggle("on-screen", !selection);
    const facts = selection ? factsOfSelection(selection) : [];
    const rows = facts.flatMap(([term, value]) => (value ? [element("dt", "", term), element("dd", "", value)] : []));
    part("message").replaceChildren(...rows);
  });
}
