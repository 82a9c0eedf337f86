// The one state of the page: the work, the step in sight, and what Undo would bring back. It holds no DOM.
// Each change is an entry in the browser's history, so Back and reload need nothing more.

/** @typedef {import("./types").Work} Work */
/** @typedef {import("./types").Step} Step */
/** @typedef {{work: Work, step: Step, past: Work[], future: Work[], view?: any}} Entry */

const MOST_UNDONE = 100;

/** @type {Work} */
export const NO_WORK = {
  table: null,
  reading: {},
  env: null,
  env_sheet: null,
  options: {},
  saved: null,
  fresh: null,
  fresh_reading: {},
};

/** Without the keywords that are back at their defaults. @param {import("./types").Keywords} keywords */
export const stated = (keywords) =>
  Object.fromEntries(
    Object.entries(keywords).filter(([, value]) => value != null && value !== false && value.length !== 0),
  );

/** @param {import("./types").Keywords} keywords @param {string[]} names */
export const without = (keywords, ...names) =>
  Object.fromEntries(Object.entries(keywords).filter(([name]) => !names.includes(name)));

/** What the map and its statistics depend on. @param {Work} work @param {string[]} ignored options */
export const ofTheMap = ({ table, reading, env, env_sheet, options }, ...ignored) => ({
  table,
  reading,
  env,
  env_sheet,
  options: without(options, ...ignored),
});

/** What the clusters depend on, and so what their names stand for. @param {Work} work */
export const clustersKey = ({ table, reading, options }) =>
  JSON.stringify([table, reading, without(options, "cluster_names", "greyscale", "ion_units", "predict")]);

export class Bench {
  /** @type {Entry} */ #entry;
  /** @type {(() => void)[]} */ #listeners = [];
  /** Is told when a change has taken the clusters' names off. */
  onNamesLost = () => {};

  /** @param {Work} start */
  constructor(start) {
    const isFromLab = document.referrer.startsWith(new URL("lab/", location.href).href);
    const step = start.saved && !start.table ? "place" : isFromLab ? "map" : "table";
    // The lab's link back makes a new entry, and `start` may be another tab's work, so this tab keeps its own.
    const left = isFromLab ? JSON.parse(sessionStorage.getItem(location.pathname) ?? "null") : null;
    window.addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, JSON.stringify(this.#entry)));
    this.#entry = history.state?.work ? history.state : (left ?? { work: start, step, past: [], future: [] });
    history.replaceState(this.#entry, "");
    window.addEventListener("popstate", ({ state }) => state?.work && this.#become(state));
  }

  get work() {
    return this.#entry.work;
  }

  /** The map's steps need a table. */
  get step() {
    const { step, work } = this.#entry;
    return work.table || step === "place" ? step : "table";
  }

  get canUndo() {
    return this.#entry.past.length > 0;
  }

  get canRedo() {
    return this.#entry.future.length > 0;
  }

  /** What is selected in the views. It is kept with the entry, and is no change to undo. */
  get view() {
    return this.#entry.view;
  }

  set view(view) {
    this.#entry = { ...this.#entry, view };
    this.#record("replaceState");
  }

  /** Calls the listener after each change. @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
  }

  tell() {
    for (const listener of this.#listeners) listener();
  }

  /** @param {Partial<Work>} changes @param {Step} step @param {boolean} changesMap where the work does not show it */
  change(changes, step = this.step, changesMap = false) {
    const work = { ...this.work, ...changes };
    // Cluster 2 of another map is another cluster.
    const losesNames = work.options.cluster_names && (changesMap || clustersKey(work) !== clustersKey(this.work));
    if (losesNames) work.options = without(work.options, "cluster_names");
    if (JSON.stringify(work) === JSON.stringify(this.work)) return this.go(step);
    this.#push({ work, step, past: [...this.#entry.past, this.work].slice(-MOST_UNDONE), future: [] });
    if (losesNames) this.onNamesLost();
  }

  /** @param {"reading" | "options"} part @param {import("./types").Keywords} keywords */
  set(part, keywords, changesMap = false) {
    this.change({ [part]: stated({ ...this.work[part], ...keywords }) }, this.step, changesMap);
  }

  /** @param {Step} step */
  go(step) {
    if (step !== this.step) this.#push({ step });
  }

  undo() {
    const { past, future, work } = this.#entry;
    if (past.length) this.#push({ work: past.at(-1), past: past.slice(0, -1), future: [work, ...future] });
  }

  redo() {
    const { past, future, work } = this.#entry;
    if (future.length) this.#push({ work: future[0], past: [...past, work], future: future.slice(1) });
  }

  /** @param {Partial<Entry>} changes */
  #push(changes) {
    this.#entry = { ...this.#entry, ...changes };
    this.#record("pushState");
    this.tell();
  }

  /** @param {Entry} entry */
  #become(entry) {
    this.#entry = entry;
    this.tell();
  }

  /** @param {"pushState" | "replaceState"} how */
  #record(how) {
    try {
      history[how](this.#entry, "");
    } catch {
      // Safari allows only so many in a minute, and the next one records this too.
    }
  }
}
