// The frames of one run, fetched a few at a time and kept while they are near.
import { clamp } from "somlab/lab/geometry.js";

const [AHEAD, MOST_KEPT] = [24, 400];

export class Reel {
  /** @type {RunHistory | undefined} */ history;
  /** @type {Promise<void> | undefined} */ #fetching;

  /** @param {Overview} run @param {(times: number[]) => Promise<Frame[]>} fetchFrames
   * @param {[number, number]} span the first and the last iteration that may be shown */
  constructor(run, fetchFrames, span = [0, run.steps]) {
    this.run = run;
    this.fetchFrames = fetchFrames;
    this.span = span;
    this.frames = new Map(run.frames.map((frame) => [frame.t, frame]));
  }

  /** The iteration `stride` on from `t`, or as far that way as there is. @param {number} t @param {number} stride */
  toward(t, stride) {
    return clamp(t + stride, ...this.span);
  }

  /** Fetches what is lacking of `t` and of those that follow it at this stride.
   * @param {number} t @param {number} stride */
  async #fill(t, stride) {
    const times = new Set(Array.from({ length: stride ? AHEAD : 1 }, (_, i) => this.toward(t, i * stride)));
    const lacking = [...times].filter((each) => !this.frames.has(each));
    if (!lacking.length) return;
    for (const frame of await this.fetchFrames(lacking)) this.frames.set(frame.t, frame);
    for (const old of this.frames.keys()) if (this.frames.size > MOST_KEPT && !times.has(old)) this.frames.delete(old);
  }

  /** @param {number} t @param {number} stride the way that the visitor is going, or 0 */
  async frame(t, stride) {
    if (!this.frames.has(t)) await this.#fetching;
    if (!this.frames.has(t)) await this.#fill(t, stride);
    if (stride && !this.#fetching && !this.frames.has(this.toward(t, (stride * AHEAD) / 2))) {
      // A failure here shows when the frame is needed and asked for again.
      this.#fetching = this.#fill(t, stride)
        .catch(() => {})
        .finally(() => (this.#fetching = undefined));
    }
    return /** @type {Frame} */ (this.frames.get(t));
  }
}

/** The samples once iteration `t` is over. @param {Overview} run @param {number} t */
export const dataAfter = (run, t) => run.redrawn.findLast(({ after }) => after <= t)?.data ?? run.data;

/** Every layer once the first `count` phases are done. @param {Frame} frame @param {number} count @returns {States} */
export function statesAfter(frame, count) {
  return Object.assign({}, frame.before, ...frame.events.slice(0, count).map((event) => event.changes));
}
