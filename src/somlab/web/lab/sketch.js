// The visitor's changes to samples and neurons, from the first press until Python has taken them.
import { notify } from "somlab/lab/dom.js";
import { distance, nearest, plus, rounded, times } from "somlab/lab/geometry.js";
import { dataAfter, statesAfter } from "somlab/lab/reel.js";
import { shrinkToFit } from "somlab/lab/views.js";

/** @typedef {import("somlab/lab/views.js").FlatView} FlatView */

const [GRAB, BRUSH, SPACING] = [20, 22, 7];

export class Sketch {
  /** @type {Settings} */ edit;

  /** A change is made between iterations: after this one if it has moved anything yet, else before it.
   * @param {Moment} moment @param {number} phase @param {Settings} changes those that made the run */
  constructor({ frame, run, states }, phase, changes) {
    const done =
      frame.t === 0 ||
      phase === frame.events.length - 1 ||
      run.layers.some((layer) => states[layer] !== frame.before[layer]);
    this.edit = { after: done ? frame.t : frame.t - 1 };
    this.states = statesAfter(frame, done ? Infinity : 0);
    this.data = this.found = dataAfter(run, this.edit.after);
    this.changes = changes;
    this.layers = run.layers;
    this.perceptrons = run.supervised;
    this.sparse = run.needsClasses;
  }

  get changed() {
    return Object.keys(this.edit).length > 1;
  }

  /** @param {Point[]} samples @param {number[]} [classes] */
  setSamples(samples, classes) {
    this.data = { samples, classes, features: this.found.features };
    Object.assign(this.edit, { samples, classes });
  }

  /** @param {string} layer @param {Point[]} weights @param {number[]} [origins] each neuron's earlier number, or -1 */
  #setNeurons(layer, weights, origins) {
    const state = this.states[layer];
    this.states[layer] = origins
      ? { weights, wins: origins.map((origin) => state.wins[origin] ?? 0) }
      : { ...state, weights };
    this.edit.neurons = { ...this.edit.neurons, [layer]: weights };
    // A quick hand may go on with a sketch that has already added or deleted some.
    const earlier = this.edit.origins?.[layer];
    if (origins)
      this.edit.origins = { ...this.edit.origins, [layer]: origins.map((i) => (earlier ? (earlier[i] ?? -1) : i)) };
  }

  /** The neuron under the pointer. A perceptron is held by the tip of its arrow, which may be drawn `shrunk`.
   * @param {FlatView} view @param {Point} pixel */
  #grab(view, pixel) {
    const neurons = this.layers
      .filter((layer) => layer !== "output")
      .flatMap((layer) =>
        this.states[layer].weights.map((weights, index) => {
          const shrunk = this.perceptrons ? shrinkToFit(view, [weights.slice(1)]) : 1;
          return { layer, index, shrunk, at: view.toScreen(times(weights.slice(-2), shrunk)) };
        }),
      );
    const places = neurons.map(({ at }) => at);
    const found = neurons[nearest(places, pixel)];
    return found && distance(found.at, pixel) <= GRAB ? found : undefined;
  }

  /** Applies a tool at a press, and returns what it does as the pointer moves on; nothing if the press missed.
   * @param {string} tool @param {FlatView} view @param {Point} start @returns {((pixel: Point) => void) | undefined} */
  press(tool, view, start) {
    if (tool === "move" || tool === "delete") {
      const held = this.#grab(view, start);
      if (!held) return undefined;
      const { weights } = this.states[held.layer];
      // The bias shrinks with the arrow, which leaves the line where it was.
      const bias = times(weights[held.index].slice(0, -2), held.shrunk);
      const carried = (/** @type {Point} */ pixel) => [...bias, ...rounded(view.toData(pixel))];
      if (tool === "move") return (pixel) => this.#setNeurons(held.layer, weights.with(held.index, carried(pixel)));
      if (weights.length === 1)
        return void notify("A network needs one neuron at least: add another before you delete this one.");
      const kept = [...weights.keys()].filter((index) => index !== held.index);
      this.#setNeurons(
        held.layer,
        kept.map((index) => weights[index]),
        kept,
      );
      return () => {};
    }
    /** @type {Record<string, () => (pixel: Point) => void>} */
    const strokes = {
      add: () => this.#adding(view),
      erase: () => this.#erasing(view),
      relabel: () => this.#relabelling(view),
      draw: () => this.#drawing(view, 1),
      "draw-negative": () => this.#drawing(view, -1),
    };
    const stroke = strokes[tool]();
    stroke(start);
    return stroke;
  }

  /** @param {FlatView} view */
  #adding(view) {
    const [layer] = this.layers;
    const { weights } = this.states[layer];
    this.#setNeurons(layer, [...weights, [0, 0]], [...weights.keys(), -1]);
    return (/** @type {Point} */ pixel) => this.#setNeurons(layer, [...weights, rounded(view.toData(pixel))]);
  }

  /** One stroke gives all that it touches the class that the first of them lacks. @param {FlatView} view */
  #relabelling(view) {
    let sign = 0;
    return (/** @type {Point} */ pixel) => {
      const { samples, classes = [] } = this.data;
      const touched = samples.map((sample) => distance(view.toScreen(sample), pixel) <= BRUSH);
      if (!touched.includes(true)) return;
      sign ||= -classes[touched.indexOf(true)];
      this.setSamples(
        samples,
        classes.map((own, i) => (touched[i] ? sign : own)),
      );
    };
  }

  /** @param {FlatView} view */
  #erasing(view) {
    return (/** @type {Point} */ pixel) => {
      const { samples, classes } = this.data;
      const kept = samples.map((sample) => distance(view.toScreen(sample), pixel) > BRUSH);
      if (kept.includes(false))
        this.setSamples(
          samples.filter((_, i) => kept[i]),
          classes?.filter((_, i) => kept[i]),
        );
    };
  }

  /** A click puts one sample exactly there; a stroke sprays them along its way.
   * @param {FlatView} view @param {number} sign */
  #drawing(view, sign) {
    /** @type {Point | undefined} */
    let last;
    return (/** @type {Point} */ pixel) => {
      if (last && distance(last, pixel) < SPACING) return;
      const { samples, classes } = this.data;
      const spray = () =>
        plus(
          pixel,
          [0, 0].map(() => BRUSH * (Math.random() - Math.random())),
        );
      const added = (last ? Array.from({ length: this.sparse ? 1 : 3 }, spray) : [pixel]).map((at) =>
        rounded(view.toData(at)),
      );
      this.setSamples([...samples, ...added], classes && [...classes, ...added.map(() => sign)]);
      last = pixel;
    };
  }
}
