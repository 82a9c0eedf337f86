// Selecting in a grid as in a spreadsheet: cells by dragging, rows and columns by their headings, and all by keys.

/** A row and a column. -1 is the heading, and so stands for the whole line. @typedef {[number, number]} Place */

const SCROLL_MS = 50;

export class Selection {
  /** @type {Place | undefined} */ #anchor;
  /** @type {Place | undefined} */ active;

  /** @param {import("somlab/workbench/grid.js").Grid} grid @param {() => void} changed */
  constructor(grid, changed) {
    this.grid = grid;
    this.changed = changed;
    grid.element.addEventListener("keydown", (event) => this.#press(event));
    grid.element.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /** @returns {"columns" | "rows" | "cells"} */
  get kind() {
    return this.#anchor?.[0] === -1 ? "columns" : this.#anchor?.[1] === -1 ? "rows" : "cells";
  }

  /** @returns {import("somlab/workbench/tiles.js").Area | undefined} */
  get area() {
    const [anchor, active, { tiles }] = [this.#anchor, this.active, this.grid];
    if (!anchor || !active || !tiles) return undefined;
    const [[top, bottom], [left, right]] = [tiles.rows, tiles.columns].map((count, axis) => {
      const ends = [anchor[axis], Math.max(0, active[axis])];
      return anchor[axis] < 0 ? [0, count] : [Math.min(...ends), Math.max(...ends) + 1];
    });
    return { top, left, bottom, right };
  }

  clear() {
    this.#anchor = this.active = undefined;
    this.changed();
  }

  /** @param {Place} place @param {boolean} extending */
  #select(place, extending) {
    if (extending && String(place) === String(this.active)) return;
    this.active = place;
    if (!extending || !this.#anchor) this.#anchor = place;
    this.changed();
  }

  /** Under a point, or nearest to it in sight. @param {number} x @param {number} y @returns {Place | undefined} */
  #placeAt(x, y) {
    /** @param {Element[]} things @param {(box: DOMRect) => boolean} isReached */
    const last = (things, isReached) => things.findLast((each) => isReached(each.getBoundingClientRect())) ?? things[0];
    const row = last([...this.grid.element.querySelectorAll("[role=row]")], (box) => box.top <= y);
    const cell = row && last([...row.children], (box) => box.left <= x);
    return cell && [Number(row.ariaRowIndex) - 2, Number(cell.ariaColIndex) - 2];
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const { element } = this.grid;
    const place = this.#placeAt(event.clientX, event.clientY);
    const isCell = /** @type {Element} */ (event.target).closest("[role=row] > *"); // and not a scroll bar
    if (event.button || !place || !isCell || Math.max(...place) < 0) return;
    const ended = new AbortController();
    const { signal } = ended;
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => ended.abort(), { signal });
    if (event.pointerType === "touch") {
      // A finger that moves is scrolling, which cancels the pointer.
      element.addEventListener("pointerup", () => this.#select(place, false), { signal });
      return;
    }
    this.#select(place, event.shiftKey);
    element.focus({ preventScroll: true });
    let { clientX: x, clientY: y } = event;
    const extend = () => this.#select(this.#placeAt(x, y) ?? place, true);
    const scroller = setInterval(() => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const beyond = [Math.max(0, x - right) + Math.min(0, x - left), Math.max(0, y - bottom) + Math.min(0, y - top)];
      if (!beyond.some(Boolean)) return;
      element.scrollBy(2 * beyond[0], 2 * beyond[1]);
      extend();
    }, SCROLL_MS);
    signal.addEventListener("abort", () => clearInterval(scroller));
    /** @param {PointerEvent} moved */
    const follow = (moved) => {
      [x, y] = [moved.clientX, moved.clientY];
      extend();
    };
    window.addEventListener("pointermove", follow, { signal });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [{ tiles, pageRows }, { key, shiftKey }, far] = [this.grid, event, event.ctrlKey || event.metaKey];
    if (!tiles?.rows || event.altKey) return;
    if (key === "Escape") return this.clear();
    const [row, column] = (this.active ?? [0, 0]).map((at) => Math.max(0, at));
    if (key === " " && (far || shiftKey)) {
      event.preventDefault();
      return this.#select(far ? [-1, column] : [row, -1], false);
    }
    const reach = far ? Infinity : 1;
    const step = {
      ArrowUp: [-reach, 0],
      ArrowDown: [reach, 0],
      ArrowLeft: [0, -reach],
      ArrowRight: [0, reach],
      PageUp: [-pageRows, 0],
      PageDown: [pageRows, 0],
      Home: [far ? -Infinity : 0, -Infinity],
      End: [far ? Infinity : 0, Infinity],
    }[key];
    if (!step) return;
    event.preventDefault();
    const [down, across] = this.active || far ? step : [0, 0];
    /** @type {Place} */
    const place = [
      Math.max(0, Math.min(tiles.rows - 1, row + down)),
      Math.max(0, Math.min(tiles.columns - 1, column + across)),
    ];
    this.grid.reveal(...place);
    this.#select(place, shiftKey);
  }
}
