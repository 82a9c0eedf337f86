// The steps that Undo and Redo retrace, for each lesson. They are addresses, and so outlast a reload.
import { recall, remember } from "somlab/lab/keeping.js";

const MOST_STEPS = 40;

/** @typedef {"undo" | "redo"} Way */

/** @param {string} lesson @returns {Record<Way, string[]>} */
export const stepsOf = (lesson) => recall(`steps ${lesson}`) ?? { undo: [], redo: [] };

/** A change has been made. @param {string} lesson @param {string} left the address before it */
export function record(lesson, left) {
  remember(`steps ${lesson}`, { undo: [...stepsOf(lesson).undo, left].slice(-MOST_STEPS), redo: [] });
}

/** The last step that way has been taken. @param {string} lesson @param {Way} way @param {string} left */
export function retraced(lesson, way, left) {
  const [steps, other] = [stepsOf(lesson), way === "undo" ? "redo" : "undo"];
  remember(`steps ${lesson}`, {
    [way]: steps[way].slice(0, -1),
    [other]: [...steps[/** @type {Way} */ (other)], left],
  });
}
