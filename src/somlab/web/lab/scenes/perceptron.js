// Perceptrons among their samples: the vector w, the boundary across it, and the correction.
import { boxEdges, drawPaper, drawTitle } from "somlab/lab/axes.js";
import { fixed } from "somlab/lab/dom.js";
import { angle, between, clamp, clipped, dot, length, minus, plus, times } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import {
  NAMES,
  ORIGIN,
  boundary,
  drawChosen,
  drawHalfPlanes,
  drawKey,
  drawSamples,
  layerColour,
  moving,
  sampleRadius,
} from "somlab/lab/scenes/marks.js";
import { FlatView, shrinkToFit } from "somlab/lab/views.js";

/** @typedef {import("somlab/lab/views.js").Box} Box */

/** In space, a stalk to the plane shows which side a sample is on. */
const MOST_STALKS = 60;

/** @param {Pen<any>} pen @param {Moment} moment @param {string} layer */
export function drawPerceptron(pen, moment, layer, shaded = true) {
  const { event, data } = moment;
  const [weights] = moving(moment, layer);
  const [bias, ...w] = weights;
  const [origin, stroke, active] = [times(w, 0), layerColour(layer), event.layer === layer];
  const flat = pen.view instanceof FlatView;
  if (!flat) drawPlane(pen, moment.run.extent, weights, stroke);
  else if (shaded) drawHalfPlanes(pen, weights, stroke);
  else pen.lines(boundary(pen, weights), { stroke, width: 2 });
  if (flat && active && event.phase === "turn") {
    pen.lines(boundary(pen, moment.previous[layer].weights[0]), { stroke, dashed: true, alpha: 0.6 });
  }
  if (shaded && data.classes && layer !== "output") {
    const astray = data.samples.filter((sample, i) => dot(w, sample) + bias > 0 !== (data.classes?.[i] ?? 0) > 0);
    pen.crosses(astray, sampleRadius(data.samples.length) + 1.5, { stroke: "ink", width: 1.3 });
  }
  if (!flat && data.samples.length <= MOST_STALKS) {
    pen.lines(
      data.samples.map((sample) => [sample, foot(sample, weights)]),
      { stroke: "data", width: 1, alpha: 0.6 },
    );
  }
  // The labels of w and x stand outside the angle between them, which has its own.
  const away = active && event.x && event.vectors?.inputs ? outerSide(pen, w, event.x) : undefined;
  const side = 14 * (away ?? (layer === moment.run.layers[1] ? -1 : 1));
  const correcting = active && event.vectors?.old;
  const shrink = shrinkToFit(pen.view, [w, ...(correcting ? correctionTips(moment) : [])]);
  pen.arrow(origin, times(w, shrink), { stroke, width: 3, label: shrink < 1 ? `w ÷ ${1 / shrink}` : "w", side });
  if (correcting && shrink < 1) drawTitle(pen, `Arrows at 1/${1 / shrink} of their length`, 1);
  if (active) drawWorking(pen, moment, weights, shrink);
  pointToBoundary(pen, moment.run.extent, weights, stroke);
}

/** 1 for the left of `own` on the screen, or -1 for its right: the side that faces away from `other`.
 * @param {Pen} pen @param {Point} own @param {Point} other */
function outerSide({ view }, own, other) {
  const [a, b] = [own, other].map((tip) => minus(view.toScreen(tip), view.toScreen(times(tip, 0))));
  return angle(a, b) < 0 ? -1 : 1;
}

/** Says where the boundary is, if it cannot be seen. The view stays still, since the boundary may be any way off.
 * @param {Pen<any>} pen @param {[Point, Point]} extent @param {Point} weights @param {string} stroke */
function pointToBoundary(pen, extent, weights, stroke) {
  const [bias, ...w] = weights;
  const [{ view }, lettering] = [pen, { colour: stroke, bold: true }];
  const flat = view instanceof FlatView;
  if (!length(w)) {
    const text = `w = 0, so there is no ${flat ? "line" : "plane"}`;
    return pen.label(w, text, { ...lettering, offset: [0, 18] });
  }
  const sides = (flat ? view.frame : boxEdges(extent).flat()).map((corner) => dot(w, corner) + bias > 0);
  if (new Set(sides).size > 1) return;
  if (!flat) return pen.label(times(w, 0), "the plane is outside the box", { ...lettering, offset: [0, 18] });
  // Near the edge on the line's side, and clear of the ticks and the key.
  const [across, down] = minus(view.toScreen(foot(view.toData(view.centre), weights)), view.centre);
  const arrow = [..."→↘↓↙←↖↑↗"].at(Math.round(Math.atan2(down, across) / (Math.PI / 4)));
  const [wide, high] = [Math.max(0, view.box.width / 2 - 150), view.box.height / 2 - 28];
  const offset = [clamp(across, -wide, wide), clamp(down, -high, high)];
  // U+FE0E keeps a phone from drawing the arrow as an emoji.
  pen.label(view.toData(view.centre), `the line is out of view ${arrow}\uFE0E`, { ...lettering, offset });
}

/** The nearest point of the boundary. @param {Point} point @param {Point} weights with the bias first */
const foot = (point, [bias, ...w]) => minus(point, times(w, (dot(w, point) + bias) / (dot(w, w) || 1)));

/** The tips of all the arrows that this iteration's correction draws. @param {Moment} moment */
function correctionTips({ frame, event }) {
  const own = frame.events.filter(({ layer, vectors }) => layer === event.layer && vectors?.new);
  return own.flatMap(({ vectors = {} }) => [vectors.old.slice(1), vectors.new.slice(1)]);
}

/** @param {Pen<any>} pen @param {Moment} moment @param {Point} weights @param {number} shrink */
function drawWorking(pen, { event, share }, weights, shrink) {
  const { x = [], numbers = {}, vectors = {}, phase } = event;
  const [old, correction, corrected] = ["old", "correction", "new"].map(
    (name) => vectors[name] && times(vectors[name].slice(1), shrink),
  );
  const origin = times(x, 0);
  const batch = event.layer === "batch-perceptron";
  if (phase === "turn")
    return pen.arrow(origin, old, { stroke: layerColour(event.layer ?? ""), dashed: true, alpha: 0.6 });
  const side = -12 * outerSide(pen, weights.slice(1), x);
  pen.arrow(origin, x, { stroke: "ink", alpha: correction ? 0.35 : 1, label: correction ? "" : "x", side });
  if (correction) {
    if (batch) pen.arrow(origin, old, { stroke: "muted", width: 2, label: "so far" });
    const tail = phase === "correction" ? between(origin, old, share) : old;
    pen.arrow(tail, plus(tail, correction), { stroke: "sample", width: 2.5, label: numbers.target > 0 ? "+x" : "−x" });
    if (corrected)
      pen.arrow(origin, times(corrected, share), {
        stroke: "ink",
        width: 2.5,
        label: batch ? "sum" : "new w",
        side: -14,
      });
    return;
  }
  // The sum is |w| times the sample's height above the boundary.
  pen.lines([[x, foot(x, weights)]], { stroke: "ink", dashed: true, width: 1.2 });
  const output = numbers.output > 0 ? "+1" : "−1";
  const right = numbers.output === numbers.target;
  const words = {
    "weighted-sum": `sum ${fixed(numbers.sum)}`,
    sign: `output ${output}`,
    compare: `${output}: ${right ? "✓ right" : "✗ wrong"}`,
  };
  const colour = phase !== "compare" ? "ink" : right ? "winner" : "sample";
  pen.label(x, words[/** @type {keyof typeof words} */ (phase)] ?? "", {
    colour,
    bold: true,
    size: 13,
    offset: [0, pen.view.toScreen(x)[1] > pen.view.toScreen(origin)[1] ? 24 : -24],
  });
}

/** The boundary's cut through the box.
 * @param {Pen} pen @param {[Point, Point]} extent @param {Point} weights @param {string} stroke */
function drawPlane(pen, extent, [bias, ...w], stroke) {
  const corners = boxEdges(extent).flatMap((edge) => {
    const [from, to] = edge.map((end) => dot(w, end) + bias);
    return from > 0 === to > 0 ? [] : [between(edge[0], edge[1], from / (from - to))];
  });
  if (corners.length < 3) return;
  const middle = pen.view.toScreen(times(corners.reduce(plus), 1 / corners.length));
  /** @param {Point} corner */
  const bearing = (corner) => angle([1, 0], minus(pen.view.toScreen(corner), middle));
  corners.sort((a, b) => bearing(a) - bearing(b));
  pen.polygon(corners, { fill: stroke, alpha: 0.16 });
  pen.polygon(corners, { stroke });
}

/** Several on one panel, each in its own colour.
 * @param {Pen<any>} pen @param {Moment} moment @param {string[]} layers */
export function drawTogether(pen, moment, layers) {
  if (moment.run.layers.includes("output") && pen.view instanceof FlatView) {
    const both = layers
      .map((layer) => moving(moment, layer)[0])
      .reduce((part, [bias, ...w]) => clipped(part, w, bias), pen.view.frame);
    pen.polygon(both, { fill: "neuron", alpha: 0.09 });
  }
  for (const layer of layers) drawPerceptron(pen, moment, layer, false);
  drawKey(
    pen,
    layers.map((layer) => [layerColour(layer), NAMES[layer]]),
  );
}

/** The unit circle, and the angle whose cosine gives the sign.
 * @param {Pen<any>} pen @param {Moment} moment @param {string} layer */
export function drawAngle(pen, moment, layer) {
  const w = moving(moment, layer)[0].slice(1);
  const { x, vectors } = moment.event;
  pen.circle(ORIGIN, 1, { stroke: "data", width: 1 });
  if (!x || !vectors?.inputs || !length(w) || !length(x)) return;
  const cosine = Math.cos(angle(w, x));
  const [onCircle, shadow] = [times(x, 1 / length(x)), times(w, cosine / length(w))];
  pen.lines([[x, onCircle, shadow]], { stroke: "data", width: 1, dashed: true });
  pen.lines([[ORIGIN, shadow]], { stroke: "winner", width: 8, alpha: 0.45 });
  pen.angle(w, x, 26);
  if (pen.view.turn) drawKey(pen, [["winner", `cosine ${fixed(cosine)}`]]);
}

/** The same picture, turned so that w points right.
 * @param {CanvasRenderingContext2D} context @param {Box} box @param {Moment} moment */
export function drawTurned(context, box, moment) {
  const [layer] = moment.run.layers;
  const turn = -angle([1, 0], moving(moment, layer)[0].slice(1));
  new Pen(
    context,
    new FlatView(
      box,
      [
        [-1.15, -1.15],
        [1.15, 1.15],
      ],
      turn || 1e-9,
    ),
  ).within((pen) => {
    drawPaper(pen);
    drawSamples(pen, moment.data, moment.run);
    drawPerceptron(pen, moment, layer);
    drawAngle(pen, moment, layer);
    drawChosen(pen, moment);
    drawTitle(pen, "Turned so that w points right");
  });
}

/** What the output perceptron sees.
 * @param {CanvasRenderingContext2D} context @param {Box} box @param {Moment} moment */
export function drawHidden(context, box, moment) {
  const { hidden } = moment.run;
  new Pen(
    context,
    new FlatView(box, [
      [-1.7, -1.7],
      [1.7, 1.7],
    ]),
  ).within((pen) => {
    drawPaper(pen);
    if (hidden) drawSamples(pen, hidden, { needsClasses: true });
    drawPerceptron(pen, moment, "output");
    if (moment.event.layer === "output") drawChosen(pen, moment, moment.event.x);
    drawTitle(pen, "Second layer: OR across, NAND up");
  });
}
