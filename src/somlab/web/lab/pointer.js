// Presses on the picture, from a mouse, a finger or the keyboard's cross-hair.
import { clamp, times } from "somlab/lab/geometry.js";
import { magnification, sizeOf } from "somlab/lab/pen.js";

/** What a press goes on to do. @typedef {{move(pixel: Point): void, end(): void, cancel(): void}} Drag */

/** In pixels, so down is positive. @type {Record<string, Point>} */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {PointerEvent} event @returns {Point} */
export function pixelOf({ clientX, clientY, currentTarget }) {
  const { left, top } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
  return times([clientX - left, clientY - top], 1 / magnification());
}

export class Pointer {
  /** @type {Point | undefined} */ crossHair;
  /** @type {Drag | undefined} */ #drag;

  /** @param {HTMLElement} canvas
   * @param {(pixel: Point, byKey: boolean) => Drag | undefined} press @param {() => void} redraw */
  constructor(canvas, press, redraw) {
    this.canvas = canvas;
    this.press = press;
    this.redraw = redraw;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button || !event.isPrimary) return;
      this.#leave();
      this.#drag = press(pixelOf(event), false);
      if (this.#drag) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.#drag?.move(pixelOf(event));
    });
    canvas.addEventListener("pointerup", () => this.#finish("end"));
    canvas.addEventListener("pointercancel", () => this.#finish("cancel"));
    // A finger that holds nothing scrolls the page.
    canvas.addEventListener("touchmove", (event) => this.#drag && event.preventDefault(), { passive: false });
    canvas.addEventListener("keydown", (event) => this.#key(event));
    canvas.addEventListener("blur", () => this.crossHair && this.#leave());
  }

  /** @param {"end" | "cancel"} how */
  #finish(how) {
    const drag = this.#drag;
    this.#drag = undefined;
    drag?.[how]();
  }

  #leave() {
    this.crossHair = undefined;
    this.#finish("cancel");
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const size = sizeOf(this.canvas);
    if (event.key === "Enter") {
      if (!this.crossHair) this.crossHair = size.map((side) => side / 2);
      else if (this.#drag) this.#finish("end");
      else this.#drag = this.press(this.crossHair, true);
    } else if (this.crossHair && ARROWS[event.key]) {
      const step = event.shiftKey ? 40 : 8;
      this.crossHair = this.crossHair.map((value, axis) =>
        clamp(value + step * ARROWS[event.key][axis], 0, size[axis]),
      );
      this.#drag?.move(this.crossHair);
    } else if (this.crossHair && event.key === "Escape") this.#leave();
    else return;
    event.preventDefault();
    this.redraw();
  }
}
