// What went down, came up, crashed or moved, and when. A click on a time shows the network then.

import { element, part, say } from "../shared/dom.js";
import { counted, showTime } from "../shared/format.js";
import { run } from "./data.js";
import { reveal, stopAt } from "./player.js";

export function showIncidents() {
  const { incidents, incidentCount } = run;
  part("failures").hidden = incidentCount === 0;
  const rows = incidents.flatMap(({ time, text }) => {
    const button = element("button", "", showTime(time, 6));
    button.disabled = time > run.time;
    button.addEventListener("click", () => {
      stopAt(time);
      reveal("network-card");
    });
    return [element("dt", "", button), element("dd", "", text)];
  });
  part("incidents").replaceChildren(...rows);
  say(
    "incidents-note",
    incidentCount > incidents.length && `The first ${incidents.length} of ${counted(incidentCount, "event")}.`,
  );
}
