// The Kohonen map as its units sit on the lattice, with the distances or the neighbourhood shaded.
import { drawTitle } from "somlab/lab/axes.js";
import { between, distance, nearest, plus, times } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import { moving } from "somlab/lab/scenes/marks.js";
import { Layout } from "somlab/map-canvas.js";

/** @typedef {import("somlab/lab/views.js").Box} Box */

/** Only its geometry is used, so it can be tiny. @type {WeakMap<Lattice, Layout>} */
const layouts = new WeakMap();
const LONGEST_ROW = 16;

/** Row 0 is at the top, as in the report. @param {Box} box @param {Layout} layout */
export function latticeView(box, layout) {
  const zoom = Math.max(0.01, Math.min((box.width - 16) / layout.width, (box.height - 30) / layout.height));
  const corner = [box.x + (box.width - zoom * layout.width) / 2, box.y + 10 + (box.height - zoom * layout.height) / 2];
  /** @param {Point} point */
  const toScreen = ([x, y]) =>
    plus(
      corner,
      layout.toPixels([x, y]).map((value) => value * zoom),
    );
  return { box, scale: layout.scale * zoom, toScreen };
}

/** A long chain snakes down the pane, or its cells would be specks.
 * @param {Lattice} lattice @param {Settings} settings */
function seats(lattice, { rows, cols }) {
  if (rows > 1 || cols <= LONGEST_ROW) return lattice;
  const across = Math.ceil(1.5 * Math.sqrt(cols));
  /** @type {[number, number][]} */
  const centres = lattice.centres.map((_, unit) => {
    const [row, col] = [Math.floor(unit / across), unit % across];
    return [row % 2 ? across - 1 - col : col, 1.7 * row];
  });
  return { ...lattice, centres };
}

/** How strongly each unit is shaded, in which colour, and what that means. @param {Moment} moment
 * @returns {[number[], string, string]} */
function shading({ event, states, run }) {
  /** @param {number[]} values */
  const shares = (values, most = Math.max(...values) || 1) => values.map((value) => value / most);
  if (event.pulls) return [shares(event.pulls), "winner", "the neighbourhood"];
  if (event.scores) return [shares(event.scores).map((far) => (1 - far) ** 2), "sample", "nearness to the sample"];
  const [layer] = run.layers;
  const wins = shares(states[layer].wins).map((share) => 0.6 * share);
  return [wins, "neuron", layer === "batch-map" ? "samples won" : "wins so far"];
}

/** @param {Lattice} lattice @param {Settings} settings */
export function layoutOf(lattice, settings) {
  if (!layouts.has(lattice)) layouts.set(lattice, new Layout(seats(lattice, settings), 100));
  return /** @type {Layout} */ (layouts.get(lattice));
}

/** @param {Pen} pen @param {Layout} layout @param {number[]} strengths from 0 to 1 @param {string} fill */
export function drawCells(pen, layout, strengths, fill) {
  const gap = Math.min(0.08, 2 / pen.view.scale);
  layout.cells.centres.forEach((centre, unit) => {
    const cell = layout.ring(unit).map((corner) => between(centre, corner, 1 - gap));
    pen.polygon(cell, { fill: "grid" });
    if (strengths[unit] > 0.01) pen.polygon(cell, { fill, alpha: strengths[unit] });
  });
}

/** Returns the function that finds the unit under a pixel.
 * @param {CanvasRenderingContext2D} context @param {Box} box @param {Moment} moment @param {Lattice} lattice */
export function drawLattice(context, box, moment, lattice) {
  const { event, run } = moment;
  const layout = layoutOf(lattice, run.settings);
  const { centres } = layout.cells;
  const pen = new Pen(context, latticeView(box, layout));
  const [strengths, fill, meaning] = shading(moment);
  const profiles = run.view === "table";
  if (centres !== lattice.centres) pen.lines([centres], { stroke: "data" });
  drawCells(pen, layout, times(strengths, profiles ? 0.45 : 0.8), fill);
  if (profiles) drawProfiles(pen, moment, centres);
  else if (centres.length <= LONGEST_ROW)
    centres.forEach((centre, unit) => pen.text(centre, String(unit), { halo: false }));
  if (event.winner !== undefined && event.phase !== "distances") {
    pen.polygon(layout.ring(event.winner), { stroke: "ink", width: 2.5 });
    const radius = event.numbers?.radius;
    if (radius && centres === lattice.centres && !profiles)
      pen.within(() => pen.circle(centres[event.winner ?? 0], radius, { stroke: "ink", dashed: true, width: 1 }));
  }
  drawTitle(pen, `${profiles ? "Output layer" : "The map"}, shaded by ${meaning}`);
  return (/** @type {Point} */ pixel) => {
    const places = centres.map((centre) => pen.view.toScreen(centre));
    const unit = nearest(places, pixel);
    return distance(places[unit], pixel) <= 0.6 * pen.view.scale ? unit : -1;
  };
}

/** Each unit's values as bars, over the names of the sites that match it best.
 * @param {Pen} pen @param {Moment} moment @param {Point[]} centres */
function drawProfiles(pen, moment, centres) {
  const { data, frame, event, run } = moment;
  const [low, high] = [Math.min(0, ...run.extent[0]), Math.max(0, ...run.extent[1])];
  const roomy = pen.view.scale > 44;
  const [height, base] = roomy ? [0.38, 0.06] : [0.56, 0.26];
  const level = (/** @type {number} */ value) => base - (height * (value - low)) / (high - low || 1);
  /** @type {string[][]} */
  const residents = centres.map(() => []);
  frame.homes?.forEach((unit, sample) => residents[unit]?.push(data.names?.[sample] ?? ""));
  moving(moment, run.layers[0]).forEach((weights, unit) => {
    const [x, y] = centres[unit];
    const step = 0.7 / weights.length;
    const filled = step * pen.view.scale > 4 ? 0.8 : 1;
    // One outline for all of a unit's bars: a wide table has tens of thousands.
    const skyline = weights.flatMap((value, i) => {
      const [left, right] = [i, i + filled].map((place) => x - 0.35 + place * step);
      return [0, value, value, 0].map((top, corner) => [corner < 2 ? left : right, y + level(top)]);
    });
    pen.polygon(skyline, { fill: "neuron", stroke: "neuron", width: 0.5 });
    if (!roomy) return;
    const lettering = { size: Math.min(11, pen.view.scale / 5.6), halo: false, most: 0.8 * pen.view.scale };
    const names = residents[unit];
    const lines = event.scores
      ? [event.scores[unit].toFixed(2)]
      : names.length > 2
        ? [names[0], `+ ${names.length - 1}`]
        : names;
    lines.forEach((line, i) => pen.text([x, y + 0.18 + 0.17 * i], line, { ...lettering, bold: Boolean(event.scores) }));
  });
}
