// The form of a run's settings, built from what Python says each network takes.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, element } from "somlab/lab/dom.js";

const { controls, fixedStarts } = catalogue;
const OWN = "own";
/** Settings that make new neurons, so that neurons moved by hand cannot be kept. */
const RESTARTING = ["network", "start", "dot_start", "units", "rows", "cols", "data"];

/** The samples that the visitor drew or loaded last, if any. @param {Settings} changes */
const ownData = (changes) => [changes, ...(changes.edits ?? [])].findLast((part) => part.samples);

/** The changes to a lesson once a setting takes a new value, with whatever no longer fits set right.
 * @param {Settings} changes @param {Settings} settings in force
 * @param {string} name @param {any} value @returns {Settings} */
export function withSetting(changes, settings, name, value) {
  const next = { ...changes, [name]: value };
  if (!RESTARTING.includes(name)) return next;
  const own = name === "data" ? undefined : ownData(changes);
  Object.assign(next, { edits: undefined, neurons: {}, samples: own?.samples, classes: own?.classes });
  if (name === "data") next.metric = "euclidean";
  for (const start of name === "units" ? ["start", "dot_start"] : [])
    if (fixedStarts.includes(settings[start])) next[start] = "auto";
  if (name === "network") {
    const layouts = controls[value].find((control) => control.name === "data")?.options ?? [];
    const usual = {
      start: "auto",
      dot_start: "auto",
      rate: null,
      dot_rate: null,
      last_rate: null,
      radius: null,
      last_radius: null,
    };
    Object.assign(next, usual, { metric: "euclidean" });
    if (!layouts.some(([layout]) => layout === settings.data)) next.data = layouts[0][0];
    if (controls[value].some((control) => control.name === "bias") && !own?.classes) next.samples = undefined;
  }
  return next;
}

/** @param {Control} control @param {(value: any) => void} changed */
function field({ name, label, kind, options, step }, changed) {
  const input = options
    ? element("select")
    : element("input", { type: kind === "flag" ? "checkbox" : "number", step, min: 0 });
  input.append(...(options ?? []).map(([value, text]) => new Option(text, value)));
  input.name = name;
  input.addEventListener("input", () => (input.dataset.typing = "true"));
  for (const ending of ["change", "blur"]) input.addEventListener(ending, () => delete input.dataset.typing);
  input.addEventListener("change", () =>
    changed(options ? input.value : kind === "flag" ? input.checked : input.value === "" ? null : Number(input.value)),
  );
  return element("label", {}, element("span", {}, label), input);
}

/** The fields stay while the network does, and so does the keyboard's focus.
 * @param {import("somlab/lab/lab.js").Lab} lab @param {Overview} run */
export function showSettings(lab, { settings, usual, units }) {
  const [form, { changes }] = [byId("settings"), lab.address];
  /** @param {string} name @param {any} value */
  async function changed(name, value) {
    while (lab.busy) await lab.settled();
    lab.change(withSetting(lab.address.changes, lab.stage.player?.reel.run.settings ?? settings, name, value));
  }
  if (form.dataset.network !== settings.network) {
    const focused = form.contains(document.activeElement);
    form.replaceChildren(
      ...controls[settings.network].map((control) => field(control, (value) => changed(control.name, value))),
    );
    form.dataset.network = settings.network;
    if (focused) form.querySelector("select")?.focus();
  }
  form.querySelector(`[value="${OWN}"]`)?.remove();
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    // What the visitor is still typing is not overwritten.
    if (input.dataset.typing) continue;
    const own = input.name === "data" && ownData(changes);
    if (own) input.append(Object.assign(new Option("Your own", OWN), { disabled: true }));
    const value = own ? OWN : input.name === "units" ? units : settings[input.name];
    Object.assign(
      input,
      input.type === "checkbox"
        ? { checked: value }
        : { value: value ?? "", placeholder: usual[input.name] ?? "usual" },
    );
  }
}
