// Finding and making elements. Text is only ever set as text.

/** The views may be one part of a page. */
const views = () => /** @type {HTMLElement} */ (document.getElementById("views"));

/** @param {string} selector @param {ParentNode} within */
export const all = (selector, within = views()) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {string} selector @param {ParentNode} within */
export const one = (selector, within = views()) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** @param {string} tag @param {object} properties @param {(Node | string)[]} children */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function draw(tag, attributes = {}, ...children) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.append(...children);
  return shape;
}

/** Opens every fold, and returns the function that closes those again. */
export function unfold() {
  const closed = all("details:not([open])");
  for (const fold of closed) fold.toggleAttribute("open", true);
  return () => closed.forEach((fold) => fold.removeAttribute("open"));
}
