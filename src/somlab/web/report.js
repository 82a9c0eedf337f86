// The report's linked views: whatever is hovered, clicked or searched lights up in every map and table.
import { Layout } from "somlab/map-canvas.js";
import { Painter } from "somlab/painter.js";
import { Selection } from "somlab/selection.js";

/** @typedef {import("somlab/map-canvas.js").Rgb} Rgb */
/** @typedef {{scale: string | null, low: number, high: number, levels: string}} Packed */

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
const data = JSON.parse(all("#map-data")[0].textContent ?? "");
const search = /** @type {HTMLInputElement} */ (all("#search")[0]);
const [MISSING, TOP_LEVEL, MOST_NAMES] = [65535, 65534, 12];
const WHITE = /** @type {Rgb} */ ([255, 255, 255]);

/** @type {number[]} */
const units = data.hits.map((/** @type {number} */ _, /** @type {number} */ unit) => unit);
const [large, small] = [new Layout(data.cells, 1200), new Layout(data.cells, 260)];
const selection = new Selection(show);
const painter = new Painter();
let note = "";

/** Values sent as 16-bit levels between two ends, on the scale that shades them. @param {Packed} packed @param {Rgb[]} ramp */
function unpack({ scale, low, high, levels }, ramp) {
  const undo = { log1p: Math.expm1, arcsinh: Math.sinh }[scale ?? ""] ?? Number;
  const bytes = atob(levels);
  /** @param {number} cell */
  const share = (cell) => {
    const level = bytes.charCodeAt(2 * cell) + 256 * bytes.charCodeAt(2 * cell + 1);
    return level === MISSING ? NaN : level / TOP_LEVEL;
  };
  return {
    valueOf: (/** @type {number} */ cell) => undo(low + (high - low) * share(cell)),
    colourOf: (/** @type {number} */ cell) => ramp[Math.round(share(cell) * (ramp.length - 1))] ?? WHITE,
    digits: Math.max(0, Math.min(12, 3 - Math.ceil(Math.log10(undo(high) - undo(low) || 1)))),
  };
}

/** @param {HTMLElement} element @param {(event: MouseEvent) => number[]} unitsAt */
function link(element, unitsAt) {
  element.addEventListener("pointermove", (event) => selection.hover(unitsAt(event)));
  element.addEventListener("pointerleave", () => selection.hover([]));
  element.addEventListener("click", (event) => {
    note = search.value = "";
    selection.toggle(unitsAt(event), event.shiftKey || event.ctrlKey || event.metaKey);
  });
}

/** @param {Element} figure @param {Layout} layout @param {() => ImageData} picture */
function addView(figure, layout, picture) {
  const canvas = /** @type {HTMLCanvasElement} */ (figure.querySelector("canvas"));
  painter.add(canvas, layout, picture);
  link(canvas, (event) => [layout.cellAt(event)].filter((unit) => unit >= 0));
}

function drawLargeMaps() {
  const samples = large.fill((unit) => data.tints[data.clusters[unit] - 1]);
  large.stroke(samples, units.map((unit) => large.ring(unit)), Math.min(2, large.scale / 25), "#fff");
  for (const [unit, [lines, size]] of Object.entries(data.names)) large.write(samples, Number(unit), lines, size);
  addView(all("#samples-map")[0], large, () => samples.getImageData(0, 0, large.width, large.height));
  const between = new Layout(data.umatrixCells, 1200, data.cells);
  addView(all("#umatrix-map")[0], large, () => between.image(unpack(data.umatrix, data.umatrixRamp).colourOf));
}

const planes = all("[data-plane]").map((figure) => {
  const plane = unpack(data.planes[Number(figure.dataset.plane)], data.ramp);
  addView(figure, small, () => small.image(plane.colourOf));
  return { ...plane, output: /** @type {HTMLElement} */ (figure.querySelector("output")) };
});

/** @type {number[][]} */
const unitsOfCluster = [];
for (const unit of units) (unitsOfCluster[data.clusters[unit]] ??= []).push(unit);

const linked = all("[data-unit], [data-cluster]").map((element) => {
  const { unit, cluster } = element.dataset;
  const own = unit ? [Number(unit)] : unitsOfCluster[Number(cluster)];
  link(element, () => own);
  return { element, own };
});

/**
 * What lies over every map of one size: the borders, a veil on the unlit units, and rings about a few lit ones.
 * @param {Layout} layout @param {Set<number>} lit
 */
function spotlight(layout, lit) {
  const veil = layout.fill((unit) => (lit.size && !lit.has(unit) ? WHITE : null), 0.62);
  layout.stroke(veil, data.borders, layout === large ? 4 : 1.6);
  if (lit.size <= 6) layout.stroke(veil, [...lit].map((unit) => layout.ring(unit)), layout === large ? 5 : 3, "#c2410c");
  return veil.canvas;
}

/** @param {number[]} lit */
function describe(lit) {
  if (!lit.length) return note || "Point at a unit, or click to keep it. Shift-click adds units.";
  const count = lit.reduce((sum, unit) => sum + data.hits[unit], 0);
  const clusters = [...new Set(lit.map((unit) => data.clusters[unit]))].sort((a, b) => a - b);
  const [first] = lit;
  const place =
    lit.length === 1
      ? `Unit ${first} (row ${Math.floor(first / data.cols)}, column ${first % data.cols})`
      : `${lit.length} units`;
  const names = lit.flatMap((unit) => data.members[unit] ?? []).slice(0, MOST_NAMES);
  const listing = names.length ? `: ${names.join(", ")}${count > names.length ? ", …" : ""}` : "";
  const samples = `${count.toLocaleString("en")} sample${count === 1 ? "" : "s"}`;
  return `${note} ${place}, cluster ${clusters.join(", ")}. ${samples}${listing}`.trim();
}

function show() {
  const { lit, pinned } = selection;
  painter.paint(new Map([large, small].map((layout) => [layout, spotlight(layout, lit)])));
  for (const { valueOf, digits, output } of planes) {
    const values = [...lit].map(valueOf).filter(Number.isFinite);
    output.textContent = values.length ? (values.reduce((a, b) => a + b) / values.length).toFixed(digits) : "";
  }
  for (const { element, own } of linked) {
    element.classList.toggle("lit", lit.size > 0 && own.some((unit) => lit.has(unit)));
    if (element.dataset.unit) element.hidden = pinned.size > 0 && !pinned.has(own[0]);
  }
  for (const row of all("#sample-table tr.weak")) row.hidden = pinned.size > 0;
  all("#readout")[0].textContent = describe([...lit]);
}

/** A whole name wins over names that merely contain the text, so "1" finds site 1 and not site 10. */
function findSamples() {
  const query = search.value.trim().toLowerCase();
  /** @param {(name: string) => boolean} matches */
  const holding = (matches) =>
    units.filter((unit) => data.members[unit]?.some((/** @type {string} */ name) => matches(name.toLowerCase())));
  const exact = holding((name) => name === query);
  const found = !query ? [] : exact.length ? exact : holding((name) => name.includes(query));
  note = query && !found.length ? `No sample on the map is named “${search.value}”.` : "";
  selection.pin(found);
}

/** @param {KeyboardEvent} event */
function walk(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.cols, ArrowDown: data.cols }[event.key];
  if (!step) return;
  event.preventDefault();
  const [from] = selection.pinned;
  selection.pin([from === undefined ? 0 : (units[from + step] ?? from)]);
}

function clear() {
  search.value = "";
  findSamples();
}

drawLargeMaps();
search.addEventListener("input", findSamples);
for (const canvas of all("canvas[tabindex]")) canvas.addEventListener("keydown", walk);
all("#clear")[0].addEventListener("click", clear);
document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
window.addEventListener("beforeprint", () => {
  clear();
  painter.finish();
});
show();
document.body.dataset.ready = "true";
