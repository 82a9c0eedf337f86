// The visitor's changes to samples and neurons, from the first press until Python has taken them.
import { notify } from "somlab/lab/dom.js";
import { distance, nearest, plus } from "somlab/lab/geometry.js";
import { dataAfter, statesAfter } from "somlab/lab/reel.js";

/** @typedef {import("somlab/lab/views.js").FlatView} FlatView */

const [GRAB, BRUSH, SPACING] = [20, 22, 7];

/** @param {Point} point */
export const rounded = (point) => point.map((value) => Number(value.toFixed(4)));

export class Sketch {
  /** @type {Settings} */ edit;

  /** A change is made between iterations: after this one if it has moved anything yet, else before it.
   * @param {Moment} moment @param {number} phase */
  constructor({ frame, run, states }, phase) {
    const done =
      frame.t === 0 ||
      phase === frame.events.length - 1 ||
      run.layers.some((layer) => states[layer] !== frame.before[layer]);
    this.edit = { after: done ? frame.t : frame.t - 1 };
    this.states = statesAfter(frame, done ? Infinity : 0);
    this.data = dataAfter(run, this.edit.after);
    this.layers = run.layers;
  }

  get changed() {
    return Object.keys(this.edit).length > 1;
  }

  /** @param {Point[]} samples @param {number[]} [classes] */
  setSamples(samples, classes) {
    this.data = { samples, classes };
    Object.assign(this.edit, this.data);
  }

  /** @param {string} layer @param {Point[]} weights @param {number[]} [origins] each neuron's earlier number, or -1 */
  #setNeurons(layer, weights, origins) {
    const state = this.states[layer];
    this.states[layer] = origins
      ? { weights, wins: origins.map((origin) => state.wins[origin] ?? 0) }
      : { ...state, weights };
    Object.assign(this.edit, { neurons: { [layer]: weights } }, origins && { origins: { [layer]: origins } });
  }

  /** The neuron under the pointer. A perceptron is held by the tip of w. @param {FlatView} view @param {Point} pixel */
  #grab(view, pixel) {
    const neurons = this.layers
      .filter((layer) => layer !== "output")
      .flatMap((layer) =>
        this.states[layer].weights.map((weights, index) => ({ layer, index, at: view.toScreen(weights.slice(-2)) })),
      );
    const found =
      neurons[
        nearest(
          neurons.map(({ at }) => at),
          pixel,
        )
      ];
    return distance(found.at, pixel) <= GRAB ? found : undefined;
  }

  /** Applies a tool at a press, and returns what it does as the pointer moves on; nothing if the press missed.
   * @param {string} tool @param {FlatView} view @param {Point} start @returns {((pixel: Point) => void) | undefined} */
  press(tool, view, start) {
    if (tool === "move" || tool === "delete") {
      const held = this.#grab(view, start);
      if (!held) return undefined;
      const { weights } = this.states[held.layer];
      /** @param {Point} pixel */
      const carried = (pixel) => [...weights[held.index].slice(0, -2), ...rounded(view.toData(pixel))];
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
    const stroke =
      tool === "add"
        ? this.#adding(view)
        : tool === "erase"
          ? this.#erasing(view)
          : this.#drawing(view, tool === "draw" ? 1 : -1);
    stroke(start);
    return stroke;
  }

  /** @param {FlatView} view */
  #adding(view) {
    const [layer] = this.layers;
    const state = this.states[layer];
    return (/** @type {Point} */ pixel) => {
      this.states[layer] = state;
      this.#setNeurons(layer, [...state.weights, rounded(view.toData(pixel))], [...state.weights.keys(), -1]);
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
      const added = (last ? Array.from({ length: classes ? 1 : 3 }, spray) : [pixel]).map((at) =>
        rounded(view.toData(at)),
      );
      this.setSamples([...samples, ...added], classes && [...classes, ...added.map(() => sign)]);
      last = pixel;
    };
  }
}

/** The edits with one more. Those that came later are dropped, and what it replaces is left out.
 * @param {Settings[]} edits @param {Settings} edit */
export function withEdit(edits, edit) {
  const earlier = edits.filter(({ after }) => after <= edit.after);
  /** @param {Settings} other */
  const replaced = (other) =>
    other.after === edit.after &&
    (other.samples
      ? edit.samples && !other.neurons
      : !other.origins && !edit.origins && Object.keys(other.neurons ?? {}).every((layer) => edit.neurons?.[layer]));
  return [...earlier.filter((other) => !replaced(other)), edit];
}
