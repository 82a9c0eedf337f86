// What a press on the picture does in a lesson: turn the view, or change samples and neurons.
import { PHONE, all, byId } from "somlab/lab/dom.js";
import { clamp, minus } from "somlab/lab/geometry.js";
import { Sketch } from "somlab/lab/sketch.js";
import { cleared, withStroke } from "somlab/lab/work.js";

/** @typedef {import("somlab/lab/pointer.js").Drag} Drag */

const radios = /** @type {HTMLInputElement[]} */ (all("#tools input"));

export class Tools {
  /** The picture stays put while it is drawn in. @type {{paper: string, extent: [Point, Point], focus: Point} | undefined} */
  #held;

  /** @param {import("somlab/lab/lab.js").Lab} lab */
  constructor(lab) {
    this.lab = lab;
    byId("tools").addEventListener("change", () => this.#choose(this.tool));
    byId("clear").addEventListener("click", () => lab.settled().then(() => this.#clear()));
    // There the tools lie below the picture, which has scrolled away by the time that they are reached.
    byId("tools").addEventListener(
      "click",
      () => PHONE.matches && byId("picture").scrollIntoView({ block: "nearest" }),
    );
  }

  get tool() {
    return radios.find((radio) => radio.checked)?.value ?? "move";
  }

  /** @param {string} tool */
  #choose(tool) {
    for (const radio of radios) radio.checked = radio.value === tool;
    this.lab.stage.canvas.dataset.tool = tool;
  }

  /** What must be the same for a picture to keep its frame. @param {Overview} run */
  #paper({ settings }) {
    const { lesson, variant, changes } = this.lab.address;
    return JSON.stringify([lesson, variant, settings.network, settings.data, changes.table?.name, changes.columns]);
  }

  /** @param {Overview} run */
  #hold(run) {
    const { stage } = this.lab;
    const { extent } = stage.player ? stage.moment(stage.player) : run;
    this.#held = { paper: this.#paper(run), extent, focus: run.focus };
  }

  #clear() {
    const run = this.lab.stage.player?.reel.run;
    if (!run) return;
    this.#hold(run);
    this.#choose("draw");
    this.lab.change(cleared(this.lab.address.changes, run.tools.includes("add")), { t: 0, playing: false });
  }

  /** Shows the tools that this run has a use for, and keeps the frame of the one that it was drawn on.
   * @param {Overview} run */
  offer(run) {
    const { tools } = run;
    const { paper, ...frame } = this.#held ?? {};
    if (paper === this.#paper(run) && tools.length) Object.assign(run, frame, { closeUp: undefined });
    else this.#held = undefined;
    for (const radio of radios) /** @type {HTMLElement} */ (radio.parentElement).hidden = !tools.includes(radio.value);
    byId("clear").hidden = !tools.includes("erase");
    /** @type {HTMLElement} */ (radios[1].nextElementSibling).textContent = tools.includes("draw-negative")
      ? "Draw +1"
      : "Draw";
    this.#choose(tools.includes(this.tool) ? this.tool : "move");
  }

  #sketch() {
    const { stage } = this.lab;
    // While Python is still busy with one stroke, the next goes on with the same sketch.
    if (stage.draft instanceof Sketch) return stage.draft;
    if (!stage.player || this.lab.busy) return undefined;
    return new Sketch(stage.moment(stage.player), stage.player.phase, this.lab.address.changes);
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
    this.#hold(player.reel.run);
    stage.draft = sketch;
    stage.draw();
    return {
      move: (pixel) => (stroke(pixel), (stage.draft = sketch), stage.draw()),
      end: () => this.#finish(sketch, playing),
      cancel: () => ((stage.draft = undefined), stage.draw()),
    };
  };

  /** @param {Sketch} sketch */
  #finish(sketch, playing = false) {
    const { stage } = this.lab;
    stage.player?.pause();
    stage.draft = sketch.changed ? sketch : undefined;
    stage.draw();
    if (!sketch.changed) return void (playing && stage.player?.play());
    if (sketch.edit.samples?.length === 0) return this.#clear();
    const { changes, note } = withStroke(sketch.changes, { ...sketch.edit }, sketch.found);
    this.lab.change(changes, { t: sketch.edit.after, playing, note });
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
