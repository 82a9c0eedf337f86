// Repaints many canvases without holding up the page: those in sight at once, the others a few at a time.

/** @typedef {import("somlab/map-canvas.js").Layout} Layout */
/** @typedef {{canvas: HTMLCanvasElement, layout: Layout, draw: () => ImageData, picture?: ImageData}} View */

const [IN_A_PAUSE, PAUSE_MS] = [8, 30];

/** @param {View} view */
function isInSight({ canvas }) {
  const { top, bottom } = canvas.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export class Painter {
  /** @type {Map<HTMLCanvasElement, View>} */ #views = new Map();
  /** @type {View[]} */ #waiting = [];
  /** @type {Map<Layout, HTMLCanvasElement>} */ #overlays = new Map();
  #timer = 0;
  /** How many are painted at once, even if fewer are in sight. */
  leastAtOnce = 24;

  /** @param {HTMLCanvasElement} canvas @param {Layout} layout @param {() => ImageData} draw is called once, when needed */
  add(canvas, layout, draw) {
    Object.assign(canvas, { width: layout.width, height: layout.height });
    this.#views.set(canvas, { canvas, layout, draw });
  }

  /** Each picture that is not folded away afresh, under its layout's overlay. @param {Map<Layout, HTMLCanvasElement>} overlays */
  paint(overlays) {
    this.#overlays = overlays;
    const unfolded = [...this.#views.values()].filter((view) => !view.canvas.closest("details:not([open])"));
    const inSight = unfolded.filter(isInSight);
    this.#waiting = [...new Set([...inSight, ...unfolded])];
    this.#paintNext(Math.max(this.leastAtOnce, inSight.length));
  }

  stop() {
    clearTimeout(this.#timer);
  }

  finish() {
    this.#paintNext(Infinity);
  }

  /** @param {number} count */
  #paintNext(count) {
    for (const view of this.#waiting.splice(0, count)) {
      const screen = /** @type {CanvasRenderingContext2D} */ (
        view.canvas.getContext("2d", { willReadFrequently: true })
      );
      screen.putImageData((view.picture ??= view.draw()), 0, 0);
      screen.drawImage(/** @type {HTMLCanvasElement} */ (this.#overlays.get(view.layout)), 0, 0);
    }
    clearTimeout(this.#timer);
    if (this.#waiting.length) this.#timer = window.setTimeout(() => this.#paintNext(IN_A_PAUSE), PAUSE_MS);
  }
}
