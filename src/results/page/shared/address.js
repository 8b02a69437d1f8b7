// Keeps what the user has chosen in the address's fragment, as in `#of=3fa2c1&view=0,2.5&link=3`. It holds only numbers.

/**
 * @typedef {object} Field
 * @property {() => number[]} get
 * @property {(numbers: number[]) => boolean} accepts
 * @property {(numbers: number[]) => void} set
 */

/** Browsers refuse to rewrite the address in every frame. In milliseconds. */
const ADDRESS_DELAY = 300;
const digest = document.documentElement.dataset.digest ?? "";

/** @type {Map<string, Field>} */
const fields = new Map();
/** @type {Map<string, number[]>} */
const defaults = new Map();
/** @type {number | undefined} */
let addressTimer;

/**
 * Fields are restored in the order of these calls.
 * @type {(name: string, field: Field) => void}
 */
export const keepField = (name, field) => void fields.set(name, field);

/** @type {(number: number, count: number) => boolean} */
export const isIndex = (number, count) => Number.isInteger(number) && number >= 0 && number < count;

/**
 * One of `count` alternatives.
 * @type {(name: string, count: number, get: () => number, set: (index: number) => void) => void}
 */
export function keepIndex(name, count, get, set) {
  const accepts = (/** @type {number[]} */ numbers) => numbers.length === 1 && isIndex(numbers[0], count);
  keepField(name, { get: () => [get()], accepts, set: ([index]) => set(index) });
}

/**
 * A menu or a checkbox.
 * @type {(name: string, control: HTMLSelectElement | HTMLInputElement) => void}
 */
export function keepControl(name, control) {
  const isMenu = control instanceof HTMLSelectElement;
  const get = () => (isMenu ? control.selectedIndex : Number(control.checked));
  keepIndex(name, isMenu ? control.length : 2, get, (index) => {
    Object.assign(control, isMenu ? { selectedIndex: index } : { checked: index === 1 });
    control.dispatchEvent(new Event("change"));
  });
}

/** @param {[name: string, numbers: number[]][]} entries */
export function fragmentOf(entries) {
  return `#of=${digest}${entries.map(([name, numbers]) => `&${name}=${numbers.join(",").replaceAll("+", "")}`).join("")}`;
}

function writeAddress() {
  if (addressTimer === undefined) return;
  clearTimeout(addressTimer);
  addressTimer = undefined;
  const changed = [...fields].filter(([name, field]) => `${field.get()}` !== `${defaults.get(name)}`);
  const fragment = changed.length > 0 ? fragmentOf(changed.map(([name, field]) => [name, field.get()])) : "";
  if (fragment !== location.hash) history.replaceState(null, "", location.href.split("#")[0] + fragment);
}

/** Something that a field holds may have changed. */
export function noteChange() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, ADDRESS_DELAY);
}

/** An address that was made for another run, or of which any part is wrong, gives the default view. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const isOurs = (given.get("of") ?? digest) === digest;
  given.delete("of");
  const wanted = new Map([...given].map(([name, text]) => [name, text.split(",").map((it) => Number(it || NaN))]));
  const isSound = [...wanted].every(
    ([name, numbers]) => numbers.every(Number.isFinite) && fields.get(name)?.accepts(numbers),
  );
  for (const [name, field] of fields) {
    const numbers = (isOurs && isSound && wanted.get(name)) || defaults.get(name);
    if (numbers && `${numbers}` !== `${field.get()}`) field.set(numbers);
  }
}

/** Takes the fields as they are for the default view, and from now on keeps them and the address alike. */
export function followAddress() {
  for (const [name, field] of fields) defaults.set(name, field.get());
  readAddress();
  addEventListener("hashchange", readAddress);
  document.addEventListener("change", noteChange, { capture: true });
  for (const type of ["click", "change", "keyup"]) document.addEventListener(type, writeAddress);
}
