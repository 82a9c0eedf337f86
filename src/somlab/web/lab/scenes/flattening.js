// Sammon's mapping: the points in their own space, beside their places on the sheet.
import { drawPaper, drawTitle } from "somlab/lab/axes.js";
import { distance } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import { drawKey, drawTrails, moving, sampleRadius } from "somlab/lab/scenes/marks.js";
import { FlatView } from "somlab/lab/views.js";

const MOST_SPOKES = 60;

/** Points are tinted by their last coordinate, so that they can be found in both panes.
 * @param {Pen} pen @param {Moment} moment @param {Point[]} places */
export function drawPoints(pen, { data: { samples }, event, frame, states, run }, places) {
  const heights = samples.map((sample) => sample[sample.length - 1]);
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const radius = sampleRadius(samples.length) + 0.7;
  if (event.phase === "measure" && run.settings.metric === "euclidean") {
    // One point's distances stand for them all; each sweep shows another's.
    const [hub, flat] = [(37 * frame.t) % samples.length, states.sammon.weights];
    for (let i = 0; i < samples.length; i += Math.ceil(samples.length / MOST_SPOKES)) {
      const ratio = distance(flat[i], flat[hub]) / distance(samples[i], samples[hub]) || 1;
      const alpha = Math.min(0.9, 0.12 + 2.5 * Math.abs(ratio - 1));
      pen.lines([[places[hub], places[i]]], {
        stroke: ratio < 1 ? "vector" : "winner",
        dashed: ratio > 1,
        width: 1.2,
        alpha,
      });
    }
  }
  places.forEach((place, i) => {
    pen.discs([place], radius, { fill: "neuron" });
    pen.discs([place], radius, { fill: "sample", alpha: (heights[i] - low) / (high - low || 1) });
  });
}

/** @param {CanvasRenderingContext2D} context @param {import("somlab/lab/views.js").Box} box @param {Moment} moment */
export function drawSheet(context, box, moment) {
  const { event, data, previous, run } = moment;
  const places = moving(moment, "sammon");
  new Pen(context, new FlatView(box, run.sheet ?? run.extent)).within((pen) => {
    drawPaper(pen);
    drawTrails(pen, moment, "sammon", places);
    pen.lines(
      (data.links ?? []).map((link) => link.map((end) => places[end])),
      { stroke: "data", width: 1 },
    );
    if (event.phase === "flatten")
      places.forEach((place, i) => pen.arrow(previous.sammon.weights[i], place, { stroke: "winner", width: 1 }));
    drawPoints(pen, moment, places);
    drawTitle(pen, "Their places on a flat sheet");
    if (event.phase === "measure" && run.settings.metric === "euclidean")
      drawKey(pen, [
        ["vector", "— too short"],
        ["winner", "- - too long"],
      ]);
  });
}
