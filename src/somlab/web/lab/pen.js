// Marks on a canvas, placed in the data's coordinates and sized in pixels.
import { angle, clamp, length, minus, plus, times, turned } from "somlab/lab/geometry.js";

/** @typedef {import("somlab/lab/views.js").Box} Box */
/** @typedef {{box: Box, scale: number, toScreen(point: Point): Point}} View */
/** Colours are named as in base.css.
 * @typedef {{fill?: string, stroke?: string, width?: number, alpha?: number, dashed?: boolean}} Style */
/** @typedef {{colour?: string, size?: number, bold?: boolean, offset?: Point, align?: CanvasTextAlign, most?: number, halo?: boolean}} Lettering */

const NARROWEST = 0.7;
const LINE = 16;

/** @param {Lettering} lettering */
const font = ({ bold, size = 12 }) => `${bold ? 600 : 400} ${size}px system-ui, sans-serif`;

/** @type {Map<string, string>} */
const palette = new Map();

/** Call when the theme changes. */
export const forgetColours = () => palette.clear();

/** A custom property keeps its light-dark() unresolved, so the colour is read off an element. @param {string} name */
export function colour(name) {
  if (!palette.has(name)) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    palette.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return /** @type {string} */ (palette.get(name));
}

/** A picture's marks and lettering grow with the page's type: its pixel is a sixteenth of a rem. */
export const magnification = () => parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;

/** In the picture's own pixels. @param {Element} canvas @returns {Point} */
export const sizeOf = (canvas) => times([canvas.clientWidth, canvas.clientHeight], 1 / magnification());

/** Wipes a canvas and gives it the screen's resolution. @param {HTMLCanvasElement} canvas */
export function blank(canvas, [width, height] = sizeOf(canvas)) {
  const density = devicePixelRatio * magnification();
  const size = { width: Math.round(width * density), height: Math.round(height * density) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(density, 0, 0, density, 0, 0);
  Object.assign(context, { globalAlpha: 1, fillStyle: colour("paper"), lineJoin: "round", textBaseline: "middle" });
  context.fillRect(0, 0, width + 1, height + 1);
  return { context, box: { x: 0, y: 0, width, height } };
}

/** @template {View} [V=View] */
export class Pen {
  /** The middle and the width of each label so far, in pixels. @type {Point[]} */ #labels = [];

  /** @param {CanvasRenderingContext2D} context @param {V} view */
  constructor(context, view) {
    this.context = context;
    this.view = view;
  }

  /** Runs `draw` with everything outside the view's box masked off. @param {(pen: this) => void} draw */
  within(draw) {
    const { x, y, width, height } = this.view.box;
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw(this);
    this.context.restore();
  }

  /** @param {Style} style @param {(context: CanvasRenderingContext2D) => void} trace */
  #paint({ fill, stroke, width = 1.5, alpha = 1, dashed = false }, trace) {
    const { context } = this;
    context.beginPath();
    trace(context);
    context.globalAlpha = alpha;
    if (fill) {
      context.fillStyle = colour(fill);
      context.fill();
    }
    if (stroke) {
      Object.assign(context, { strokeStyle: colour(stroke), lineWidth: width });
      context.setLineDash(dashed ? [5, 4] : []);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  /** @param {Point[]} points @param {number} radius in pixels @param {Style} style */
  discs(points, radius, style, square = false) {
    // One path a mark: a path of thousands of circles is many times slower to fill.
    for (const point of points) {
      const [x, y] = this.view.toScreen(point);
      this.#paint(style, (path) =>
        square
          ? path.rect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius)
          : path.arc(x, y, radius, 0, 2 * Math.PI),
      );
    }
  }

  /** @param {Point} centre @param {number} radius in the data's units @param {Style} style */
  circle(centre, radius, style) {
    this.discs([centre], radius * this.view.scale, style);
  }

  /** @param {Point[][]} lines @param {Style} style */
  lines(lines, style, closed = false) {
    for (const line of lines)
      this.#screenLine(
        line.map((point) => this.view.toScreen(point)),
        style,
        closed,
      );
  }

  /** @param {Point[]} pixels @param {Style} style */
  #screenLine(pixels, style, closed = false) {
    this.#paint(style, (path) => {
      for (const [x, y] of pixels) path.lineTo(x, y);
      if (closed) path.closePath();
    });
  }

  /** @param {Point[]} corners @param {Style} style */
  polygon(corners, style) {
    this.lines([corners], style, true);
  }

  /** @param {Point[]} points @param {number} reach in pixels @param {Style} style */
  crosses(points, reach, style) {
    for (const point of points) {
      const [x, y] = this.view.toScreen(point);
      for (const side of [-reach, reach])
        this.#screenLine(
          [
            [x - reach, y - side],
            [x + reach, y + side],
          ],
          style,
        );
    }
  }

  /** The label stands beside the shaft, `side` pixels to its left, and the tip stops `short` pixels before its aim.
   * @param {Point} from @param {Point} to @param {Style & {stroke: string, label?: string, side?: number, short?: number}} style */
  arrow(from, to, { label, side = 14, short = 0, ...style }) {
    const [tail, aim] = [from, to].map((point) => this.view.toScreen(point).slice(0, 2));
    const size = length(minus(aim, tail)) - short;
    if (size < 1) return;
    const along = times(minus(aim, tail), 1 / (size + short));
    const tip = minus(aim, times(along, short));
    const left = [along[1], -along[0]];
    const head = Math.min(size, 5 + 2.6 * (style.width ?? 1.5));
    const neck = minus(tip, times(along, head));
    this.#screenLine([tail, neck], style);
    const barbs = [0.4, -0.4].map((spread) => plus(neck, times(left, spread * head)));
    this.#screenLine([tip, ...barbs], { fill: style.stroke, alpha: style.alpha });
    if (!label) return;
    const offset = plus(
      times(along, Math.min(0.55 * size, 130)),
      times(left, side * (1 + 0.22 * Math.abs(left[0]) * (label.length - 1))),
    );
    this.label(from, label, { colour: style.stroke, bold: true, size: 14, offset });
  }

  /** The angle between two vectors, as an arc about the origin with its size in degrees.
   * @param {Point} a @param {Point} b @param {number} radius in pixels */
  angle(a, b, radius, name = "ink") {
    if (!length(a) || !length(b)) return;
    const turn = angle(a, b);
    /** @param {number} share @param {number} pixels */
    const at = (share, pixels) => times(turned(a, turn * share), pixels / this.view.scale / length(a));
    this.lines([Array.from({ length: 25 }, (_, i) => at(i / 24, radius))], { stroke: name, width: 1.2 });
    this.label(at(0.5, radius + 20), `${Math.abs((turn * 180) / Math.PI).toFixed(0)}°`, { colour: name });
  }

  /** Text that moves up or down, as little as it can, to keep clear of this pen's earlier labels.
   * @param {Point} point @param {string} text @param {Lettering} lettering */
  label(point, text, { offset = [0, 0], ...lettering }) {
    const { box } = this.view;
    this.context.font = font(lettering);
    const { width } = this.context.measureText(text);
    const [anchor, y] = plus(offset, this.view.toScreen(point));
    const x = clamp(anchor, box.x + width / 2, box.x + box.width - width / 2);
    const near = this.#labels.filter(([across, , wide]) => Math.abs(across - x) < (width + wide) / 2 + 4);
    const [shift] = [0, ...near.flatMap(([, down]) => [down - y - LINE, down - y + LINE])]
      .filter((by) => near.every(([, down]) => Math.abs(down - y - by) > LINE - 1))
      .sort((a, b) => Math.abs(a) - Math.abs(b));
    this.#labels.push([x, y + shift, width]);
    this.text(point, text, { ...lettering, offset: plus(offset, [0, shift]) });
  }

  /** Text that stays inside the box while its point is.
   * @param {Point} point @param {string} text @param {Lettering} lettering */
  text(
    point,
    text,
    { colour: name = "ink", size = 12, bold = false, offset = [0, 0], align = "center", most, halo = true } = {},
  ) {
    const {
      context,
      view: { box },
    } = this;
    const [anchor, y] = plus(offset, this.view.toScreen(point));
    Object.assign(context, {
      font: font({ bold, size }),
      textAlign: "left",
      fillStyle: colour(name),
      strokeStyle: colour("paper"),
      lineWidth: 3.5,
    });
    // Text is narrowed to fit, and cut short where that would make it unreadable.
    const [room, natural] = [most ?? box.width, context.measureText(text).width];
    if (natural * NARROWEST > room && text.length > 6)
      text = `${text.slice(0, Math.max(3, Math.floor((text.length * room) / (natural * NARROWEST)) - 1))}…`;
    const width = Math.min(room, context.measureText(text).width);
    const left = anchor - width * (align === "center" ? 0.5 : Number(align === "right"));
    const x = clamp(left, Math.min(box.x + 2, anchor + 24), Math.max(box.x + box.width - 2, anchor - 24) - width);
    context.setLineDash([]);
    if (halo) context.strokeText(text, x, y, width);
    context.fillText(text, x, y, width);
  }
}
