// Fills in the page's texts, and starts its views.

import { followAddress } from "../shared/address.js";
import { part, say } from "../shared/dom.js";
import { counted, showTime } from "../shared/format.js";
import { showHeader } from "../shared/header.js";
import { isSampled, run } from "./data.js";
import { showDeadlock } from "./deadlock.js";
import { showDetails } from "./details.js";
import { showFindings } from "./findings.js";
import { showIncidents } from "./incidents.js";
import { showLoads } from "./loads.js";
import { showMatrix } from "./matrix.js";
import { showNetwork } from "./network.js";
import { showPhases } from "./phases.js";
import { showPlayer } from "./player.js";
import { showProgramme } from "./programme.js";
import { keepSelection } from "./selection.js";
import { keepState } from "./state.js";
import { showTimeline } from "./timeline.js";
import { showTrees } from "./trees.js";

const ENDINGS = { ok: "Finished", failed: "Failed", deadlock: "Deadlocked", limit: "Reached a limit" };

function showTexts() {
  const size = `${counted(run.ranks, "rank")} and ${counted(run.messageCount, "message")}`;
  say("headline", `${ENDINGS[run.status]} after ${showTime(run.time, 6)}, with ${size}.`);
  part("trouble").hidden = run.diagnostics === "";
  part("trouble").classList.toggle("alarm", run.status !== "ok");
  say("trouble-title", run.status === "ok" ? "Notes and warnings" : ENDINGS[run.status]);
  say("diagnostics", run.diagnostics);
  say("summary", run.summary);
  part("explained").hidden = !run.explanation;
  say("explanation", run.explanation);
  part("printed").hidden = run.printCount === 0;
  say("prints", run.prints.join("\n"));
  say(
    "prints-note",
    run.printCount > run.prints.length && `The first ${run.prints.length} of ${counted(run.printCount, "line")}.`,
  );
}

function showAggregation() {
  const { rows, timeline, map, sample, loads } = run;
  const bins = timeline.shares[0]?.[0].length;
  const remarks = [
    rows.size > 1 && `Each row of the timeline and the matrix stands for ${rows.size} ranks.`,
    bins > 0 && `The timeline gives shares of spans of ${showTime(run.time / bins, 3)}.`,
    map.isFolded && "A circle of the network may stand for several hosts, and a line for their links.",
    isSampled &&
      `Arrows and dots show a sample of ${counted(sample.messages.length, "message")}; trees, loads and the matrix count all.`,
    timeline.isPathThinned && "The critical path is drawn with fewer corners.",
    loads.isAveraged && "The loads that change most often are averaged over time.",
  ];
  say("aggregation", remarks.some(Boolean) && "This run is shown aggregated.", ...remarks);
}

keepState();
keepSelection();
showHeader(run);
showTexts();
showAggregation();
showDeadlock();
showFindings();
showPlayer();
showProgramme();
showNetwork();
showDetails();
showTimeline();
showPhases();
showIncidents();
showTrees();
showLoads();
showMatrix();
followAddress();
