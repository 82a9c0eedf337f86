// Draws values on a lattice of cells. Python supplies the geometry; nothing here knows how a map is trained.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number]} Rgb */
/** @typedef {{centres: Point[], outline: Point[]}} Cells */

const INK = "#1d2329";
const MARGIN = 0.08;

/** Where each cell falls on a canvas of a given size. One layout serves every canvas of that size. */
export class Layout {
  /** @param {Cells} cells @param {number} longSide in canvas pixels @param {Cells} frame the cells that set the extent */
  constructor(cells, longSide, frame = cells) {
    /** @param {Point[]} points @param {number} axis */
    const range = (points, axis) =>
      points.reduce(([low, high], p) => [Math.min(low, p[axis]), Math.max(high, p[axis])], [Infinity, -Infinity]);
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
      const [centres, outline] = [range(frame.centres, axis), range(frame.outline, axis)];
      return [centres[0] + outline[0] - MARGIN, centres[1] + outline[1] + MARGIN];
    });
    this.cells = cells;
    this.origin = [left, top];
    this.scale = longSide / Math.max(right - left, bottom - top);
    this.width = Math.ceil((right - left) * this.scale);
    this.height = Math.ceil((bottom - top) * this.scale);
    this.cellAtPixel = this.#lookup();
  }

  /** @param {Point} point @returns {Point} */
  toPixels([x, y]) {
    return [(x - this.origin[0]) * this.scale, (y - this.origin[1]) * this.scale];
  }

  /** The cell under each pixel, or -1. With it a plane costs its pixels, however many cells it has. */
  #lookup() {
    const found = new Int32Array(this.width * this.height).fill(-1);
    const corners = this.cells.outline.map(([x, y]) => [x * this.scale, y * this.scale]);
    const reach = Math.hypot(...corners[0]);
    const sides = corners.map(([x, y], i) => {
      const [nextX, nextY] = corners[(i + 1) % corners.length];
      const [normalX, normalY] = [(x + nextX) / 2, (y + nextY) / 2];
      return { normalX, normalY, limit: (normalX ** 2 + normalY ** 2) * 1.001 };
    });
    this.cells.centres.forEach((centre, cell) => {
      const [cx, cy] = this.toPixels(centre);
      for (let y = Math.max(0, Math.floor(cy - reach)); y < Math.min(this.height, cy + reach); y++) {
        // Each side bounds this row of pixels on the left or on the right.
        let [left, right] = [-reach, reach];
        for (const { normalX, normalY, limit } of sides) {
          const bound = (limit - (y + 0.5 - cy) * normalY) / normalX;
          if (normalX >= 0) right = Math.min(right, bound);
          else left = Math.max(left, bound);
        }
        const first = Math.max(0, Math.ceil(cx + left - 0.5));
        const end = Math.min(this.width, Math.floor(cx + right + 0.5));
        if (end > first) found.fill(cell, y * this.width + first, y * this.width + end);
      }
    });
    return found;
  }

  /** A blank drawing surface of this layout's size. */
  surface() {
    const canvas = Object.assign(document.createElement("canvas"), { width: this.width, height: this.height });
    return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  }

  /** A new surface with each cell filled. @param {(cell: number) => Rgb | null} colourOf @param {number} opacity */
  fill(colourOf, opacity = 1) {
    const context = this.surface();
    context.putImageData(this.image(colourOf, opacity), 0, 0);
    return context;
  }

  /** The pixels of the filled cells. @param {(cell: number) => Rgb | null} colourOf @param {number} opacity */
  image(colourOf, opacity = 1) {
    const colours = new Uint8ClampedArray(4 * this.cells.centres.length);
    for (let cell = 0; cell < this.cells.centres.length; cell++) {
      const colour = colourOf(cell);
      if (!colour) continue;
      for (let channel = 0; channel < 3; channel++) colours[4 * cell + channel] = colour[channel];
      colours[4 * cell + 3] = 255 * opacity;
    }
    const [image, cellAtPixel] = [new ImageData(this.width, this.height), this.cellAtPixel];
    const [packed, pixels] = [new Uint32Array(colours.buffer), new Uint32Array(image.data.buffer)];
    for (let i = 0; i < pixels.length; i++) if (cellAtPixel[i] >= 0) pixels[i] = packed[cellAtPixel[i]];
    return image;
  }

  /** @param {CanvasRenderingContext2D} context @param {Point[][]} lines @param {number} width @param {string} colour */
  stroke(context, lines, width, colour = INK) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
    context.beginPath();
    for (const [first, ...rest] of lines) {
      context.moveTo(...this.toPixels(first));
      for (const point of rest) context.lineTo(...this.toPixels(point));
    }
    context.stroke();
  }

  /** A cell's closed outline. @param {number} cell @returns {Point[]} */
  ring(cell) {
    const [cx, cy] = this.cells.centres[cell];
    return [...this.cells.outline, this.cells.outline[0]].map(([x, y]) => [cx + x, cy + y]);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} cell @param {string[]} lines @param {number} size */
  write(context, cell, lines, size) {
    const [x, y] = this.toPixels(this.cells.centres[cell]);
    const height = size * this.scale;
    const font = `${height}px system-ui, sans-serif`;
    Object.assign(context, { fillStyle: INK, font, textAlign: "center", textBaseline: "middle" });
    lines.forEach((line, i) => {
      context.fillText(line, x, y + (i - (lines.length - 1) / 2) * 1.2 * height, Math.max(0.86 * this.scale, 2 * height));
    });
  }

  /** The cell under the pointer, or -1. @param {MouseEvent} event on a canvas that may be stretched */
  cellAt(event) {
    const box = /** @type {HTMLElement} */ (event.currentTarget).getBoundingClientRect();
    const x = Math.floor(((event.clientX - box.left) / box.width) * this.width);
    const y = Math.floor(((event.clientY - box.top) / box.height) * this.height);
    return x < 0 || x >= this.width ? -1 : (this.cellAtPixel[y * this.width + x] ?? -1);
  }
}
