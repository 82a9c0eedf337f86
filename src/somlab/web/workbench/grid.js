// A sheet that scrolls. Only the cells in sight exist: they stay in place, and scrolling changes what they hold.
import { make } from "somlab/report/dom.js";
import { Selection } from "somlab/workbench/selection.js";

/** @typedef {import("somlab/workbench/tiles.js").Tiles} Tiles */

/** In pixels. The heights are those of steps.css. Browsers limit an element's height, so a vast sheet scrolls faster. */
const [ROW, HEAD, STEP, PADDING, NARROWEST, WIDEST, TALLEST] = [26, 28, 72, 17, 48, 190, 8_000_000];
const ROLES = /** @type {Record<string, string>} */ ({ n: "name", v: "variable", l: "label", s: "skipped" });

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "600 13px system-ui, sans-serif";

/** @param {(string | undefined)[]} texts */
function widthFor(texts) {
  const widths = texts.map((text = "") => Math.ceil(ruler.measureText(text).width) + PADDING);
  return Math.min(WIDEST, Math.max(NARROWEST, ...widths));
}

/** So many, kept from the last time, since making elements costs more than changing them.
 * @param {Element} parent @param {number} count */
function childrenOf(parent, count) {
  while (parent.children.length > count) parent.lastChild?.remove();
  while (parent.children.length < count) parent.append(make("div"));
  return [...parent.children];
}

/** Only what differs. @param {any} element @param {Record<string, string | null>} properties */
function assign(element, properties) {
  for (const [name, value] of Object.entries(properties)) if (element[name] !== value) element[name] = value;
}

/** A cell's text and the letter of its role. -1 is a heading, and `top` and `left` are the first in sight.
 * @param {Tiles} tiles @param {number} row @param {number} column @param {number} top @param {number} left */
function contentOf(tiles, row, column, top, left) {
  const { tile, down, across } = tiles.at(row < 0 ? top : row, column < 0 ? left : column);
  if (!tile || Math.max(row, column) < 0) return ["", ""];
  if (column < 0) return [tile.rows[down] ?? "", ""];
  if (row >= 0) return [tile.text[down]?.[across] ?? "", tile.roles[down]?.[across] ?? ""];
  const [letter, name = ""] = tile.columns[across]?.split("\t") ?? [""];
  // A name stands in for its header cell once that has scrolled away.
  return [!letter || top > 0 ? `${letter} ${name}`.trim() : letter, ""];
}

export class Grid {
  /** @type {Tiles | undefined} */ tiles;
  /** Each column keeps the width that it was first seen with. @type {Map<number, number>} */
  #widths = new Map();
  #sideWidth = NARROWEST;
  #pane = make("div", { className: "pane", role: "rowgroup" });
  #extent = make("div", { role: "presentation" }, this.#pane);
  #frame = 0;

  /** @param {HTMLElement} element @param {() => void} selected */
  constructor(element, selected = () => {}) {
    this.element = element;
    element.append(this.#extent);
    this.selection = new Selection(this, () => {
      this.#render();
      selected();
    });
    element.addEventListener("scroll", () => this.#render());
    element.addEventListener("pointerover", ({ target }) => {
      const cell = /** @type {HTMLElement} */ (target);
      if (cell.ariaColIndex) cell.title = cell.scrollWidth > cell.clientWidth ? (cell.textContent ?? "") : "";
    });
    new ResizeObserver(() => this.#soon()).observe(element);
  }

  /** @param {Tiles} tiles @param {boolean} afresh whether they are other cells, and not the same with new roles */
  show(tiles, afresh) {
    this.tiles = tiles;
    tiles.arrived = () => tiles === this.tiles && this.#render();
    Object.assign(this.element, { ariaRowCount: tiles.rows + 1, ariaColCount: tiles.columns + 1 });
    this.element.style.setProperty("--whole", `${HEAD + ROW * tiles.rows + 18}px`);
    if (afresh) {
      this.#widths.clear();
      this.#sideWidth = NARROWEST;
      this.element.scrollTo(0, 0);
      this.#pane.replaceChildren();
      this.selection.clear();
    }
    this.#render();
  }

  /** The rows that fit whole. */
  get pageRows() {
    return Math.max(1, Math.floor((this.element.clientHeight - HEAD) / ROW));
  }

  get #lastTop() {
    return Math.max(0, (this.tiles?.rows ?? 0) - this.pageRows);
  }

  get #pixelsARow() {
    return Math.min(ROW, TALLEST / (this.#lastTop || 1));
  }

  /** The first column in sight when this is the last. @param {number} last */
  #leftFor(last) {
    let [left, room] = [last, this.element.clientWidth - this.#sideWidth - (this.#widths.get(last) ?? WIDEST)];
    while (left > 0 && (room -= this.#widths.get(left - 1) ?? WIDEST) >= 0) left--;
    return Math.max(0, left);
  }

  /** @param {number} row @param {number} column */
  reveal(row, column) {
    const { element } = this;
    const within = (/** @type {number} */ now, /** @type {number} */ least, /** @type {number} */ most) =>
      Math.min(most, Math.max(least, now));
    element.scrollTop = within(element.scrollTop / this.#pixelsARow, row - this.pageRows + 1, row) * this.#pixelsARow;
    element.scrollLeft = within(element.scrollLeft / STEP, this.#leftFor(column), column) * STEP;
  }

  #soon() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#render());
  }

  #render() {
    const { element, tiles } = this;
    if (!tiles || !element.clientHeight) return;
    const { clientWidth, clientHeight, scrollTop, scrollLeft } = element;
    const top = Math.min(this.#lastTop, Math.round(scrollTop / this.#pixelsARow));
    const rows = Array.from({ length: Math.min(tiles.rows - top, this.pageRows + 1) }, (_, place) => top + place);
    const columns = [];
    for (let column = Math.round(scrollLeft / STEP), used = 0; column < tiles.columns && used < clientWidth;) {
      columns.push(column);
      used += this.#width(tiles, top, column++);
    }
    const [corner, after] = [tiles.at(top, columns[0] ?? 0), Math.min(tiles.rows - 1, top + 2 * rows.length)];
    this.#sideWidth = Math.max(this.#sideWidth, widthFor(corner.tile?.rows ?? []));
    const isKept = corner.tile === undefined && this.#pane.dataset.top === String(top) && this.#pane.children.length;
    if (!isKept) this.#fill(tiles, rows, columns); // while the same cells get new roles, they do not blink
    if (rows.length) tiles.at(after, columns[0] ?? 0);
    element.ariaBusy = String(tiles.isLoading);
    Object.assign(this.#pane.style, { width: `${clientWidth}px`, height: `${clientHeight}px` });
    Object.assign(this.#extent.style, {
      width: `${clientWidth + STEP * this.#leftFor(tiles.columns - 1)}px`,
      height: `${clientHeight + this.#pixelsARow * this.#lastTop}px`,
    });
  }

  /** @param {Tiles} tiles @param {number} row @param {number} column */
  #width(tiles, row, column) {
    if (!this.#widths.has(column)) {
      const { tile, across } = tiles.at(row, column);
      if (!tile) return STEP;
      // A title or a note runs on in a spreadsheet, and must not widen its column here.
      const read = tile.text.filter((_, down) => /[^s]/.test(tile.roles[down])).map((cells) => cells[across]);
      this.#widths.set(column, widthFor([...read, tile.columns[across]?.replace("\t", " ").trim()]));
    }
    return this.#widths.get(column) ?? STEP;
  }

  /** @param {Tiles} tiles @param {number[]} rows @param {number[]} columns */
  #fill(tiles, rows, columns) {
    const { area, active } = this.selection;
    const hasRow = (/** @type {number} */ row) => Boolean(area && area.top <= row && row < area.bottom);
    const hasColumn = (/** @type {number} */ column) => Boolean(area && area.left <= column && column < area.right);
    const lines = childrenOf(this.#pane, rows.length + 1);
    [-1, ...rows].forEach((row, down) => {
      assign(lines[down], { role: "row", ariaRowIndex: String(row + 2) });
      childrenOf(lines[down], columns.length + 1).forEach((cell, place) => {
        const column = place ? columns[place - 1] : -1;
        const [text, kind] = contentOf(tiles, row, column, rows[0] ?? 0, columns[0] ?? 0);
        const isActive = row === active?.[0] && column === active[1] && Math.min(row, column) >= 0;
        assign(cell, {
          role: row < 0 ? "columnheader" : column < 0 ? "rowheader" : "gridcell",
          textContent: text,
          className: ROLES[kind] ? kind : "",
          ariaDescription: ROLES[kind] ?? null,
          ariaColIndex: String(column + 2),
          ariaSelected: String(
            (row < 0 || hasRow(row)) && (column < 0 || hasColumn(column)) && Math.max(row, column) >= 0,
          ),
          id: isActive ? `${this.element.id}-${row}-${column}` : "",
        });
      });
    });
    const widths = [this.#sideWidth, ...columns.map((column) => this.#widths.get(column) ?? STEP)];
    this.#pane.style.setProperty("--widths", widths.map((width) => `${width}px`).join(" "));
    this.#pane.dataset.top = String(rows[0] ?? 0);
    this.element.setAttribute("aria-activedescendant", this.#pane.querySelector("[id*='-']")?.id ?? "");
  }
}
