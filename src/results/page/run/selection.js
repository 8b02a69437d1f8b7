// The message, link or critical path that is selected, as every view marks it.

import { isIndex, keepField } from "../shared/address.js";
import { PURPLE } from "../shared/colours.js";
import { run, showBundle, showMessage, stopsOf } from "./data.js";
import { choose, seek, state } from "./state.js";
import { busiestBundles } from "./usage.js";

/** @import { Key } from "../shared/legend.js" */
/** @import { Message } from "./data.js" */
/** @typedef {"message" | "link" | "path"} Selectable */
/**
 * @typedef {object} Selection
 * @property {Selectable} kind
 * @property {number} index of the message or the bundle
 * @property {string} name
 * @property {Set<Message>} messages itself, those that cross the link, or those on the path
 * @property {Set<number>} bundles itself, or those that the messages cross
 * @property {number | undefined} bottleneck the one of them that held the messages back most, or else the busiest
 */

export const CHOSEN = PURPLE;

/** @type {(messages: Message[], bundles: Set<number>) => number | undefined} */
function bottleneckOf(messages, bundles) {
  /** @type {Map<number | null, number>} */
  const held = new Map();
  for (const { heldAt, moving } of messages) held.set(heldAt, (held.get(heldAt) ?? 0) + moving);
  return busiestBundles.filter((it) => bundles.has(it)).sort((a, b) => (held.get(b) ?? 0) - (held.get(a) ?? 0))[0];
}

/**
 * Selects nothing without a `kind`.
 * @param {Selectable} [kind]
 */
export function select(kind, index = 0) {
  if (!kind) return choose({ selection: undefined });
  const all = run.sample.messages;
  const messages =
    kind === "message"
      ? [all[index]]
      : all.filter((it) => (kind === "path" ? it.isCritical : it.bundles.includes(index)));
  const bundles = new Set(kind === "link" ? [index] : messages.flatMap((message) => message.bundles));
  const name = kind === "path" ? "the critical path" : kind === "link" ? showBundle(index) : showMessage(all[index]);
  const bottleneck = bottleneckOf(messages, bundles);
  choose({ selection: { kind, index, name, messages: new Set(messages), bundles, bottleneck } });
}

/** @param {Message | undefined} message */
export function selectMessage(message) {
  select(message && "message", message && run.sample.messages.indexOf(message));
}

/**
 * Selects it, and goes to the time at which it is on the middle link of its route.
 * @param {Message} message
 */
export function visitMessage(message) {
  selectMessage(message);
  const stops = stopsOf(message);
  seek(stops[(stops.length - 1) >> 1]);
  choose({ showsWholeRun: false });
}

export function selectedMessage() {
  return state.selection?.kind === "message" ? run.sample.messages[state.selection.index] : undefined;
}

/** @returns {Key[]} */
export function selectionKeys() {
  return state.selection ? [[`selected: ${state.selection.name}`, CHOSEN]] : [];
}

export function keepSelection() {
  const counts = { message: run.sample.messages.length, link: run.map.bundles.length, path: 1 };
  for (const kind of /** @type {const} */ (["message", "link", "path"])) {
    keepField(kind, {
      get: () => (state.selection?.kind === kind ? [state.selection.index] : []),
      accepts: (numbers) => numbers.length === 1 && isIndex(numbers[0], counts[kind]),
      set: ([index]) => select(index === undefined ? undefined : kind, index),
    });
  }
}
