// The theory pages' figures: two handles to drag, and the arithmetic underneath.
import { drawPaper } from "somlab/lab/axes.js";
import { all, element, fixed } from "somlab/lab/dom.js";
import { clamp, distance, dot, length, minus, nearest, plus, times } from "somlab/lab/geometry.js";
import { ORIGIN, drawHalfPlanes } from "somlab/lab/scenes/marks.js";
import { Pen, blank } from "somlab/lab/pen.js";
import { ARROWS, pixelOf } from "somlab/lab/pointer.js";
import { FlatView } from "somlab/lab/views.js";

/** @param {number} value */
const factor = (value) => (value < 0 ? `(${fixed(value)})` : fixed(value));
/** @param {Point} w @param {Point} x */
const products = (w, x) => `${fixed(w[0])} × ${factor(x[0])} + ${factor(w[1])} × ${factor(x[1])}`;

/** Each draws itself and returns its arithmetic.
 * @type {Record<string, (pen: Pen<FlatView>, x: Point, w: Point) => string>} */
const FIGURES = {
  distance(pen, x, w) {
    const [across, up] = minus(x, w).map(Math.abs);
    pen.lines([[w, [x[0], w[1]], x]], { stroke: "muted", dashed: true });
    pen.lines([[w, x]], { stroke: "winner", width: 2.5 });
    pen.text([(x[0] + w[0]) / 2, w[1]], fixed(across), { offset: [0, x[1] > w[1] ? 12 : -12] });
    pen.text([x[0], (x[1] + w[1]) / 2], fixed(up), { offset: [x[0] > w[0] ? 22 : -22, 0] });
    return `‖x − w‖ = √(${fixed(across)}² + ${fixed(up)}²) = ${fixed(distance(x, w))}`;
  },
  dot(pen, x, w) {
    const shadow = times(w, dot(w, x) / (dot(w, w) || 1));
    pen.circle(ORIGIN, 1, { stroke: "data", width: 1 });
    pen.lines([[x, shadow]], { stroke: "muted", dashed: true });
    pen.lines([[ORIGIN, shadow]], { stroke: "winner", width: 8, alpha: 0.4 });
    pen.arrow(ORIGIN, w, { stroke: "vector", width: 2.5 });
    pen.arrow(ORIGIN, x, { stroke: "sample", width: 2.5 });
    pen.angle(w, x, 28);
    return `w · x = ${products(w, x)} = ${fixed(dot(w, x))}`;
  },
  line(pen, x, w) {
    const bias = -0.3;
    drawHalfPlanes(pen, [bias, ...w]);
    pen.arrow(ORIGIN, w, { stroke: "vector", width: 2.5 });
    const sum = dot(w, x) + bias;
    return `w · x + b = ${products(w, x)} − ${fixed(-bias)} = ${fixed(sum)}, so c = ${sum > 0 ? "+1" : "−1"}`;
  },
};

/** @param {HTMLElement} holder */
function mount(holder) {
  const canvas = element("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "A figure. Arrow keys move x; with Shift, w.",
  });
  const output = element("output");
  holder.append(canvas, output);
  const handles =
    holder.dataset.figure === "distance"
      ? [
          [0.9, 0.7],
          [-0.7, -0.5],
        ]
      : [
          [0.3, 0.9],
          [0.96, 0.28],
        ];
  let held = 0;
  /** @type {FlatView} */
  let view;

  function draw() {
    if (!canvas.clientWidth) return;
    const { context, box } = blank(canvas);
    const pen = new Pen(
      context,
      (view = new FlatView(box, [
        [-1.05, -1.05],
        [1.05, 1.05],
      ])),
    );
    drawPaper(pen);
    output.textContent = FIGURES[holder.dataset.figure ?? ""](pen, handles[0], handles[1]);
    for (const [i, [name, colour]] of [
      ["x", "sample"],
      ["w", "vector"],
    ].entries()) {
      pen.discs([handles[i]], 11, { fill: colour, alpha: 0.25 });
      pen.discs([handles[i]], 3, { fill: colour });
      const outwards = times(handles[i], 22 / (length(handles[i]) || 1));
      pen.text(handles[i], name, { colour, bold: true, size: 15, offset: [outwards[0], -outwards[1]] });
    }
  }

  /** Hundredths, so that the printed arithmetic is the true one. @param {Point} point */
  function put(point) {
    const [low, , high] = view.frame;
    handles[held] = point.map((value, axis) => Math.round(100 * clamp(value, low[axis], high[axis])) / 100);
    draw();
  }

  canvas.addEventListener("pointerdown", (/** @type {PointerEvent} */ event) => {
    held = nearest(handles, view.toData(pixelOf(event)));
    canvas.setPointerCapture(event.pointerId);
    put(view.toData(pixelOf(event)));
  });
  canvas.addEventListener("pointermove", (/** @type {PointerEvent} */ event) => {
    if (canvas.hasPointerCapture(event.pointerId)) put(view.toData(pixelOf(event)));
  });
  canvas.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    held = Number(event.shiftKey);
    put(plus(handles[held], [ARROWS[event.key][0] * 0.05, ARROWS[event.key][1] * -0.05]));
  });
  new ResizeObserver(draw).observe(canvas);
  return draw;
}

/** Brings every figure to life, and returns the functions that redraw them. */
export const mountFigures = () => all("[data-figure]").map(mount);
