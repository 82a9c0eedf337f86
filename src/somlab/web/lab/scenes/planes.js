// The map as a report shows it: its U-matrix, and a component plane for each variable.
import { drawTitle } from "somlab/lab/axes.js";
import { plus, times } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import { drawCells, latticeView, layoutOf } from "somlab/lab/scenes/lattice.js";
import { moving } from "somlab/lab/scenes/marks.js";
import { split } from "somlab/lab/views.js";

/** @typedef {import("somlab/lab/views.js").Box} Box */

/** A U-matrix is at full strength only at this many times its lowest, or the ripples of an even map would look like ridges. */
const RIDGE = 5;
const MOST_PLANES = 6;

/** @param {number[]} values @param {number} [least] the least value that may stand for full strength */
function stretched(values, least = -Infinity) {
  const [low, high] = [Math.min(...values), Math.max(least, ...values)];
  return values.map((value) => (0.9 * (value - low)) / (high - low || 1));
}

/** Equal tiles, in as many columns as makes them largest. @param {Box} box @param {number} count @returns {Box[]} */
function tiles({ x, y, width, height }, count) {
  const side = (/** @type {number} */ across) => Math.min(width / across, height / Math.ceil(count / across) - 14);
  const across = Array.from({ length: count }, (_, i) => i + 1).reduce((best, n) => (side(n) > side(best) ? n : best));
  const size = { width: width / across, height: Math.min(height / Math.ceil(count / across), width / across + 20) };
  return Array.from({ length: count }, (_, i) => ({
    x: x + (i % across) * size.width,
    y: y + Math.floor(i / across) * size.height,
    ...size,
  }));
}

/** @param {CanvasRenderingContext2D} context @param {Box} box @param {Moment} moment @param {Lattice} lattice */
export function drawPlanes(context, box, moment, lattice) {
  const { run, event, data, states } = moment;
  const [layout, [layer]] = [layoutOf(lattice, run.settings), run.layers];
  /** @param {Box} tile @param {string} title @param {number[]} strengths @param {string} fill */
  function draw(tile, title, strengths, fill) {
    const pen = new Pen(context, latticeView(tile, layout));
    drawCells(pen, layout, strengths, fill);
    if (event.winner !== undefined && event.phase !== "distances")
      pen.polygon(layout.ring(event.winner), { stroke: "sample", width: 2.5 });
    drawTitle(pen, title);
    return pen;
  }

  const [first, rest] = split(box, 0.52);
  const { umatrix = [] } = states[layer];
  const pen = draw(
    first,
    "U-matrix: distance to neighbours",
    stretched(umatrix, RIDGE * Math.min(...umatrix)),
    "vector",
  );
  nameGroups(pen, moment, layout.cells.centres);
  const weights = moving(moment, layer);
  tiles(rest, Math.min(MOST_PLANES, weights[0].length)).forEach((tile, i) => {
    const name = data.features?.[i] ?? ["x₁, across", "x₂, up", "x₃"][i] ?? `x${i + 1}`;
    draw(tile, name, stretched(weights.map((unit) => unit[i])), "neuron");
  });
}

/** Sites named "upper 1", "upper 2" and so on are marked once, in the middle of their units.
 * @param {Pen} pen @param {Moment} moment @param {Point[]} centres */
function nameGroups(pen, { data: { names = [] }, frame: { homes = [] } }, centres) {
  const groups = names.map((name) => name.replace(/ \d+$/, ""));
  for (const group of new Set(groups)) {
    const places = homes.filter((unit, i) => unit >= 0 && groups[i] === group).map((unit) => centres[unit]);
    if (places.length) pen.text(times(places.reduce(plus), 1 / places.length), group, { colour: "ink", bold: true });
  }
}
