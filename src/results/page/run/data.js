// The run, as the Rust files one folder up write it. Times are in seconds, and rates in bytes a second.

import { embeddedData } from "../shared/dom.js";
import { showBytes } from "../shared/format.js";

/** @typedef {{name: string, parent: number}} Zone a site or cluster; zone 0 is the whole network */
/**
 * @typedef {object} MapNode
 * @property {string} name
 * @property {"host" | "bunch" | "router" | "switch" | "bus"} kind
 * @property {number} zone
 * @property {number} hosts
 * @property {number} ranks
 * @property {string | null} held its ranks in words
 * @property {[start: number, end: number | null][]} outages
 */
/** @typedef {{name: string, count: number, ends: [number, number]}} Bundle links that are shown as one */
/** @typedef {[a: number, b: number, bundle: number]} Edge */
/**
 * @typedef {object} NetworkMap
 * @property {Zone[]} zones
 * @property {MapNode[]} nodes
 * @property {Bundle[]} bundles
 * @property {Edge[]} edges
 * @property {boolean} isFolded
 * @property {string | null} caveat
 */
/** @typedef {[time: number, value: number][]} Series 0 before its first point, and constant between points */
/**
 * @typedef {object} Load
 * @property {boolean} isShared
 * @property {boolean} isUnshared
 * @property {number} messages
 * @property {number} bytes
 * @property {[Series, Series]} rates or the numbers of messages under way, if those are counted
 * @property {Series} capacity
 */
/** @typedef {{rank: number, need: string, peer: number | null, hasPeerEnded: boolean, place: number | null}} Waiter */
/**
 * @typedef {"compute" | "sleep" | "overhead" | "startup" | "down" | "send" | "recv" | "await" | "protocol" | "barrier"
 * } Doing
 */
/** @typedef {[rank: number, doing: Doing, start: number, end: number, place: number | null]} Bar */
/**
 * @typedef {object} Timeline
 * @property {Bar[]} bars
 * @property {number[][][]} shares in place of bars: percentages by row, kind and bin
 * @property {Bar[]} stuck
 * @property {number} stuckCount
 * @property {[time: number, rank: number][]} path
 * @property {boolean} isPathThinned
 * @property {[name: string, seconds: number][]} parts
 */
/**
 * @typedef {object} Message
 * @property {number} from
 * @property {number} to
 * @property {number} bytes
 * @property {number | null} place
 * @property {number | null} collective
 * @property {number} started
 * @property {number | null} departed
 * @property {number | null} arrived
 * @property {[time: number, cause: number] | null} lost
 * @property {number} moving
 * @property {number} contention
 * @property {number[]} way nodes of the map
 * @property {number[]} bundles those that it crosses
 * @property {number | null} heldAt the bundle of its bottleneck
 * @property {[time: number, routes: number, wayBefore: number[] | null][]} moves
 * @property {boolean} isSprayed
 * @property {[number, number]} hosts of the sample's names, as are `route`, `bottleneck`, causes and routes
 * @property {number[]} route
 * @property {number | null} bottleneck
 * @property {boolean} crosses
 * @property {boolean} isCritical
 * @property {boolean} isQueued
 */
/**
 * @typedef {{kind: "all"} | {kind: "line", place: number}
 *   | {kind: "collective", number: number, name: string, algorithm: string | null, place: number | null, root: number,
 *      bound: number | null}
 * } Subject
 */
/** @typedef {[from: number, to: number, messages: number, crossings: number, bytes: number]} Arrow */
/** @typedef {{subject: Subject, bytes: number, start: number, end: number, arrows: Arrow[], isCoarse: boolean}} Tree */
/**
 * @typedef {object} Phase
 * @property {string} name
 * @property {string[]} cells its line of the table
 * @property {[start: number, end: number][]} spans when any rank was in it, in order
 */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string} command
 * @property {boolean} usesLinks
 * @property {"ok" | "failed" | "deadlock" | "limit"} status
 * @property {number} time
 * @property {number} ranks
 * @property {number} messageCount
 * @property {string} summary
 * @property {string | null} explanation
 * @property {string} diagnostics
 * @property {string[]} prints
 * @property {number} printCount
 * @property {{time: number, kind: string, text: string}[]} incidents
 * @property {number} incidentCount
 * @property {{titles: string[], list: Phase[], count: number, isCoarse: boolean}} phases
 * @property {Waiter[]} waiters
 * @property {NetworkMap} map
 * @property {{bundles: Load[], isAveraged: boolean, countsMessages: boolean}} loads
 * @property {{size: number, sites: string[]}} rows
 * @property {Timeline} timeline
 * @property {{messages: Message[], names: string[]}} sample
 * @property {[from: number, to: number, messages: number, bytes: number][]} matrix
 * @property {{list: Tree[], leftOut: number}} trees
 * @property {{file: string, line: number, text: string, function?: string}[]} places
 */

export const run = /** @type {Run} */ (embeddedData());

export const isSampled = run.sample.messages.length < run.messageCount;

/**
 * @param {Series} series
 * @param {number} time
 */
export function valueAt(series, time) {
  let [low, high] = [0, series.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (series[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low > 0 ? series[low - 1][1] : 0;
}

/** @param {Message} message */
export function endOf(message) {
  return message.arrived ?? message.lost?.[0] ?? run.time;
}

/**
 * When it starts, is on each link, and ends. The middle of a link would be where it meets those that come its way.
 * @param {Message} message
 */
export function stopsOf(message) {
  const [{ started }, end, legs] = [message, endOf(message), Math.max(1, message.way.length - 1)];
  return [started, ...Array.from({ length: legs }, (_, leg) => started + ((end - started) * (leg + 0.4)) / legs), end];
}

/**
 * The nodes of the route that the message had at that time.
 * @param {Message} message
 * @param {number} time
 */
export function wayAt(message, time) {
  return message.moves.find(([moved]) => time < moved)?.[2] ?? message.way;
}

/**
 * @param {MapNode} node
 * @param {number} time
 */
export function isDown({ outages }, time) {
  return outages.some(([start, end]) => start <= time && (end === null || time < end));
}

/** @param {number | null} place */
export function showPlace(place) {
  if (place === null) return "";
  const { file, line, text, function: inside } = run.places[place];
  return `${file}:${line}${inside === undefined ? "" : ` in ${inside}`}\n${text}`;
}

/** @param {number | null} place */
export function placeName(place) {
  return place === null ? "" : `${run.places[place].file}:${run.places[place].line}`;
}

/** @param {Message} message */
export function showMessage({ from, to, bytes }) {
  return `${showBytes(bytes)} from rank ${from} to rank ${to}`;
}

export const rowOf = (/** @type {number} */ rank) => Math.floor(rank / run.rows.size);

/** @param {number} row */
export function showRow(row) {
  const [first, last] = [row * run.rows.size, Math.min(run.ranks, (row + 1) * run.rows.size) - 1];
  return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
}

/** @param {number} bundle */
export function showBundle(bundle) {
  const { name, count } = run.map.bundles[bundle];
  return count > 1 ? `${name} and ${count - 1} more` : name;
}

/** The stretches of rows that lie in one site. */
export function siteBands() {
  const { sites } = run.rows;
  const firsts = [...sites.keys()].filter((row) => sites[row] !== sites[row - 1]);
  return firsts.map((first, index) => ({ name: sites[first], first, end: firsts[index + 1] ?? sites.length }));
}
