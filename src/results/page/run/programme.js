// The phases and the collectives beside the map. A click on one plays it.

import { button, part } from "../shared/dom.js";
import { showTime } from "../shared/format.js";
import { run } from "./data.js";
import { phaseButton } from "./phases.js";
import { playTimes } from "./player.js";
import { nameOfTree, titleOfTree } from "./subjects.js";

export function showProgramme() {
  const collectives = run.trees.list.filter(({ subject }) => subject.kind === "collective");
  const names = collectives.map(nameOfTree);
  const lists = {
    collectives: collectives.map((tree, index) => {
      const isRepeated = names.indexOf(names[index]) !== names.lastIndexOf(names[index]);
      const chip = button(isRepeated ? `${names[index]}, at ${showTime(tree.start)}` : names[index], () =>
        playTimes(tree.start, tree.end),
      );
      chip.title = titleOfTree(tree);
      return chip;
    }),
    phases: run.phases.list.map(phaseButton),
  };
  for (const [name, chips] of Object.entries(lists)) {
    part(`${name}-chips`).append(...chips);
    part(`${name}-to-play`).hidden = chips.length === 0;
  }
  part("programme").hidden = Object.values(lists).flat().length === 0;
}
