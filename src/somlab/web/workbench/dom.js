// The page's own elements, and what Python wrote into it.
import { make } from "somlab/report/dom.js";

/** Typed as an input, which has all that the other elements are asked for. @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} selector @param {ParentNode} within */
export const every = (selector, within = document) =>
  /** @type {HTMLInputElement[]} */ ([...within.querySelectorAll(selector)]);

/** @type {import("./types").Given} */
export const given = JSON.parse(byId("given").textContent ?? "");

/** @param {HTMLElement} list @param {string[]} sentences */
export function fillList(list, sentences) {
  list.replaceChildren(...sentences.map((sentence) => make("li", {}, sentence)));
}

/** Unchanged options are left alone, or an open menu would close.
 * @param {HTMLInputElement} select @param {string[][]} options each a value and its text @param {string} value */
export function fillMenu(select, options, value) {
  if (select.dataset.filled !== JSON.stringify(options))
    select.replaceChildren(...options.map(([own, text]) => new Option(text, own)));
  select.dataset.filled = JSON.stringify(options);
  select.value = value;
}

/** What the user is in the middle of typing stays. @param {HTMLInputElement} input @param {unknown} value */
export function setValue(input, value) {
  const text = String(value ?? "");
  if (input.dataset.set !== text || input !== document.activeElement) input.value = text;
  input.dataset.set = text;
}

/** Lines break between words, and not at a flag's hyphens. @param {HTMLElement} block @param {string} code */
export function fillCode(block, code) {
  if (block.textContent !== code)
    block.replaceChildren(...code.split(/(\s+)/).map((word) => (word.trim() ? make("span", {}, word) : word)));
}
