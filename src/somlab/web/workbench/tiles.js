// The cells of a sheet of any size, fetched a tile at a time as they come into sight.

/** @typedef {import("./types").Tile} Tile */
/** @typedef {{top: number, left: number, bottom: number, right: number}} Area as slices: from 0, without the ends */

const [TILE_ROWS, TILE_COLUMNS, MOST_TILES, AT_ONCE] = [100, 32, 200, 2];

/** @param {number} number from 1 @returns {string} */
export const letters = (number) =>
  number ? letters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26)) : "";

/** Such as "B2:D9". @param {Area} area */
export const areaName = ({ top, left, bottom, right }) => `${letters(left + 1)}${top + 1}:${letters(right)}${bottom}`;

export class Tiles {
  /** A tile that could not be had is null. @type {Map<string, Tile | null>} */
  #held = new Map();
  /** @type {Set<string>} */
  #asked = new Set();

  /** @param {[number, number]} size @param {(area: string) => Promise<Tile>} fetchTile */
  constructor(size, fetchTile) {
    this.rows = size[0];
    this.columns = size[1];
    this.fetchTile = fetchTile;
    this.arrived = () => {};
  }

  get isLoading() {
    return this.#asked.size > 0;
  }

  /** The tile that holds a cell, and the cell's place in it. Few are asked for at once, so that a fast scroll leaves
   * no queue behind it. @param {number} row @param {number} column */
  at(row, column) {
    const [down, across] = [row % TILE_ROWS, column % TILE_COLUMNS];
    const [top, left] = [row - down, column - across];
    const key = `${top},${left}`;
    if (!this.#held.has(key) && !this.#asked.has(key) && this.#asked.size < AT_ONCE) this.#load(key, top, left);
    return { tile: this.#held.get(key), down, across };
  }

  /** @param {string} key @param {number} top @param {number} left */
  async #load(key, top, left) {
    this.#asked.add(key);
    const area = areaName({ top, left, bottom: top + TILE_ROWS, right: left + TILE_COLUMNS });
    this.#held.set(key, await this.fetchTile(area).catch(() => null));
    this.#asked.delete(key);
    if (this.#held.size > MOST_TILES) this.#held.delete(this.#held.keys().next().value ?? "");
    this.arrived();
  }
}
