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
    element.addEventListener("scroll", () => this.#soon());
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
      this.#widths.set(column, widthFor([...read, tile.columns[across]?.split("\t")[1]]));
    }
    return this.#widths.get(column) ?? STEP;
  }

  /** @param {Tiles} tiles @param {number[]} rows @param {number[]} columns */
  #fill(tiles, rows, columns) {
    const { area, active } = this.selection;
    const hasRow = (/** @type {number} */ row) => Boolean(area && area.top <= row && row < area.bottom);
    const hasColumn = (/** @type {number} */ column) => Boolean(area && area.left <= column && column < area.right);
    /** @param {string} role @param {number} column @param {string} text @param {boolean} isSelected */
    const cell = (role, column, text, isSelected) =>
      make("div", { role, title: text, ariaColIndex: column + 2, ariaSelected: isSelected }, text);
    /** @param {number} row @param {HTMLElement[]} cells */
    const line = (row, cells) => make("div", { role: "row", ariaRowIndex: row + 2 }, ...cells);

    const heads = columns.map((column) => {
      const { tile, across } = tiles.at(rows[0] ?? 0, column);
      const [letter, name = ""] = tile?.columns[across]?.split("\t") ?? [""];
      // A name stands in for its header cell once that has scrolled away.
      const text = !letter || (name && rows[0] > 0) ? `${letter} ${name}`.trim() : letter;
      return cell("columnheader", column, text, hasColumn(column));
    });
    const body = rows.map((row) => {
      const first = tiles.at(row, columns[0] ?? 0);
      const cells = columns.map((column) => {
        const { tile, down, across } = tiles.at(row, column);
        const [text, role] = [tile?.text[down]?.[across] ?? "", tile?.roles[down]?.[across] ?? ""];
        const made = cell("gridcell", column, text, hasRow(row) && hasColumn(column));
        if (ROLES[role]) Object.assign(made, { className: role, ariaDescription: ROLES[role] });
        if (row === active?.[0] && column === active[1]) made.id = `${this.element.id}-${row}-${column}`;
        return made;
      });
      return line(row, [cell("rowheader", -1, first.tile?.rows[first.down] ?? "", hasRow(row)), ...cells]);
    });
    const widths = [this.#sideWidth, ...columns.map((column) => this.#widths.get(column) ?? STEP)];
    this.#pane.style.setProperty("--widths", widths.map((width) => `${width}px`).join(" "));
    this.#pane.dataset.top = String(rows[0] ?? 0);
    this.#pane.replaceChildren(line(-1, [cell("columnheader", -1, "", false), ...heads]), ...body);
    this.element.setAttribute("aria-activedescendant", this.#pane.querySelector("[id]")?.id ?? "");
  }
}
