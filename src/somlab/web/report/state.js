// All that the reader has chosen, pointed at, typed and enlarged. It holds no DOM.
import { NOTHING, distinct, isEmpty, same, unitsOf } from "somlab/report/groups.js";
import { searching } from "somlab/report/search.js";

/** @typedef {import("./types").Choice} Choice */

export class State {
  chosen = NOTHING;
  hovered = NOTHING;
  /** What the table of samples is narrowed to: the choice, unless that was made in the table itself. */
  listed = NOTHING;
  query = "";
  /** @type {Choice[]} */ matches = [];
  /** @type {number[]} */ enlarged = [];
  /** @type {(() => void)[]} */ #listeners = [];
  #search;

  /** @param {import("./types").Data} data */
  constructor(data) {
    this.data = data;
    this.#search = searching(data);
  }

  /** Calls the listener now and after each change. @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** What the means and counts describe. A choice keeps them, wherever the pointer then strays. */
  get measured() {
    return isEmpty(this.chosen) ? this.hovered : this.chosen;
  }

  get litUnits() {
    return new Set([this.chosen, this.hovered].flatMap((choice) => unitsOf(this.data, choice)));
  }

  /** @param {Choice} choice */
  hover(choice) {
    if (!same(choice, this.hovered) || String(choice.found) !== String(this.hovered.found))
      this.#change({ hovered: choice });
  }

  /** @param {Choice} choice @param {boolean} narrowing whether the table of samples follows */
  choose(choice, narrowing = true) {
    this.#change({
      chosen: choice,
      listed: narrowing ? choice : this.listed,
      hovered: NOTHING,
      query: "",
      matches: [],
    });
  }

  /** A click: the same again lets go. @param {Choice} choice @param {boolean} adding @param {boolean} narrowing */
  toggle(choice, adding, narrowing) {
    const { by, groups } = this.chosen;
    if (!adding || by !== choice.by) return this.choose(same(choice, this.chosen) ? NOTHING : choice, narrowing);
    const [held, clicked] = [new Set(groups), new Set(choice.groups)];
    const dropping = choice.groups.every((group) => held.has(group));
    const kept = dropping ? groups.filter((group) => !clicked.has(group)) : distinct([...held, ...clicked]);
    this.choose({ by, groups: kept }, narrowing);
  }

  /** @param {string} query @param {number} match which to choose, where several columns have one */
  find(query, match = 0) {
    const matches = this.#search(query);
    const chosen = matches[match] ?? NOTHING;
    this.#change({ query, matches, chosen, listed: chosen, hovered: NOTHING });
  }

  /** @param {number} plane */
  toggleSize(plane) {
    const others = this.enlarged.filter((other) => other !== plane);
    this.#change({ enlarged: this.enlarged.includes(plane) ? others : [...others, plane] });
  }

  /** Plain values for `restore`. A search is kept as its text, since it may have found very many samples. */
  snapshot() {
    const { query, enlarged, chosen, listed } = this;
    return {
      query,
      enlarged,
      match: this.matches.indexOf(chosen),
      chosen: query ? NOTHING : chosen,
      narrowing: chosen === listed,
    };
  }

  /** @param {ReturnType<State["snapshot"]>} snapshot */
  restore({ query, enlarged, match, chosen, narrowing }) {
    this.enlarged = enlarged;
    if (query) this.find(query, match);
    else this.choose(chosen, narrowing);
  }

  /** @param {Partial<State>} changes */
  #change(changes) {
    Object.assign(this, changes);
    for (const listener of this.#listeners) listener();
  }
}
