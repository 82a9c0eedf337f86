// The controls that stand for one keyword each: data-reading for the reader's, and data-options for the map's.
import { every, setValue } from "somlab/workbench/dom.js";

/** @param {HTMLInputElement} control */
function valueOf({ type, checked, value, dataset }) {
  if (type === "checkbox") return checked;
  if (dataset.kind === "list") return value.split(/\s*;\s*/).filter(Boolean);
  return dataset.kind === "number" && value ? Number(value) : value.trim();
}

/** @param {import("somlab/workbench/bench.js").Bench} bench @returns {() => void} shows the work in them */
export function connectFields(bench) {
  const fields = /** @type {const} */ (["reading", "options"]).flatMap((part) =>
    every(`[data-${part}]`).map((control) => ({ part, control, name: control.dataset[part] ?? "" })),
  );
  for (const { part, control, name } of fields)
    control.addEventListener("change", () => control.reportValidity() && bench.set(part, { [name]: valueOf(control) }));
  return () => {
    for (const { part, control, name } of fields) {
      const value = bench.work[part][name];
      if (control.type === "checkbox") control.checked = Boolean(value);
      else setValue(control, Array.isArray(value) ? value.join("; ") : value);
    }
  };
}
