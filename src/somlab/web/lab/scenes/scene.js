// Puts together the picture of one moment, from the panes that suit its network.
import { drawTitle } from "somlab/lab/axes.js";
import { Pen, blank } from "somlab/lab/pen.js";
import { drawCompetitors } from "somlab/lab/scenes/competition.js";
import { drawDirections } from "somlab/lab/scenes/directions.js";
import { drawPoints, drawSheet } from "somlab/lab/scenes/flattening.js";
import { drawFlow } from "somlab/lab/scenes/flow.js";
import { drawLattice } from "somlab/lab/scenes/lattice.js";
import { drawLvq } from "somlab/lab/scenes/lvq.js";
import { dataPen, drawChosen, drawGround, drawKey } from "somlab/lab/scenes/marks.js";
import { drawAngle, drawHidden, drawPerceptron, drawTogether, drawTurned } from "somlab/lab/scenes/perceptron.js";
import { drawPlanes } from "somlab/lab/scenes/planes.js";
import { drawTable } from "somlab/lab/scenes/table.js";
import { pixelView, split } from "somlab/lab/views.js";

/** @typedef {(context: CanvasRenderingContext2D, box: import("somlab/lab/views.js").Box, moment: Moment) => any} Pane */

/** The pane beside the data's own, and the share of the picture that the data keep. @param {Overview} run
 * @returns {[Pane, number] | undefined} */
function secondPane({ lattice, planes, layers, view }) {
  const table = view === "table";
  if (lattice && planes)
    return [(context, box, moment) => drawPlanes(context, box, moment, lattice), table ? 0.42 : 0.52];
  if (lattice) return [(context, box, moment) => drawLattice(context, box, moment, lattice), table ? 0.46 : 0.6];
  if (layers.includes("sammon")) return [drawSheet, 0.5];
  if (layers.includes("output")) return [drawHidden, 0.55];
  if (view === "flow") return [drawFlow, 0.46];
  return view === "angle" ? [drawTurned, 0.5] : undefined;
}

/** @param {Pen<any>} pen @param {Moment} moment */
function drawNetwork(pen, moment) {
  const { run, event } = moment;
  const layers = run.layers.filter((layer) => layer !== "output");
  const [first] = layers;
  if (event.x && !run.needsClasses) pen.discs([event.x], 4, { fill: "sample" });
  if (run.blank) pen.discs(run.supervised ? [] : moment.states[first].weights, 7, { fill: "neuron", stroke: "paper" });
  else if (first === "sammon") drawPoints(pen, moment, moment.data.samples);
  else if (first === "lvq") drawLvq(pen, moment, first);
  else if (run.supervised && layers.length > 1) drawTogether(pen, moment, layers);
  else if (run.supervised) {
    drawPerceptron(pen, moment, first);
    if (run.view === "angle") drawAngle(pen, moment, first);
  } else {
    // Where two networks run, each has the panel to itself for its own phases.
    const shown = layers.filter((layer) => !event.layer || event.layer === layer);
    for (const layer of shown.toReversed()) (layer === "dot" ? drawDirections : drawCompetitors)(pen, moment, layer);
    if (layers.length > 1)
      drawKey(
        pen,
        shown.map((layer) => (layer === "dot" ? ["vector", "➝ dot product"] : ["neuron", "● least distance"])),
      );
  }
  drawChosen(pen, moment);
}

/** Keeps two planes from reading as one.
 * @param {CanvasRenderingContext2D} context @param {import("somlab/lab/views.js").Box} second */
function drawGutter(context, second) {
  const edge = [[0, 0], second.x ? [0, second.height] : [second.width, 0]];
  const pen = new Pen(context, pixelView(second));
  pen.lines([edge], { stroke: "paper", width: 7 });
  pen.lines([edge], { stroke: "rule", width: 1 });
}

/** Returns the pen of the data's pane, if they have one, and the way to find a lattice's unit under a pixel.
 * @param {HTMLCanvasElement} canvas @param {Moment} moment @returns {{pen?: Pen<any>, unitAt?: (pixel: Point) => number}} */
export function drawScene(canvas, moment) {
  const second = secondPane(moment.run);
  canvas.dataset.panes = second ? "2" : "1";
  const { context, box } = blank(canvas);
  if (!box.width || !box.height) return {};
  const [main, beside] = second ? split(box, second[1]) : [box];
  const unitAt = moment.run.blank ? undefined : second?.[0](context, beside, moment);
  if (moment.run.view === "table") return (drawTable(context, main, moment), { unitAt });
  const pen = dataPen(context, main, moment);
  pen.within(() => {
    drawGround(pen, moment);
    drawNetwork(pen, moment);
    if (moment.run.view === "space") drawTitle(pen, "The data in space: drag to turn");
    else if (second) drawTitle(pen, "The data");
  });
  if (beside) drawGutter(context, beside);
  return { pen, unitAt };
}
