// The linked views in #views: whatever is pointed at, clicked or searched lights up in every map and table.
import { showClasses } from "somlab/report/classes.js";
import { all } from "somlab/report/dom.js";
import { fitTables } from "somlab/report/fitting.js";
import { Maps } from "somlab/report/maps.js";
import { showOrdinations } from "somlab/report/ordinations.js";
import { showPlanes } from "somlab/report/planes.js";
import { showSamples } from "somlab/report/samples.js";
import { showToolbar } from "somlab/report/toolbar.js";

/** @param {import("somlab/report/state.js").State} state @param {AbortSignal} [signal] says that they were replaced */
export function showViews(state, signal) {
  const maps = new Maps(state);
  fitTables();
  showToolbar(state, signal);
  showPlanes(state, maps);
  showClasses(state, maps);
  showSamples(state);
  showOrdinations(state);
  queueMicrotask(() => state.watch(() => maps.paint())); // once the caller has scrolled to what will be in sight
  for (const fold of all("details:has(canvas)"))
    fold.addEventListener("toggle", () => fold.matches("[open]") && maps.paint());
  signal?.addEventListener("abort", () => maps.painter.stop());
  return maps;
}
