// The form of a run's settings, built from what Python says each network takes.
import { byId, element } from "somlab/lab/dom.js";

/** @typedef {{name: string, label: string, kind: string, options?: [string, string][], step?: string}} Control */

const OWN = "own";
/** Settings that make new neurons, so that neurons moved by hand cannot be kept. */
const RESTARTING = ["network", "start", "dot_start", "units", "rows", "cols", "data"];

/** The samples that the visitor drew or loaded last, if any. @param {Settings} changes */
const ownData = (changes) => [changes, ...(changes.edits ?? [])].findLast((part) => part.samples);

/** The changes to a lesson once a setting takes a new value, with whatever no longer fits set right.
 * @param {Settings} changes @param {Settings} settings in force @param {Record<string, Control[]>} controls
 * @param {string} name @param {any} value @returns {Settings} */
export function withSetting(changes, settings, controls, name, value) {
  const next = { ...changes, [name]: value };
  if (!RESTARTING.includes(name)) return next;
  const own = name === "data" ? undefined : ownData(changes);
  Object.assign(next, { edits: undefined, neurons: {}, samples: own?.samples, classes: own?.classes });
  if (name === "data") Object.assign(next, { metric: "euclidean" });
  if (name === "network") {
    const layouts = controls[value].find((control) => control.name === "data")?.options ?? [];
    const usual = { start: "auto", dot_start: "auto", rate: null, dot_rate: null, last_rate: null, radius: null, last_radius: null };
    Object.assign(next, usual, { metric: "euclidean" });
    if (!layouts.some(([layout]) => layout === settings.data)) next.data = layouts[0][0];
    if (controls[value].some((control) => control.name === "bias") && !own?.classes) next.samples = undefined;
  }
  return next;
}

/** @param {Control} control @param {(value: any) => void} changed */
function field({ name, label, kind, options, step }, changed) {
  const input = options ? element("select") : element("input", { type: kind === "flag" ? "checkbox" : "number", step, min: 0 });
  input.append(...(options ?? []).map(([value, text]) => new Option(text, value)));
  input.name = name;
  input.addEventListener("change", () => changed(options ? input.value : kind === "flag" ? input.checked : input.value === "" ? null : Number(input.value)));
  return element("label", {}, element("span", {}, label), input);
}

/** The fields stay while the network does, and so does the keyboard's focus.
 * @param {Overview} run @param {Settings} changes @param {Record<string, Control[]>} controls @param {(name: string, value: any) => void} changed */
export function showSettings({ settings, usual }, changes, controls, changed) {
  const form = byId("settings");
  if (form.dataset.network !== settings.network) {
    const focused = form.contains(document.activeElement);
    form.replaceChildren(...controls[settings.network].map((control) => field(control, (value) => changed(control.name, value))));
    form.dataset.network = settings.network;
    if (focused) form.querySelector("select")?.focus();
  }
  form.querySelector(`[value="${OWN}"]`)?.remove();
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    const own = input.name === "data" && ownData(changes);
    if (own) input.append(Object.assign(new Option("Your own", OWN), { disabled: true }));
    const value = own ? OWN : settings[input.name];
    Object.assign(input, input.type === "checkbox" ? { checked: value } : { value: value ?? "", placeholder: usual[input.name] ?? "usual" });
  }
}
