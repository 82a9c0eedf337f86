// Neurons that compete by distance, among their samples: hard competitive learning, the map's lattice and the gases.
import { fixed } from "somlab/lab/dom.js";
import { angle, between, clamp, minus, voronoi } from "somlab/lab/geometry.js";
import { drawTrails, moving } from "somlab/lab/scenes/marks.js";

/** @typedef {import("somlab/lab/pen.js").Pen<any>} Pen */

const [MOST_LABELLED, MOST_SPOKES, MOST_FOLDS] = [16, 1000, 60];

/** @param {Pen} pen @param {Moment} moment @param {string} layer */
export function drawCompetitors(pen, moment, layer) {
  const { event, states, run } = moment;
  const weights = moving(moment, layer);
  // A disc with room for its number would hide a small cluster, or a sample that a unit has copied.
  const hiding = run.layers.length > 1 || moment.data.unseen;
  const radius = hiding ? 4.5 : clamp(30 / weights.length ** 0.42, 2.5, 9);
  if (moment.cells && pen.view.frame) drawCells(pen, weights);
  drawTrails(pen, moment, layer, weights);
  drawEdges(pen, weights, run.lattice?.edges ?? states[layer].edges ?? [], states[layer].ages);
  if (run.lattice && pen.view.frame && run.settings.rows > 1 && !run.settings.toroidal)
    drawFolds(pen, weights, run.settings);
  drawErrors(pen, weights, states[layer].errors, radius, moment);

  if (event.phase === "units-from-samples")
    pen.discs(weights, radius + 3 + 10 * (1 - moment.share), { stroke: "sample", width: 2 });
  const active = event.layer === layer;
  if (active) PHASES[event.phase]?.(pen, moment, weights, radius);
  if (active && event.winner !== undefined && event.phase !== "distances" && event.phase !== "insert") {
    const [winner, second] = bestTwo(moment, weights);
    pen.discs([winner], radius + 6, { fill: "winner", alpha: 0.3 });
    pen.discs([winner], radius + 6, { stroke: "winner", width: 2 });
    if (second) pen.discs([second], radius + 5, { stroke: "winner", width: 1.5, dashed: true });
  }
  pen.discs(weights, radius, { fill: "neuron", stroke: radius > 3 ? "paper" : undefined, width: 1 });
  if (hiding && weights.length <= MOST_LABELLED && !event.scores) {
    const offset = [0, -clamp(pen.view.scale / 10, 20, 36)];
    weights.forEach((point, i) => pen.text(point, String(i), { colour: "neuron", bold: true, offset }));
  }
  if (radius < 8.5) return;
  if (layer === "hcl" && event.phase === "state" && moment.frame.t === run.steps) {
    const dead = weights.filter((_, i) => !states[layer].wins[i]);
    for (const point of dead) pen.text(point, "never won", { colour: "sample", bold: true, offset: [0, -19] });
  }
  weights.forEach((point, i) =>
    pen.text(point, String(i), { colour: "paper", size: 11, bold: true, halo: false, offset: [0, 0.5] }),
  );
}

/** Neighbours go along their border in opposite ways, so drawing one way draws it once.
 * @param {Pen} pen @param {Point[]} weights */
function drawCells(pen, weights) {
  const sides = voronoi(weights, pen.view.frame).flatMap((cell) =>
    cell.map((corner, i) => [corner, cell[(i + 1) % cell.length]]),
  );
  pen.lines(
    sides.filter(([from, to]) => to[0] - from[0] > 0.01 * (from[1] - to[1])),
    { stroke: "muted", width: 1, alpha: 0.6 },
  );
}

/** Pruning may number the neurons anew, so these are looked up as they were before it.
 * @param {Moment} moment @param {Point[]} weights */
function bestTwo({ event, previous }, weights) {
  const known = event.phase === "link" ? previous[event.layer ?? ""].weights : weights;
  return [known[event.winner ?? -1], known[event.second ?? -1]];
}

/** An edge fades with its age.
 * @param {Pen} pen @param {Point[]} weights @param {number[][]} edges @param {number[]} [ages] */
function drawEdges(pen, weights, edges, ages) {
  const width = edges.length > 300 ? 1 : 1.3; // a line of one pixel is far cheaper to draw
  edges.forEach(([from, to], i) => {
    pen.lines([[weights[from], weights[to]]], {
      stroke: "neuron",
      width,
      alpha: Math.max(0.2, 0.75 - (ages?.[i] ?? 0) / 80),
    });
  });
}

/** Tints the meshes of the sheet that lie face down, so that a twist shows as one.
 * @param {Pen} pen @param {Point[]} weights @param {Settings} settings */
function drawFolds(pen, weights, { rows, cols }) {
  const meshes = [...Array((rows - 1) * cols).keys()]
    .filter((unit) => (unit + 1) % cols)
    .map((unit) => [unit, unit + 1, unit + cols + 1, unit + cols].map((corner) => weights[corner]));
  const clockwise = meshes.map(([a, b, c, d]) => angle(minus(c, a), minus(d, b)) < 0);
  const usual = 2 * clockwise.filter(Boolean).length > meshes.length;
  const overturned = meshes.filter((_, i) => clockwise[i] !== usual);
  // In a tangle they overlap many times, and would cost more than they show.
  if (overturned.length <= MOST_FOLDS) pen.lines(overturned, { fill: "vector", alpha: 0.16 }, true);
}

/** A growing gas's errors, as the areas of rings. @param {Pen} pen @param {Point[]} weights
 * @param {number[] | undefined} errors @param {number} radius @param {Moment} moment */
function drawErrors(pen, weights, errors, radius, { event }) {
  const most = Math.max(0, ...(errors ?? []));
  if (!errors || !most) return;
  const alpha = event.phase === "add-error" || event.phase === "insert" ? 0.3 : 0.15;
  weights.forEach((point, i) => {
    const outer = radius * Math.sqrt(1 + (9 * errors[i]) / most);
    pen.discs([point], outer, { fill: "vector", alpha });
    if (weights.length <= 8 && !event.scores && event.phase !== "insert")
      pen.text(point, fixed(errors[i]), { colour: "vector", offset: [0, outer + 9] });
  });
}

/** Lines from the sample to every neuron, with their lengths while there is room. @type {Drawing} */
function measure(pen, { event: { x = [], scores = [], phase, winner, second }, share }, weights) {
  const best = phase === "distances" ? [] : [winner, second];
  const alpha = weights.length > 60 ? 0.22 : 0.55;
  weights.forEach((point, i) => {
    if (phase !== "distances" && weights.length > MOST_LABELLED && !best.includes(i)) return;
    const style = best.includes(i)
      ? { stroke: "winner", width: i === winner ? 3 : 1.5 }
      : { stroke: "muted", width: 1, alpha };
    pen.lines([[x, between(x, point, share)]], style);
  });
  if (weights.length > MOST_LABELLED || phase === "rank") return;
  weights.forEach((point, i) => {
    const offset = [0, point[1] > x[1] ? -24 : 25];
    pen.text(point, fixed(scores[i]), { colour: best.includes(i) ? "winner" : "muted", bold: i === winner, offset });
  });
}

/** @type {Drawing} */
function shadePulls(pen, { event: { pulls = [] } }, weights, radius) {
  const most = Math.max(...pulls) || 1;
  pulls.forEach(
    (pull, i) =>
      pull / most > 0.02 && pen.discs([weights[i]], radius + 6, { fill: "winner", alpha: (0.55 * pull) / most }),
  );
}

/** @typedef {(pen: Pen, moment: Moment, weights: Point[], radius: number) => void} Drawing */

/** @type {Record<string, Drawing>} */
const PHASES = {
  winner: measure,
  distances: measure,
  "best-two": measure,
  neighbourhood: shadePulls,

  rank(pen, moment, weights, radius) {
    measure(pen, moment, weights, radius);
    moment.event.ranks?.forEach((rank, i) => {
      if (rank < MOST_LABELLED)
        pen.text(weights[i], `#${rank}`, { colour: "winner", bold: true, offset: [0, -radius - 14] });
    });
  },

  move(pen, moment, weights, radius) {
    const { event, previous } = moment;
    const old = previous[event.layer ?? ""].weights;
    const winner = event.winner ?? 0;
    shadePulls(pen, moment, weights, radius);
    pen.lines([[old[winner], event.x ?? []]], { stroke: "muted", width: 1, dashed: true });
    pen.discs([old[winner]], radius, { stroke: "neuron", dashed: true });
    weights.forEach((point, i) =>
      pen.arrow(old[i], point, { stroke: "winner", width: i === winner ? 2.5 : 1.2, short: radius }),
    );
  },

  assign(pen, { event: { winners = [] }, data: { samples }, share }, weights) {
    const every = Math.ceil(samples.length / MOST_SPOKES);
    const spokes = winners.flatMap((unit, i) =>
      unit < 0 || i % every ? [] : [[samples[i], between(samples[i], weights[unit], share)]],
    );
    pen.lines(spokes, { stroke: "sample", width: 1, alpha: 0.45 });
  },

  average(pen, { event: { winners = [], vectors = {} }, data: { samples }, share }, weights, radius) {
    const every = Math.ceil(samples.length / MOST_SPOKES);
    const means = weights.map((point, unit) => between(point, /** @type {any} */ (vectors.means)[unit], share));
    const spokes = winners.flatMap((unit, i) => (unit < 0 || i % every ? [] : [[samples[i], means[unit]]]));
    pen.lines(spokes, { stroke: "sample", width: 1, alpha: 0.2 });
    for (const unit of new Set(winners.filter((each) => each >= 0))) {
      pen.lines([[weights[unit], means[unit]]], { stroke: "sample", dashed: true });
      pen.crosses([means[unit]], Math.max(3, radius - 1), { stroke: "sample", width: 2.5 });
    }
  },

  smooth(pen, { previous, event }, weights, radius) {
    const old = previous[event.layer ?? ""].weights;
    weights.forEach((point, i) => pen.arrow(old[i], point, { stroke: "winner", width: 1.2, short: radius }));
  },

  "add-error"(pen, { event, states }, weights, radius) {
    const winner = event.winner ?? 0;
    pen.lines([[event.x ?? [], weights[winner]]], { stroke: "vector", width: 3 });
    const error = states[event.layer ?? ""].errors?.[winner] ?? 0;
    pen.text(weights[winner], `error ${error.toPrecision(3)}`, {
      colour: "vector",
      bold: true,
      offset: [0, -radius - 24],
    });
  },

  link(pen, moment, weights) {
    const [old, now] = [moment.previous, moment.states].map((states) => states[moment.event.layer ?? ""]);
    /** @param {State} state */
    const segments = (state) => (state.edges ?? []).map((edge) => edge.map((end) => state.weights[end]));
    const kept = new Set(segments(now).map(String));
    const cut = segments(old).filter((segment) => !kept.has(String(segment)));
    pen.lines(cut, { stroke: "sample", width: 2, dashed: true });
    pen.crosses(
      cut.map(([from, to]) => between(from, to, 0.5)),
      5,
      { stroke: "sample", width: 2 },
    );
    const [winner, second] = bestTwo(moment, weights);
    if (second) pen.lines([[winner, between(winner, second, moment.share)]], { stroke: "winner", width: 4 });
  },

  insert(pen, { event: { vectors = {} }, share }, _, radius) {
    pen.lines([[vectors.worst, vectors.neighbour]], { stroke: "winner", width: 4 });
    pen.discs([vectors.new], radius + 7 + 16 * (1 - share), { stroke: "winner", width: 2.5 });
    const up = vectors.worst[1] > vectors.new[1] ? -1 : 1;
    pen.text(vectors.worst, "most error", { colour: "vector", bold: true, offset: [0, up * (radius + 24)] });
    pen.text(vectors.new, "new", { colour: "winner", bold: true, offset: [radius + 26, 0] });
  },
};
