// The whole state of the page, as the part of its address after "#".
import { catalogue } from "somlab/lab/catalogue.js";
import { keyOf } from "somlab/lab/keeping.js";

/** What the page itself reads, each with the value at which it is left out. All other keys are the visitor's changes. */
const USUAL = {
  page: "",
  lesson: "",
  variant: 0,
  fit: "",
  question: 1,
  t: 0,
  phase: 0,
  speed: 2,
  fast: false,
  every: 50,
  cells: false,
  trails: false,
  curves: true,
  zoom: 0,
  turn: -62,
  tilt: 22,
  projector: false,
};

/** An exported lab may hold only some of the lessons. */
export const [FIRST_LESSON] = Object.keys(catalogue.lessons);

/** @typedef {typeof USUAL & {changes: Settings}} Address */

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {string} hash @param {Partial<Address>} kept what holds unless the hash says otherwise @returns {Address} */
export function readAddress(hash, kept = {}) {
  /** @type {any} */
  const address = { ...USUAL, ...kept, changes: {} };
  for (const [key, text] of new URLSearchParams(hash.slice(1))) {
    if (!Object.hasOwn(USUAL, key)) address.changes[key] = parsed(text);
    else if (typeof address[key] === "string") address[key] = text;
    else if (typeof address[key] === "boolean") address[key] = Boolean(parsed(text));
    else if (Number.isFinite(Number(text))) address[key] = Math.round(Number(text));
  }
  if (address.page || address.lesson) return address;
  return { ...address, lesson: FIRST_LESSON, variant: address.variant || catalogue.lessons[FIRST_LESSON].opening };
}

/** @param {Address} address @param {boolean} whole with bulky work written out, so that it opens in any browser */
export function writeAddress({ changes, ...own }, whole = false) {
  const unusual = Object.entries(own).filter(
    ([key, value]) => value !== USUAL[/** @type {keyof typeof USUAL} */ (key)],
  );
  const pairs = [...unusual.slice(0, 1), ...Object.entries(changes), ...unusual.slice(1)].map(([key, value]) => {
    const text = encodeURIComponent(
      typeof value === "string" ? value : (!whole && keyOf(value)) || JSON.stringify(value),
    );
    // Escaping these would double the length of a drawing.
    return `${encodeURIComponent(key)}=${text.replace(/%(5B|5D|2C|3A)/g, decodeURIComponent)}`;
  });
  return `#${pairs.join("&")}`;
}
