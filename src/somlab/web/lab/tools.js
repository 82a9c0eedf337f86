// What a press on the picture does in a lesson: turn the view, or change samples and neurons.
import { all, byId, notify } from "somlab/lab/dom.js";
import { clamp, minus } from "somlab/lab/geometry.js";
import { Sketch, withEdit } from "somlab/lab/sketch.js";

/** @typedef {import("somlab/lab/pointer.js").Drag} Drag */

const radios = /** @type {HTMLInputElement[]} */ (all("#tools input"));

export class Tools {
  /** @param {import("somlab/lab/lab.js").Lab} lab */
  constructor(lab) {
    this.lab = lab;
    byId("tools").addEventListener("change", () => this.#choose(this.tool));
    byId("clear").addEventListener("click", () => {
      const sketch = this.#sketch();
      if (!sketch) return;
      sketch.setSamples([], sketch.data.classes && []);
      this.#finish(sketch);
    });
  }

  get tool() {
    return radios.find((radio) => radio.checked)?.value ?? "move";
  }

  /** @param {string} tool */
  #choose(tool) {
    for (const radio of radios) radio.checked = radio.value === tool;
    this.lab.stage.canvas.dataset.tool = tool;
  }

  /** Shows the tools that this run has a use for. @param {Overview} run */
  offer({ tools }) {
    for (const radio of radios) /** @type {HTMLElement} */ (radio.parentElement).hidden = !tools.includes(radio.value);
    byId("clear").hidden = !tools.includes("erase");
    /** @type {HTMLElement} */ (radios[1].nextElementSibling).textContent = tools.includes("draw-negative")
      ? "Draw +1"
      : "Draw";
    this.#choose(tools.includes(this.tool) ? this.tool : "move");
  }

  #sketch() {
    const { stage } = this.lab;
    if (!stage.player || this.lab.busy) return undefined;
    return stage.draft instanceof Sketch ? stage.draft : new Sketch(stage.moment(stage.player), stage.player.phase);
  }

  /** @param {Point} start @returns {Drag | undefined} */
  press = (start) => {
    const { stage } = this.lab;
    const { pen, player } = stage;
    if (!pen || !player) return undefined;
    if (player.reel.run.view === "space") return this.#turning(start);
    const { x, y, width, height } = pen.view.box;
    const inside = start[0] <= x + width && start[1] <= y + height;
    const sketch = inside && this.lab.live && player.reel.run.tools.includes(this.tool) ? this.#sketch() : undefined;
    const stroke = sketch?.press(this.tool, pen.view, start);
    if (!sketch || !stroke) return undefined;
    const { playing } = player;
    player.pause();
    stage.draft = sketch;
    stage.draw();
    return {
      move: (pixel) => (stroke(pixel), stage.draw()),
      end: () => this.#finish(sketch, playing),
      cancel: () => ((stage.draft = undefined), stage.draw()),
    };
  };

  /** @param {Sketch} sketch */
  #finish(sketch, playing = false) {
    const { stage, address } = this.lab;
    stage.player?.pause();
    stage.draft = sketch.changed ? sketch : undefined;
    stage.draw();
    if (!sketch.changed) return void (playing && stage.player?.play());
    if (sketch.data.samples.length) {
      const edits = withEdit(address.changes.edits ?? [], sketch.edit);
      return void this.lab.change({ ...address.changes, edits }, { t: sketch.edit.after, playing });
    }
    this.#choose("draw");
    notify("No sample is left: draw some, and the run goes on with those.");
  }

  /** @param {Point} start @returns {Drag} */
  #turning(start) {
    const { lab } = this;
    const { turn, tilt } = lab.address;
    return {
      move(pixel) {
        const [across, down] = minus(pixel, start);
        lab.set({ turn: Math.round(turn + across / 2) % 360, tilt: Math.round(clamp(tilt + down / 2, -90, 90)) });
      },
      end() {},
      cancel: () => lab.set({ turn, tilt }),
    };
  }
}
