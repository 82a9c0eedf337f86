// The sheet in the colours of its roles, the reader's question, and the matrix that comes of it.
import { showQuestion } from "somlab/questions.js";
import { counted, whole } from "somlab/report/wording.js";
import { without } from "somlab/workbench/bench.js";
import { byId, fillList, fillMenu } from "somlab/workbench/dom.js";
import { Grid } from "somlab/workbench/grid.js";
import { connectLayout } from "somlab/workbench/layout.js";
import { connectPointing } from "somlab/workbench/pointing.js";
import { ask } from "somlab/workbench/server.js";
import { Tiles } from "somlab/workbench/tiles.js";

/** @typedef {import("./types").Table} Table */

/** @param {Table["matrix"]} matrix */
function sizeOf(matrix) {
  if (!matrix) return "No matrix yet";
  const [samples, variables] = matrix.size;
  if (matrix.kind === "distances") return `Distances between ${counted(samples, "sample")}`;
  const across = matrix.kind === "community" ? `${whole(variables)} species` : counted(variables, "variable");
  return `${counted(samples, matrix.kind === "cells" ? "cell" : "sample")} × ${across}`;
}

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {import("somlab/workbench/jobs.js").Follower<Table>} table */
export function tableStep(bench, table) {
  const [sheet, matrixGrid] = [new Grid(byId("sheet-grid"), () => showActions()), new Grid(byId("matrix-grid"))];
  const [showActions, showLayout] = [connectPointing(bench, table, sheet.selection), connectLayout(bench, table)];
  /** @type {Table | undefined} */
  let shown;
  let cellsShown = "";

  byId("sheet").addEventListener("change", () =>
    bench.change({ reading: { sheet: byId("sheet").value }, options: {} }),
  );
  byId("guess").addEventListener("click", () =>
    bench.change({ reading: bench.work.reading.sheet ? { sheet: bench.work.reading.sheet } : {} }),
  );

  /** @param {Table} answer */
  function show({ sheets, sheet: name, size, matrix, question }) {
    const [request, cells] = [{ ...table.request }, JSON.stringify([bench.work.table, name, size])];
    const hadFocus = byId("question").contains(document.activeElement);
    showQuestion(byId("question"), question, (reading) => bench.change({ reading }));
    if (hadFocus) (byId("question").querySelector("button") ?? sheet.element).focus({ preventScroll: true });
    byId("sheet-choice").hidden = sheets.length < 2;
    fillMenu(
      byId("sheet"),
      sheets.map((own) => [own, own]),
      name,
    );
    sheet.show(new Tiles(size, (area) => ask("sheet-cells", { ...request, area })), cells !== cellsShown);
    cellsShown = cells;
    byId("matrix").hidden = !matrix;
    if (matrix) matrixGrid.show(new Tiles(matrix.size, (area) => ask("matrix-cells", { ...request, area })), true);
    byId("matrix-size").textContent = sizeOf(matrix);
    byId("for-cells").hidden = matrix?.kind !== "cells";
    const decisions = matrix?.decisions ?? [];
    fillList(byId("decisions"), matrix && !decisions.length ? ["As it stands."] : decisions);
  }

  return () => {
    const { work } = bench;
    byId("welcome").hidden = Boolean(work.table);
    byId("reading-view").hidden = !work.table || !table.answer;
    byId("reading-view").classList.toggle("stale", !table.current);
    byId("file-name").textContent = work.table?.name ?? "";
    byId("guess").hidden = !Object.keys(without(work.reading, "sheet")).length;
    if (table.current && table.current !== shown) show((shown = table.current));
    showLayout();
    showActions();
  };
}
