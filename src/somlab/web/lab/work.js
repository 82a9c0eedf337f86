// The visitor's work as plain data: the changes to a lesson's scenario, and how each action alters them. It holds no DOM.
// `samples`, `classes` and `neurons` are the scenario's own, and `edits` only what was done in mid-run. Three more are for
// the page alone: `table` and `columns`, from which the samples came, and `placed`, neurons that this network cannot use.
import { catalogue } from "somlab/lab/catalogue.js";
import { withTable } from "somlab/lab/table-samples.js";

/** @typedef {{changes: Settings, note?: string}} Outcome the note tells the visitor what else had to change */

const { networks, fixedStarts, flatLayouts } = catalogue;
/** Settings that make new neurons. */
const STARTING = ["start", "dot_start", "units", "rows", "cols"];
const USUAL = {
  start: "auto",
  dot_start: "auto",
  rate: null,
  dot_rate: null,
  last_rate: null,
  radius: null,
  last_radius: null,
};
const [USUAL_PASSES, USUAL_STEPS] = [30, 1000];

/** The changes that make the run. @param {Settings} changes @returns {Settings} */
export const ofTheRun = ({ table, columns, placed, ...scenario }) => scenario;

/** The scenario's own, and then each edit. @param {Settings} changes @returns {Settings[]} */
const stages = (changes) => [changes, ...(changes.edits ?? [])];

/** The samples that the visitor drew or loaded last, if any. @param {Settings} changes */
export const ownData = (changes) => stages(changes).findLast((stage) => stage.samples);

/** By layer, the neurons as the visitor last left them. @param {Settings} changes @returns {Record<string, Point[]>} */
const ownNeurons = (changes) => Object.assign({}, ...stages(changes).map((stage) => stage.neurons));

/** Only what these edits did to the samples. @param {Settings[]} edits */
const drawings = (edits = []) =>
  edits.filter((edit) => edit.samples).map(({ after, samples, classes }) => ({ after, samples, classes }));

/** @param {string} network @param {string} name */
const control = (network, name) => networks[network].controls.find((each) => each.name === name);

/** @param {Settings} changes @param {Settings} settings in force @param {Settings} lesson its own scenario
 * @param {string} name @param {any} value @returns {Outcome} */
export function withSetting(changes, settings, lesson, name, value) {
  if (name === "network") return withNetwork(changes, settings, lesson, value);
  // An emptied field that has no usual value goes back to the lesson's.
  const next = { ...changes, [name]: value === null && !(name in USUAL) && name !== "train" ? undefined : value };
  if (name === "data") {
    const { samples, classes, features, table, columns, edits, neurons, placed, ...rest } = next;
    return { changes: { ...rest, metric: "euclidean", ...(flatLayouts.includes(value) && { neurons, placed }) } };
  }
  if (!STARTING.includes(name)) return { changes: next };
  for (const start of name === "units" ? ["start", "dot_start"] : [])
    if (fixedStarts.includes(settings[start])) next[start] = "auto";
  // A growing gas's number is only the most that it reaches.
  if (name === "units" && settings.network === "growing-gas") return { changes: next };
  return { changes: { ...next, neurons: undefined, placed: undefined, edits: drawings(changes.edits) } };
}

/** The new network starts on the samples and the neurons as the visitor last left them.
 * @param {Settings} changes @param {Settings} settings @param {Settings} lesson @param {string} network @returns {Outcome} */
function withNetwork(changes, settings, lesson, network) {
  const [from, to, { samples, classes } = {}] = [networks[settings.network], networks[network], ownData(changes)];
  /** @type {Settings} */
  let next = {
    ...changes,
    ...USUAL,
    network,
    samples,
    classes,
    edits: undefined,
    neurons: undefined,
    placed: undefined,
  };
  const notes = [];
  if (!control(network, "metric")) next.metric = "euclidean";
  if (!control(network, "train")) next.train = null;
  if (from.passes !== to.passes)
    next.steps = networks[lesson.network].passes === to.passes ? lesson.steps : to.passes ? USUAL_PASSES : USUAL_STEPS;
  const layouts = (control(network, "data")?.options ?? []).map(([layout]) => layout);
  next.data = [settings.data, lesson.data].find((layout) => layouts.includes(layout)) ?? layouts[0];

  if (to.needsClasses && samples && !classes) {
    if (changes.table?.classes.length) {
      next = withTable(next, changes.table, [...changes.columns.slice(0, 2), 0]);
      notes.push(`The classes are those of the column “${changes.table.classes[0].name}”.`);
    } else {
      next.classes = samples.map(() => 1);
      if (samples.length) notes.push("Your samples are all of class +1: use “Change class”, or draw some of class −1.");
    }
  }

  const [own, [layer]] = [ownNeurons(changes), to.layers];
  const placed = from.placed ? (own[layer] ?? own[from.layers[0]]) : changes.placed;
  if (!placed) return { changes: next, note: notes.join(" ") };
  const flat = next.samples || flatLayouts.includes(next.data);
  if (!to.placed || !flat || (to.needsClasses && placed.length < 2)) next.placed = placed;
  else Object.assign(next, { neurons: { [layer]: placed }, units: Math.max(settings.units, placed.length) });
  if (next.neurons && control(network, "rows") && settings.rows * settings.cols !== placed.length) {
    Object.assign(next, { rows: 1, cols: placed.length });
    notes.push("Your neurons are now the units of a chain. Change the rows or the columns for a new map.");
  }
  return { changes: next, note: notes.join(" ") };
}

/** With no samples, and so with no run until some are drawn.
 * @param {Settings} changes @param {boolean} keepNeurons a map's units are not the visitor's, even if one was moved */
export function cleared({ edits, table, columns, features, classes, neurons, ...rest }, keepNeurons) {
  return { ...rest, samples: [], ...(keepNeurons && { neurons }) };
}

/** A later drawing, with what a stroke added and without what it took away.
 * @param {Settings} later @param {Data} before @param {Data} now */
function rebased({ after, ...later }, before, now) {
  /** @param {Settings} data @returns {[string, Point, number][]} */
  const rows = ({ samples, classes }) =>
    samples.map((/** @type {Point} */ point, /** @type {number} */ i) => [
      `${point} ${classes?.[i]}`,
      point,
      classes?.[i],
    ]);
  const [old, fresh] = [before, now].map((data) => new Set(rows(data).map(([name]) => name)));
  const kept = rows(later).filter(([name]) => fresh.has(name) || !old.has(name));
  const all = [...kept, ...rows(now).filter(([name]) => !old.has(name))];
  return { after, samples: all.map(([, point]) => point), classes: now.classes && all.map(([, , sign]) => sign) };
}

/** @param {Settings} changes @param {Settings} edit what a stroke did @param {Data} before the samples that it found
 * @returns {Outcome} */
export function withStroke(changes, edit, before) {
  /** @type {Settings[]} */
  const edits = changes.edits ?? [];
  const later = edits.filter(({ after }) => after > edit.after);
  /** @param {Settings} other */
  const replaced = (other) =>
    other.after === edit.after &&
    (other.samples
      ? edit.samples && !other.neurons
      : !other.origins && !edit.origins && Object.keys(other.neurons ?? {}).every((layer) => edit.neurons?.[layer]));
  const all = [
    ...edits.filter((other) => other.after <= edit.after && !replaced(other)),
    edit,
    ...drawings(later)
      .map((drawing) => (edit.samples ? rebased(drawing, before, /** @type {Data} */ (edit)) : drawing))
      .filter(({ samples }) => samples.length),
  ];
  const start = { ...changes, edits: all.filter(({ after }) => after === 0) };
  const { samples, classes } = ownData(start) ?? {};
  return {
    changes: { ...changes, samples, classes, neurons: ownNeurons(start), edits: all.filter(({ after }) => after > 0) },
    note: later.some((other) => other.neurons)
      ? "The run now takes another course, so your later moves of neurons no longer apply. Undo brings them back."
      : "",
  };
}
