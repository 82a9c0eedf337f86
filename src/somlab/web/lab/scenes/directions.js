// The dot-product SOM: vectors on the unit circle, and the six-part construction that turns the winner.
import { fixed } from "somlab/lab/dom.js";
import { angle, between, clipped, length, minus, plus, swung, times } from "somlab/lab/geometry.js";
import { drawTrails, moving } from "somlab/lab/scenes/marks.js";

/** @typedef {import("somlab/lab/pen.js").Pen<any>} Pen */

const CONSTRUCTION = ["draw-m", "add-x", "scale-x", "draw-sum", "normalise", "move"];
const SMALLEST_LABELLED = 0.2; // radians

/** @param {Pen} pen @param {Moment} moment @param {string} layer */
export function drawDirections(pen, moment, layer) {
  const { event } = moment;
  const flat = Boolean(pen.view.frame);
  const weights = moving(moment, layer, flat ? swung : between);
  const origin = times(weights[0], 0);
  const active = event.layer === layer;
  const part = active ? CONSTRUCTION.indexOf(event.phase) + 1 : 0;
  if (flat) pen.circle(origin, 1, { stroke: "vector", width: 1, alpha: 0.55 });
  if (flat && moment.cells) drawSectors(pen, weights);
  drawTrails(pen, moment, layer, weights);
  if (active && event.x)
    pen.arrow(origin, event.x, { stroke: "sample", alpha: part ? 0.45 : 1, width: 2, label: part ? "" : "x" });

  weights.forEach((m, i) => {
    const wins = active && i === event.winner;
    if (wins) pen.lines([[origin, m]], { stroke: "winner", width: 10, alpha: 0.25 });
    pen.arrow(origin, m, { stroke: "vector", width: wins && part ? 3.5 : 2.5, alpha: part && !wins ? 0.35 : 1 });
    if (weights.length > 16 || (part && part < 6 && wins)) return;
    const score = active && event.scores ? `: x · m = ${fixed(event.scores[i])}` : "";
    const way = times(m, 1 / (length(m) || 1));
    // A score is too long to stand among the samples, so that of a short neuron goes out to the circle.
    const place = score && length(m) < 1 ? way : m;
    if (place !== m) pen.lines([[m, place]], { stroke: "muted", width: 1, dashed: true });
    const offset = [way[0] * (score ? 60 : 15), -way[1] * 15 - (score && Math.abs(way[1]) < 0.5 ? 12 : 0)];
    pen.text(place, `${i}${score}`, { colour: wins ? "winner" : "vector", bold: true, offset });
  });
  if (part === 6) drawTurn(pen, moment, weights[event.winner ?? 0], flat);
  else if (part) drawConstruction(pen, moment, part, origin);
}

/** Where each neuron has the greatest dot product. @param {Pen} pen @param {Point[]} weights */
function drawSectors(pen, weights) {
  const sectors = weights.map((own) =>
    weights.reduce((cell, other) => clipped(cell, minus(own, other), 0), pen.view.frame),
  );
  pen.lines(sectors, { stroke: "vector", width: 1, alpha: 0.5, dashed: true }, true);
}

/** Each part keeps those before it, and grows its own.
 * @param {Pen} pen @param {Moment} moment @param {number} part @param {Point} origin */
function drawConstruction(
  pen,
  { event: { vectors: { m, x, cx, sum, new: unit } = {}, x: sample = [] }, share },
  part,
  origin,
) {
  /** @param {number} own @param {Point} from @param {Point} to */
  const growing = (own, from, to) => (own === part ? between(from, to, share) : to);
  // Labels go on the outside of the triangle m, c x, m + c x.
  const side = m[0] * sample[1] - m[1] * sample[0] > 0 ? -13 : 13;
  pen.arrow(origin, m, { stroke: "vector", width: 3.5, label: "m", side });
  if (part === 2) {
    const tail = growing(2, origin, m);
    pen.arrow(tail, plus(tail, x), { stroke: "sample", width: 2.5, label: "x", side });
  }
  if (part === 3) pen.arrow(m, plus(m, x), { stroke: "sample", alpha: 0.5, dashed: true });
  if (part >= 3) pen.arrow(m, plus(m, growing(3, x, cx)), { stroke: "sample", width: 2.5, label: "c x", side });
  if (part === 4)
    pen.arrow(origin, growing(4, origin, sum), { stroke: "ink", width: 2.5, label: "m + c x", side: -side });
  if (part === 5) {
    pen.arrow(origin, sum, { stroke: "ink", alpha: 0.5, dashed: true });
    pen.arrow(origin, growing(5, sum, unit), { stroke: "winner", width: 3, label: "length 1", side: -side });
  }
}

/** The neuron has un-learnt if its angle to the sample is the smaller of the two.
 * @param {Pen} pen @param {Moment} moment @param {Point} now @param {boolean} flat */
function drawTurn(pen, { event: { vectors = {}, x = [] } }, now, flat) {
  pen.arrow(times(now, 0), vectors.old, { stroke: "vector", dashed: true, alpha: 0.6 });
  if (!flat) return;
  pen.angle(now, x, 0.6 * pen.view.scale, "sample");
  if (Math.abs(angle(now, vectors.old)) > SMALLEST_LABELLED)
    pen.angle(now, vectors.old, 0.3 * pen.view.scale, "vector");
}
