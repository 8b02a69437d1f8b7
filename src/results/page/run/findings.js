// What the page opens with: the busiest link, the slowest messages and the critical path. Each selects its subject.

import { fragmentOf } from "../shared/address.js";
import { element, part } from "../shared/dom.js";
import { showInstant, showPercent, showTime } from "../shared/format.js";
import { endOf, run, showBundle, showMessage } from "./data.js";
import { pause, reveal } from "./player.js";
import { select, visitMessage } from "./selection.js";
import { DURATION, choose, setView, state, watch } from "./state.js";
import { busiestBundles, overallLoads, showOverallLoad } from "./usage.js";

/** @import { Message } from "./data.js" */
/** @import { Selectable } from "./selection.js" */

/** As many as a sample is sure to hold. */
const SLOWEST = 3;
/** Of the critical path: how many parts are named, and the least share that is worth it. */
const [NAMED_PARTS, LEAST_PART] = [3, 0.005];

/** @type {(text: string, kind: Selectable, index: number, show: () => void) => HTMLElement} */
function findingLink(text, kind, index, show) {
  const link = element("a", "", text);
  link.href = fragmentOf([[kind, [index]]]);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    pause();
    select(kind, index);
    show();
    reveal("network-card");
  });
  watch(
    ["selection"],
    () => (link.ariaCurrent = `${state.selection?.kind === kind && state.selection.index === index}`),
  );
  return link;
}

function showWholeRun() {
  setView(0, DURATION);
  choose({ showsWholeRun: run.usesLinks });
}

function busiestLink() {
  const [bundle] = busiestBundles;
  if (!(overallLoads[bundle] > 0)) return [];
  const link = findingLink(showBundle(bundle), "link", bundle, showWholeRun);
  return [element("p", "", link), element("p", "note", `Over the whole run: ${showOverallLoad(bundle)}.`)];
}

function slowestMessages() {
  const { messages } = run.sample;
  const timeOf = (/** @type {Message} */ it) => endOf(it) - it.started;
  const arrived = messages.filter((it) => it.arrived !== null).sort((a, b) => timeOf(b) - timeOf(a));
  return arrived.slice(0, SLOWEST).map((message) => {
    const link = findingLink(showMessage(message), "message", messages.indexOf(message), () => {
      setView(message.started - timeOf(message), 3 * timeOf(message) || DURATION);
      visitMessage(message);
    });
    // Its start tells it from the same message of another round.
    const note = ` took ${showTime(timeOf(message))}, at ${showInstant(message.started, timeOf(message))}`;
    return element("p", "", link, element("span", "note", note));
  });
}

function criticalPath() {
  const parts = run.timeline.parts.filter(([, seconds]) => seconds > 0).sort((a, b) => b[1] - a[1]);
  const total = parts.reduce((sum, [, seconds]) => sum + seconds, 0);
  if (total === 0) return [];
  const shares = parts
    .slice(0, NAMED_PARTS)
    .filter(([, seconds]) => seconds >= LEAST_PART * total)
    .map(([name, seconds]) => `${showPercent(seconds / total)} ${name}`);
  const link = findingLink(`The steps that take the run's ${showTime(total)}`, "path", 0, showWholeRun);
  return [element("p", "", link), element("p", "note", `${shares.join(", ")}.`)];
}

export function showFindings() {
  const findings = {
    "Busiest link": busiestLink(),
    "Slowest messages": slowestMessages(),
    "Critical path": criticalPath(),
  };
  for (const [heading, lines] of Object.entries(findings)) {
    if (lines.length > 0) part("findings").append(element("div", "", element("h3", "", heading), ...lines));
  }
  part("findings").hidden = part("findings").childElementCount === 0;
}
