// The picture and everything that follows the player: it shows one run, and passes presses on.
import { byId } from "somlab/lab/dom.js";
import { clamp } from "somlab/lab/geometry.js";
import { fitPanel, hasCells, writePanel } from "somlab/lab/panel.js";
import { Pen } from "somlab/lab/pen.js";
import { Player } from "somlab/lab/player.js";
import { drawPlots } from "somlab/lab/plot.js";
import { Pointer } from "somlab/lab/pointer.js";
import { dataAfter, statesAfter } from "somlab/lab/reel.js";
import { NAMES } from "somlab/lab/scenes/marks.js";
import { drawScene } from "somlab/lab/scenes/scene.js";
import { pixelView } from "somlab/lab/views.js";

/** @typedef {import("somlab/lab/address.js").Address} Address */

const canvasById = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (document.getElementById(id));
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const FASTEST_CUT = 4;
const MOST_WEIGHTS = 5;

/** @param {number} t @param {number} steps @param {RunHistory["verdict"]} [verdict] */
function stateCaption(t, steps, verdict) {
  if (t < steps)
    return `This is the network after ${t} of its ${steps} iterations; step on to see the phases of the next.`;
  const effect = verdict?.judged ? `, and the effect ${verdict.appeared ? "has appeared" : "has not appeared"}` : "";
  return `The run is over${effect}; step back to see how it came here.`;
}

/** A perceptron's weights, which the picture shows only in part. @param {Overview} run @param {States} states */
function stateFormula({ supervised, layers }, states) {
  if (!supervised) return "";
  const each = layers.map((layer) => {
    const [weights] = states[layer].weights;
    const shown = weights.slice(0, MOST_WEIGHTS).map((value) => Number(Number(value.toFixed(6)).toPrecision(3)));
    const name = layers.length > 1 ? `${NAMES[layer]} ` : "";
    return `${name}(${shown.join(", ")}${weights.length > MOST_WEIGHTS ? ", …" : ""})`;
  });
  return `(b, w) = ${each.join("; ")}`;
}

export class Stage {
  canvas = canvasById("picture");
  /** @type {Player | undefined} */ player;
  /** @type {Pen<any> | undefined} */ pen;
  /** The unit under a pixel of a map's lattice, or -1. @type {((pixel: Point) => number) | undefined} */ unitAt;
  /** Shown in place of the run's own samples and neurons. @type {{data: Data, states: States} | undefined} */ draft;
  /** @type {((pen: Pen<any>) => void) | undefined} */ overlay;
  /** @type {(pixel: Point, byKey: boolean) => import("somlab/lab/pointer.js").Drag | undefined} */ press = () =>
    undefined;

  /** @param {{address: Address, moved(): void, failed(error: unknown): void}} host */
  constructor(host) {
    this.host = host;
    this.pointer = new Pointer(
      this.canvas,
      (pixel, byKey) => this.press(pixel, byKey),
      () => this.draw(),
    );
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** @param {import("somlab/lab/reel.js").Reel} reel @param {Frame} frame @param {number} phase */
  open(reel, frame, phase, skimming = false) {
    const { host } = this;
    this.close();
    this.player = new Player(reel, {
      pace: () => ({
        speed: host.address.speed,
        stride: host.address.fast ? Math.max(1, host.address.every) : 0,
        still: reducedMotion.matches,
      }),
      moved: () => (this.draw(), host.moved()),
      failed: (error) => host.failed(error),
    });
    Object.assign(this.player, { frame, skimming, phase: Math.max(0, Math.min(phase, frame.events.length - 1)) });
    fitPanel(reel.run);
    this.draw();
  }

  close() {
    this.player?.close();
    this.player = this.draft = this.overlay = undefined;
  }

  /** @param {Player} player @returns {Moment} */
  moment({ reel: { run, history }, frame, phase, share, skimming }) {
    const { cells, trails, zoom, turn, tilt, speed } = this.host.address;
    const states = statesAfter(frame, phase + 1);
    const caption = stateCaption(frame.t, run.steps, history?.verdict);
    const event =
      (skimming && frame.t) || this.draft
        ? { phase: "state", title: `After iteration ${frame.t}`, caption, formula: stateFormula(run, states) }
        : frame.events[phase];
    const over = skimming || event.phase === "edited";
    // Only the dot product's construction needs the wide view. At speed, cutting between two views would flicker.
    const close = skimming || (run.layers.length > 1 && event.layer !== "dot" && speed <= FASTEST_CUT);
    return {
      run,
      history,
      frame,
      event,
      trails,
      extent: (close && run.closeUp) || run.extent,
      cells: cells && hasCells(run),
      zoom: 1.3 ** clamp(zoom, -4, 4),
      data: this.draft?.data ?? dataAfter(run, over ? frame.t : frame.t - 1),
      states: this.draft?.states ?? states,
      previous: statesAfter(frame, phase),
      share: this.draft || event.phase === "edited" ? 1 : share * share * (3 - 2 * share),
      attitude: [turn, tilt].map((degrees) => (degrees * Math.PI) / 180),
    };
  }

  draw() {
    if (!this.player) return;
    const moment = this.moment(this.player);
    const plot = canvasById("plot");
    plot.hidden = !this.host.address.curves;
    if (!this.draft) writePanel(moment, this.player);
    ({ pen: this.pen, unitAt: this.unitAt } = drawScene(this.canvas, moment));
    // The curves' readings must not run ahead of the phase.
    const { frame, phase } = this.player;
    const pending =
      frame.t > 0 && frame.events.slice(phase + 1).some(({ changes = {} }) => Object.keys(changes).length);
    if (plot.clientWidth) drawPlots(plot, moment.history, frame.t - Number(pending));
    byId("lab").dataset.phase = moment.event.phase;
    if (!this.pen) return;
    this.overlay?.(this.pen);
    const { crossHair } = this.pointer;
    if (!crossHair) return;
    const screen = new Pen(this.pen.context, pixelView({ ...this.pen.view.box, x: 0, y: 0 }));
    const [x, y] = crossHair;
    screen.lines(
      [
        [
          [x - 16, y],
          [x + 16, y],
        ],
        [
          [x, y - 16],
          [x, y + 16],
        ],
      ],
      { stroke: "ink" },
    );
    screen.discs([crossHair], 8, { stroke: "ink" });
  }
}
