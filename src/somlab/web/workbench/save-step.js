// Taking the work away: a figure, the whole folder, and the lines that repeat it.
import { ofTheMap } from "somlab/workbench/bench.js";
import { byId, every, fillCode } from "somlab/workbench/dom.js";
import { notify, run } from "somlab/workbench/jobs.js";
import { ask, download } from "somlab/workbench/server.js";

/**
 * @param {import("somlab/workbench/bench.js").Bench} bench
 * @param {import("somlab/workbench/jobs.js").Follower<import("./types").MapAnswer>} map
 * @param {import("somlab/workbench/picker.js").Picker} picker
 */
export function saveStep(bench, map, picker) {
  let isSaving = false;
  /** @type {import("./types").Figure[]} */
  let figures = [];

  byId("folder").addEventListener("click", async () => {
    if (isSaving) return;
    isSaving = true;
    await run(async (job) => download((await ask("folder", { work: ofTheMap(bench.work) }, job)).file));
    isSaving = false;
  });
  for (const button of every("[data-copy]"))
    button.addEventListener("click", async () => {
      const lines = byId(button.dataset.copy ?? "");
      getSelection()?.selectAllChildren(lines);
      try {
        await navigator.clipboard.writeText(lines.textContent ?? "");
        button.textContent = "Copied";
        setTimeout(() => (button.textContent = "Copy"), 1500);
      } catch {
        notify("The browser does not let the page copy. The lines are selected: press Ctrl+C.");
      }
    });

  return () => {
    const done = map.state === "done" ? map.answer : undefined;
    figures = done?.figures ?? figures;
    picker.show(figures, done && bench.step === "save" ? ofTheMap(bench.work) : null);
    byId("take-away").classList.toggle("stale", !done);
    byId("take-away").hidden = !map.request;
    byId("folder").disabled = !done;
    fillCode(byId("command"), done?.command ?? "…");
    fillCode(byId("python"), done?.python ?? "…");
  };
}
