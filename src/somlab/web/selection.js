// Which units the reader has in view. It holds no DOM.

export class Selection {
  /** @type {Set<number>} */ pinned = new Set();
  /** @type {Set<number>} */ hovered = new Set();

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** The units to light up. */
  get lit() {
    return new Set([...this.pinned, ...this.hovered]);
  }

  /** @param {number[]} units */
  hover(units) {
    if (sameUnits(this.hovered, units)) return;
    this.hovered = new Set(units);
    this.changed();
  }

  /** @param {number[]} units */
  pin(units) {
    this.pinned = new Set(units);
    this.hovered = new Set();
    this.changed();
  }

  /** A click: the same units again release them. @param {number[]} units @param {boolean} adding */
  toggle(units, adding = false) {
    if (!adding) return this.pin(sameUnits(this.pinned, units) ? [] : units);
    const held = units.every((unit) => this.pinned.has(unit));
    this.pin(held ? [...this.pinned].filter((unit) => !units.includes(unit)) : [...this.pinned, ...units]);
  }
}

/** @param {Set<number>} set @param {number[]} units */
function sameUnits(set, units) {
  return set.size === units.length && units.every((unit) => set.has(unit));
}
