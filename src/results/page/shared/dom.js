// Building the document. Text only ever becomes text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} "${id}"`);
  return found;
}

/** @param {string} id */
export function part(id) {
  return byId(id, HTMLElement);
}

/** @returns {unknown} the data that the page was written with */
export function embeddedData() {
  return JSON.parse(part("data").textContent ?? "");
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Fills an element, and hides it if there is nothing to say.
 * @param {string} id
 * @param {...(string | false | null)} sentences
 */
export function say(id, ...sentences) {
  const text = sentences.filter(Boolean).join(" ");
  part(id).textContent = text;
  part(id).hidden = text === "";
}

/**
 * Each cell also bears its column's title, for screens on which a row has to wrap.
 * @param {string} id
 * @param {string[]} titles of all columns but the first
 * @param {HTMLTableRowElement[]} rows
 */
export function fillTable(id, titles, rows) {
  const all = ["", ...titles];
  for (const cell of rows.flatMap((row) => [...row.cells])) cell.dataset.title = all[cell.cellIndex] ?? "";
  part(id).replaceChildren(element("tr", "titles", ...all.map((title) => element("th", "", title))), ...rows);
}

/**
 * @param {string | Node} label
 * @param {() => void} act
 * @param {string} [description] for a label that does not explain itself
 */
export function button(label, act, description) {
  const made = element("button", "", label);
  if (description) made.title = made.ariaLabel = description;
  made.addEventListener("click", act);
  return made;
}
