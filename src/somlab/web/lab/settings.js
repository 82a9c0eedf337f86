// The form of a run's settings, built from what Python says each network takes.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, element } from "somlab/lab/dom.js";
import { ownData, withSetting } from "somlab/lab/work.js";

const OWN = "own";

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
export function showSettings(lab, { settings, usual, units, layers }) {
  const [form, { changes }] = [byId("settings"), lab.address];
  /** @param {string} name @param {any} value */
  async function changed(name, value) {
    while (lab.busy) await lab.settled();
    const { lesson, variant, changes } = lab.address;
    const [now, own] = [
      lab.stage.player?.reel.run.settings ?? settings,
      catalogue.lessons[lesson].variants[variant].scenario,
    ];
    const outcome = withSetting(changes, now, own, name, value);
    await lab.change(outcome.changes, { note: outcome.note });
  }
  if (form.dataset.network !== settings.network) {
    const focused = form.contains(document.activeElement);
    form.replaceChildren(
      ...catalogue.networks[settings.network].controls.map((control) =>
        field(control, (value) => changed(control.name, value).catch(lab.failed)),
      ),
    );
    form.dataset.network = settings.network;
    if (focused) form.querySelector("select")?.focus();
  }
  for (const option of form.querySelectorAll(`[value="${OWN}"]`)) option.remove();
  /** @type {Settings} */
  const visitors = { data: ownData(changes), start: changes.neurons?.[layers[0]], dot_start: changes.neurons?.dot };
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    // What the visitor is still typing is not overwritten.
    if (input.dataset.typing) continue;
    const own = visitors[input.name];
    if (own) input.append(Object.assign(new Option("Your own", OWN), { disabled: true }));
    const value = own ? OWN : input.name === "units" ? units : settings[input.name];
    Object.assign(
      input,
      input.type === "checkbox"
        ? { checked: value }
        : { value: value ?? "", placeholder: usual[input.name] ?? (input.name === "train" ? "all" : "usual") },
    );
  }
}
