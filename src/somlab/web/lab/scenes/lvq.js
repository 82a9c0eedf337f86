// Learning vector quantization: neurons of two classes, the ground that each class holds, and the two that move.
import { fixed } from "somlab/lab/dom.js";
import { between, clamp, nearest, voronoi } from "somlab/lab/geometry.js";
import { classColour, drawTrails, moving, sampleRadius } from "somlab/lab/scenes/marks.js";

/** @typedef {import("somlab/lab/pen.js").Pen<any>} Pen */

const MOST_COMPARED = 200_000; // samples times neurons, for the crosses

/** @param {Pen} pen @param {Moment} moment @param {string} layer */
export function drawLvq(pen, moment, layer) {
  const { event, data, states, previous, share } = moment;
  const [weights, { classes = [] }] = [moving(moment, layer), states[layer]];
  const radius = clamp(30 / weights.length ** 0.42, 3, 10);
  if (pen.view.frame) drawGrounds(pen, weights, classes);
  if (data.samples.length * weights.length <= MOST_COMPARED) {
    const astray = data.samples.filter((sample, i) => classes[nearest(weights, sample)] !== data.classes?.[i]);
    pen.crosses(astray, sampleRadius(data.samples.length) + 1.5, { stroke: "ink", width: 1.3 });
  }
  drawTrails(pen, moment, layer, weights);

  const { x = [], scores, winner = -1, second = -1, phase } = event;
  const rivals = [
    { neuron: winner, moves: "attract", stroke: "winner", dashed: false, kind: "own", fate: "drawn in" },
    { neuron: second, moves: "repel", stroke: "vector", dashed: true, kind: "other", fate: "pushed away" },
  ].filter(({ moves }) => scores || phase === moves);
  for (const { neuron, stroke, dashed } of rivals) {
    const [point, old] = [weights[neuron], previous[layer].weights[neuron]];
    pen.discs([point], radius + 7, { stroke, width: 2, dashed });
    if (scores) pen.lines([[x, between(x, point, share)]], { stroke, width: 2.5, dashed });
    else {
      pen.lines([[x, old]], { stroke, width: 1, dashed: true });
      pen.discs([old], radius, { stroke: "muted", dashed: true });
      pen.arrow(old, point, { stroke, width: 2.5, short: radius });
    }
  }
  weights.forEach((point, i) => {
    pen.discs([point], radius, { fill: classColour(classes[i]), stroke: "ink", width: 1.5 }, classes[i] < 0);
    if (radius >= 8.5)
      pen.text(point, String(i), { colour: "paper", size: 11, bold: true, halo: false, offset: [0, 0.5] });
  });
  for (const { neuron, stroke, kind, fate } of rivals) {
    const offset = [0, (weights[neuron][1] > x[1] ? -1 : 1) * (radius + 18)];
    pen.text(weights[neuron], scores ? `${kind} ${fixed(scores[neuron])}` : fate, {
      colour: stroke,
      bold: true,
      offset,
    });
  }
}

/** Each neuron's cell in its class's colour, and the sides where two classes meet.
 * @param {Pen} pen @param {Point[]} weights @param {number[]} classes */
function drawGrounds(pen, weights, classes) {
  voronoi(weights, pen.view.frame).forEach((cell, i) => {
    pen.polygon(cell, { fill: classColour(classes[i]), alpha: 0.08 });
    const sides = classes[i] > 0 ? cell.map((corner, j) => [corner, cell[(j + 1) % cell.length]]) : [];
    const facesOther = (/** @type {Point[]} */ [from, to]) =>
      classes[nearest(weights, between(weights[i], between(from, to, 0.5), 1.001))] < 0;
    pen.lines(sides.filter(facesOther), { stroke: "ink", width: 1.8, alpha: 0.7 });
  });
}
