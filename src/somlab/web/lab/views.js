// How a point of the data's space falls on the screen: flat, or turned in three dimensions.
import { between, minus, times, turned } from "somlab/lab/geometry.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {[Point, Point]} Extent the lowest and the highest corner */

const MARGIN = 20;

/** Equal scales on both axes, so that angles and distances are true. */
export class FlatView {
  /** @param {Box} box @param {Extent} extent @param {number} turn of the axes about the origin */
  constructor(box, [low, high], turn = 0) {
    const [width, height] = minus(high, low);
    this.box = box;
    this.turn = turn;
    this.middle = between(low, high, 0.5);
    this.scale = Math.max(1, Math.min((box.width - 2 * MARGIN) / width, (box.height - 2 * MARGIN) / height));
    this.centre = [box.x + box.width / 2, box.y + box.height / 2];
  }

  /** @param {Point} point */
  toScreen(point) {
    const [x, y] = this.turn ? turned(point, this.turn) : point;
    return [this.centre[0] + (x - this.middle[0]) * this.scale, this.centre[1] - (y - this.middle[1]) * this.scale];
  }

  /** @param {Point} pixel */
  toData([x, y]) {
    const upright = [
      (x - this.centre[0]) / this.scale + this.middle[0],
      (this.centre[1] - y) / this.scale + this.middle[1],
    ];
    return turned(upright, -this.turn);
  }

  /** The visible rectangle, in the data's coordinates. */
  get frame() {
    const { x, y, width, height } = this.box;
    return [
      [x, y + height],
      [x + width, y + height],
      [x + width, y],
      [x, y],
    ].map((corner) => this.toData(corner));
  }
}

/** A parallel projection with the third axis upright. */
export class SpaceView {
  /** @param {Box} box @param {Extent} extent @param {Point} attitude the turn about the upright axis, and the tilt */
  constructor(box, [low, high], attitude) {
    this.box = box;
    this.attitude = attitude;
    this.middle = between(low, high, 0.5);
    this.scale = Math.max(1, (1.06 * Math.min(box.width, box.height) - MARGIN) / Math.hypot(...minus(high, low)));
  }

  /** Across, down, and how far behind the middle. @param {Point} point */
  toScreen(point) {
    const [x, y, z] = minus(point, this.middle);
    const [across, away] = turned([x, y], this.attitude[0]);
    const [depth, up] = turned([away, z], this.attitude[1]);
    const { box, scale } = this;
    return [box.x + box.width / 2 + across * scale, box.y + box.height / 2 - up * scale, depth];
  }
}

/** A perceptron's w can outgrow the picture. Halving it this far brings each of these tips into view.
 * @param {{box: Box, toScreen(point: Point): Point}} view @param {Point[]} tips */
export function shrinkToFit(view, tips) {
  const { x, y, width, height } = view.box;
  const inside = (/** @type {Point} */ [across, down]) =>
    across > x + 6 && across < x + width - 6 && down > y + 6 && down < y + height - 6;
  for (let factor = 1; factor > 1e-6; factor /= 2)
    if (tips.every((tip) => inside(view.toScreen(times(tip, factor))))) return factor;
  return 1;
}

/** For diagrams that are laid out in pixels. @param {Box} box */
export const pixelView = (box) => ({
  box,
  scale: 1,
  toScreen: (/** @type {Point} */ [x, y]) => [box.x + x, box.y + y],
});

/** Two panes: side by side where there is room, else one above the other. @param {Box} box @param {number} share */
export function split(box, share = 0.58) {
  const [start, size] = /** @type {["x" | "y", "width" | "height"]} */ (
    box.width > 1.2 * box.height ? ["x", "width"] : ["y", "height"]
  );
  const first = Math.round(box[size] * share);
  return [
    { ...box, [size]: first },
    { ...box, [start]: box[start] + first, [size]: box[size] - first },
  ];
}
