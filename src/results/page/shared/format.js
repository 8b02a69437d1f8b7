// Amounts for people, in the units of the language.

/** @typedef {[size: number, name: string][]} Units from the least to the greatest */

/** @type {Units} */
const TIME_UNITS = [
  [1e-9, "ns"],
  [1e-6, "us"],
  [1e-3, "ms"],
  [1, "s"],
];
/** @type {Units} */
const DATA_UNITS = [
  [1, "B"],
  [1e3, "kB"],
  [1e6, "MB"],
  [1e9, "GB"],
  [1e12, "TB"],
];

/**
 * @param {number} amount
 * @param {Units} units
 * @param {number} digits
 */
function inUnits(amount, units, digits) {
  const rounded = Number(amount.toPrecision(digits));
  const [size, name] = units.findLast(([size]) => size <= (Math.abs(rounded) || 1)) ?? units[0];
  return `${Number((rounded / size).toPrecision(digits))}${name}`;
}

/** @param {number} seconds */
export function showTime(seconds, digits = 4) {
  return inUnits(seconds, TIME_UNITS, digits);
}

/**
 * With the digits that tell it from a time that is `resolution` away.
 * @param {number} seconds
 * @param {number} resolution
 */
export function showInstant(seconds, resolution) {
  const digits = Math.ceil(Math.log10(seconds / resolution)) + 1;
  return showTime(seconds, Math.min(15, Math.max(3, digits || 3)));
}

/**
 * Two times and the span between them, all rounded to the same place, so that they add up.
 * @param {number} start
 * @param {number} end
 */
export function showSpan(start, end) {
  const place = 10 ** (Math.floor(Math.log10(end - start || end || 1)) - 3);
  const [first, last] = [start, end].map((time) => Math.round(time / place));
  return [first, last, last - first].map((places) => showTime(places * place, 14));
}

/** @param {number} bytes */
export function showBytes(bytes) {
  return inUnits(bytes, DATA_UNITS, 4);
}

/** @param {number} bytesASecond */
export function showRate(bytesASecond) {
  return `${showBytes(bytesASecond)}/s`;
}

/** @param {number} fraction */
export function showPercent(fraction) {
  const percent = 100 * fraction;
  if (percent > 0 && percent < 0.01) return "under 0.01%";
  return `${percent < 1 ? Number(percent.toPrecision(1)) : Math.round(percent)}%`;
}

/**
 * "1 rank", "2,000 ranks"
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shortened(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
