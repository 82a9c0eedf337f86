// What several scenes draw alike: the samples, the chosen sample, trails and half-planes.
import { drawAxisNames, drawBox, drawPaper } from "somlab/lab/axes.js";
import { between, clamp, clipped, dot, length } from "somlab/lab/geometry.js";
import { Pen, blank, colour } from "somlab/lab/pen.js";
import { FlatView, SpaceView } from "somlab/lab/views.js";

/** @typedef {import("somlab/lab/views.js").Box} Box */

export const ORIGIN = [0, 0];

/** What layers are called where several run together. @type {Record<string, string>} */
export const NAMES = {
  hcl: "distance",
  dot: "dot product",
  perceptron: "online",
  "batch-perceptron": "batch",
  or: "OR",
  nand: "NAND",
  output: "output",
  unseen: "unseen",
};

/** @param {string} layer */
export const layerColour = (layer) =>
  ({
    dot: "vector",
    perceptron: "vector",
    or: "vector",
    "batch-perceptron": "winner",
    nand: "winner",
    unseen: "sample",
  })[layer] ?? "neuron";

/** A layer's neurons, part of the way through this phase's move. @param {Moment} moment @param {string} layer */
export function moving({ previous, states, share }, layer, path = between) {
  const [from, to] = [previous[layer].weights, states[layer].weights];
  return share < 1 && from.length === to.length ? to.map((weights, i) => path(from[i], weights, share)) : to;
}

/** A pen for the data's own space. @param {CanvasRenderingContext2D} context @param {Box} box @param {Moment} moment
 * @returns {Pen<any>} */
export function dataPen(context, box, { run, extent, attitude, zoom }) {
  // Zooming in closes on the samples, which need not lie in the middle.
  const [low, high] = extent.map((corner) => between(run.focus, corner, 1 / zoom));
  return new Pen(
    context,
    low.length === 3 ? new SpaceView(box, [low, high], attitude) : new FlatView(box, [low, high]),
  );
}

/** @param {number} count */
export const sampleRadius = (count) => clamp(26 / count ** 0.4, 1.3, 5.5);

/** A class's colour. @param {number} sign */
export const classColour = (sign) => (sign > 0 ? "neuron" : "sample");

/** Samples that are not trained on are hollow. Classes show in colour only to a network that learns them.
 * @param {Pen} pen @param {Data} data @param {{trained?: number[], needsClasses?: boolean}} run */
export function drawSamples(pen, { samples, classes, links, unseen }, { trained, needsClasses }) {
  const radius = sampleRadius(samples.length);
  if (links)
    pen.lines(
      links.map((link) => link.map((end) => samples[end])),
      { stroke: "data", width: 1 },
    );
  if (unseen) pen.discs(unseen, 2.5, { stroke: "data", width: 1, alpha: 0.6 });
  const plain = { fill: unseen ? "ink" : "data", alpha: samples.length > 2000 ? 0.4 : 0.75 };
  if (!classes) return pen.discs(samples, unseen ? 8 : radius, plain);
  const solid = trained && new Set(trained);
  samples.forEach((sample, i) => {
    const style = { [solid?.has(i) === false ? "stroke" : "fill"]: classColour(classes[i]), width: 1 };
    pen.discs([sample], radius + 0.5, needsClasses ? style : plain, classes[i] < 0);
  });
}

const ground = { canvas: document.createElement("canvas"), data: {}, key: "" };

/** The paper and the samples. They rarely change, so they are drawn once and then copied.
 * @param {Pen<any>} pen @param {Moment} moment */
export function drawGround(pen, { data, run }) {
  const { box } = pen.view;
  const key = JSON.stringify([pen.view, colour("paper"), pen.context.getTransform().a]);
  if (ground.data !== data || ground.key !== key) {
    const { context } = blank(ground.canvas, [box.width, box.height]);
    context.translate(-box.x, -box.y);
    const own = new Pen(context, pen.view);
    if (pen.view instanceof FlatView) drawPaper(own);
    else drawBox(own, run.extent, data.features ?? ["x₁", "x₂", "x₃"]);
    drawSamples(own, data, run);
    if (data.features?.length === 2) drawAxisNames(own, data.features);
    Object.assign(ground, { data, key });
  }
  pen.context.drawImage(ground.canvas, box.x, box.y, box.width, box.height);
}

/** @param {Pen} pen @param {Moment} moment */
export function drawChosen(pen, { event, data, share, run }, point = data.samples[event.sample ?? -1]) {
  if (!point) return;
  const radius = 11 + (event.phase === "pick" ? 22 * (1 - share) : 0);
  pen.discs([point], radius, { stroke: run.needsClasses ? "ink" : "sample", width: 2.5 });
}

/** @param {Pen} pen @param {Moment} moment @param {string} layer @param {Point[]} now */
export function drawTrails(pen, { history, frame, trails, run }, layer, now) {
  if (!trails || !history?.trails[layer]) return;
  // An edit may number the neurons anew, so a trail reaches back no further.
  const since = Math.max(0, ...run.edits.filter((after) => after <= frame.t));
  const past = history.trails[layer].filter((_, i) => history.times[i] >= since && history.times[i] < frame.t);
  const lines = now.map((point, neuron) => [...past.flatMap((all) => (all[neuron] ? [all[neuron]] : [])), point]);
  pen.lines(lines, { stroke: layerColour(layer), width: 1, alpha: 0.35 });
}

/** The visible stretch of the line b + w · x = 0.
 * @param {Pen<FlatView>} pen @param {Point} weights with the bias first */
export function boundary(pen, [bias, ...w]) {
  const on = clipped(pen.view.frame, w, bias).filter((corner) => Math.abs(dot(w, corner) + bias) < 1e-9 * length(w));
  return on.length > 1 ? [on] : [];
}

/** @param {Pen<FlatView>} pen @param {Point} weights with the bias first */
export function drawHalfPlanes(pen, weights, stroke = "vector") {
  const [bias, ...w] = weights;
  if (length(w) || bias > 0) pen.polygon(clipped(pen.view.frame, w, bias), { fill: "neuron", alpha: 0.09 });
  pen.polygon(
    clipped(
      pen.view.frame,
      w.map((value) => -value),
      -bias,
    ),
    { fill: "sample", alpha: 0.07 },
  );
  pen.lines(boundary(pen, weights), { stroke, width: 2 });
}

/** Names the colours in a pane, in its top right corner.
 * @param {Pen} pen @param {[string, string][]} entries colour and name */
export function drawKey(pen, entries) {
  const { x, y, width } = pen.view.box;
  const corner = new Pen(pen.context, { box: pen.view.box, scale: 1, toScreen: (point) => point });
  entries.forEach(([name, text], i) =>
    corner.text([x + width - 14, y + 30 + 18 * i], text, { colour: name, bold: true, align: "right" }),
  );
}
