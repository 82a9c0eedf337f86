// Every canvas of the map: what lies over them all, and the two large maps.
import { Layout } from "somlab/map-canvas.js";
import { bytesOf } from "somlab/report/data.js";
import { all, one } from "somlab/report/dom.js";
import { NOTHING, UNITS } from "somlab/report/groups.js";
import { link } from "somlab/report/linking.js";
import { Painter } from "somlab/report/painter.js";

/** @typedef {import("somlab/map-canvas.js").Rgb} Rgb */
/** @typedef {import("somlab/report/state.js").State} State */

const WHITE = /** @type {Rgb} */ ([255, 255, 255]);
const [LARGE_PIXELS, SMALL_PIXELS, MOST_RINGS, MOST_NUMBERS] = [1200, 260, 6, 30];

/** Each cell's colour. A level past the ramp's end is a missing value. @param {string} levels @param {Rgb[]} ramp */
export function colours(levels, ramp) {
  const bytes = bytesOf(levels);
  return (/** @type {number} */ cell) => ramp[bytes[cell]] ?? WHITE;
}

export class Maps {
  painter = new Painter();
  /** @type {Rgb | undefined} */ #knownPaper;

  /** @param {State} state */
  constructor(state) {
    this.state = state;
    /** So many numbers would hide what a map shows, so only the map of samples has them. */
    this.isCrowded = state.data.clusterNumbers.length > MOST_NUMBERS;
    this.large = new Layout(state.data.cells, LARGE_PIXELS);
    this.small = new Layout(state.data.cells, SMALL_PIXELS);
    for (const canvas of all("canvas")) {
      link(state, canvas, (event) => {
        const unit = this.large.cellAt(event);
        return unit < 0 ? NOTHING : { by: UNITS, groups: [unit] };
      });
    }
    for (const canvas of all("canvas[tabindex]")) canvas.addEventListener("keydown", (event) => this.#walk(event));
    this.#addLargeMaps();
  }

  /** @param {HTMLElement} figure @param {Layout} layout @param {() => ImageData} picture */
  show(figure, layout, picture) {
    this.painter.add(/** @type {HTMLCanvasElement} */ (one("canvas", figure)), layout, picture);
  }

  /** A large picture of what `draw` adds to the filled and outlined units.
   * @param {(unit: number) => Rgb} colourOf @param {string} outline @param {(context: CanvasRenderingContext2D) => void} draw */
  onUnits(colourOf, outline, draw) {
    const { large } = this;
    const context = large.fill(colourOf);
    large.stroke(
      context,
      large.cells.centres.map((_, unit) => large.ring(unit)),
      Math.min(2, large.scale / 25),
      outline,
    );
    draw(context);
    return context.getImageData(0, 0, large.width, large.height);
  }

  paint() {
    this.#knownPaper = undefined;
    const lit = this.state.litUnits;
    this.painter.paint(new Map([this.large, this.small].map((layout) => [layout, this.#spotlight(layout, lit)])));
  }

  /** The colour behind the maps, which a dark page changes. */
  get #paper() {
    return (this.#knownPaper ??= /** @type {Rgb} */ (
      (getComputedStyle(one(".toolbar")).backgroundColor.match(/\d+/g) ?? WHITE).slice(0, 3).map(Number)
    ));
  }

  #addLargeMaps() {
    const [{ large }, { data }] = [this, this.state];
    this.show(one("#samples-map"), large, () =>
      this.onUnits(
        (unit) => data.tints[data.clusters[unit] - 1],
        "#fff",
        (context) => {
          for (const [unit, [lines, size]] of Object.entries(data.names))
            large.write(context, Number(unit), lines, size);
          if (this.isCrowded) this.#numberClusters(context);
        },
      ),
    );
    const between = new Layout(data.umatrixCells, LARGE_PIXELS, data.cells);
    this.show(one("#umatrix-map"), large, () => between.image(colours(data.umatrix, data.umatrixRamp)));
  }

  /**
   * What lies over every map of one size: a veil on the unlit units, the borders, and rings about a few lit ones.
   * @param {Layout} layout @param {Set<number>} lit
   */
  #spotlight(layout, lit) {
    const isLarge = layout === this.large;
    const veil = lit.size ? layout.fill((unit) => (lit.has(unit) ? null : this.#paper), 0.62) : layout.surface();
    layout.stroke(veil, this.state.data.borders, Math.min(isLarge ? 4 : 1.6, layout.scale / 8));
    if (lit.size <= MOST_RINGS)
      layout.stroke(
        veil,
        [...lit].map((unit) => layout.ring(unit)),
        isLarge ? 5 : 3,
        "#c2410c",
      );
    if (isLarge && !this.isCrowded) this.#numberClusters(veil);
    return veil.canvas;
  }

  /** @param {CanvasRenderingContext2D} context */
  #numberClusters(context) {
    const numbers = this.state.data.clusterNumbers;
    const { scale, width, height } = this.large;
    const isShrunk = one("#samples-map").clientWidth < 400 && !this.isCrowded; // as on a phone
    const radius = isShrunk ? 28 : Math.max(15, Math.min(24, 0.125 * scale));
    const font = `bold ${1.3 * radius}px system-ui, sans-serif`;
    Object.assign(context, { font, textAlign: "center", textBaseline: "middle", strokeStyle: "#fff", lineWidth: 2 });
    for (const [point, cluster] of numbers) {
      const [x, y] = this.large
        .toPixels(point)
        .map((at, axis) => Math.max(radius, Math.min([width, height][axis] - radius, at)));
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fillStyle = "#1d2329";
      context.fill();
      context.stroke();
      context.fillStyle = "#fff";
      context.fillText(String(cluster), x, y + 1, 1.7 * radius);
    }
  }

  /** @param {KeyboardEvent} event */
  #walk(event) {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (!step || event.altKey || event.metaKey) return; // with those, an arrow is Back or Forward
    event.preventDefault();
    const [{ cols, clusters }, [from]] = [this.state.data, this.state.litUnits];
    const [row, col] = from === undefined ? [0, 0] : [Math.floor(from / cols) + step[0], (from % cols) + step[1]];
    if (col >= 0 && col < cols && row * cols + col in clusters)
      this.state.choose({ by: UNITS, groups: [row * cols + col] });
  }
}
