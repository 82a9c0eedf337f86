// What can be said of the selected part of the sheet. Python turns it into the reader's keywords.
import { without } from "somlab/workbench/bench.js";
import { byId, every } from "somlab/workbench/dom.js";
import { notify, run } from "somlab/workbench/jobs.js";
import { OF_COLUMNS } from "somlab/workbench/layout.js";
import { ask } from "somlab/workbench/server.js";
import { areaName, letters } from "somlab/workbench/tiles.js";

/** @param {string} noun @param {string | number} first @param {string | number} last */
const span = (noun, first, last) => (first === last ? `${noun} ${first}` : `${noun}s ${first} to ${last}`);

/**
 * @param {import("somlab/workbench/bench.js").Bench} bench
 * @param {import("somlab/workbench/jobs.js").Follower<import("./types").Table>} table
 * @param {import("somlab/workbench/selection.js").Selection} selection
 */
export function connectPointing(bench, table, selection) {
  /** @param {string} range */
  const read = (range) => bench.change({ reading: { ...onThisSheet("header", ...OF_COLUMNS), range } });

  /** What is said of a sheet that is only on show answers the question of which is meant. @param {string[]} dropped */
  function onThisSheet(...dropped) {
    const isOpen = !table.answer?.matrix && Number(table.answer?.sheets.length) > 1;
    return { ...without(bench.work.reading, ...dropped), ...(isOpen && { sheet: table.answer?.sheet }) };
  }

  /** @param {string} area @param {string | null} role */
  const point = (area, role) =>
    run(async (job) => {
      const { work } = bench;
      notify("");
      const { reading } = await ask("point", { work: { table: work.table, reading: onThisSheet() }, area, role }, job);
      if (work === bench.work) bench.change({ reading });
    });

  byId("actions").addEventListener("click", ({ target }) => {
    const { action, role } = /** @type {HTMLElement} */ (target).closest("button")?.dataset ?? {};
    const area = selection.area && areaName(selection.area);
    if (!area || !table.current) return;
    if (action === "block" || action === "corner") read(action === "block" ? area : area.split(":")[0]);
    else if (action || role) point(area, role ?? (action === "header" ? action : null));
  });

  return () => {
    const [{ area, kind }, layout] = [selection, table.answer?.matrix?.layout];
    const [ofVariables, ofSamples] = layout === "transposed" ? ["rows", "columns"] : ["columns", "rows"];
    const [height, width] = area ? [area.bottom - area.top, area.right - area.left] : [0, 0];
    const isOneCell = kind === "cells" && height * width === 1;
    const hasRoles = Boolean(area) && layout !== "long" && (kind === ofVariables || isOneCell);
    /** @type {Record<string, boolean>} */
    const offered = {
      block: kind === "cells" && height * width > 1,
      corner: isOneCell,
      header: kind === ofSamples && (kind === "rows" ? height : width) === 1,
      skip: kind === ofSamples && Boolean(layout) && layout !== "long",
    };
    const isFcs = table.answer?.matrix?.kind === "cells"; // whose layout is fixed
    for (const button of every("#actions [data-action]"))
      button.hidden = isFcs || !offered[button.dataset.action ?? ""];
    every("#roles [data-role=id]")[0].hidden = isFcs;
    byId("roles").hidden = !hasRoles;
    byId("legend").hidden = Boolean(area) || !layout;
    const lines = hasRoles ? ofVariables : kind;
    const hints = [
      layout !== "long" && `Click a ${ofVariables.slice(0, -1)} to change its role.`,
      !isFcs && "Drag out a block to read only that.",
    ];
    byId("selected").textContent = !area
      ? hints.filter(Boolean).join(" ")
      : lines === "cells"
        ? areaName(area)
        : lines === "rows"
          ? span("Row", area.top + 1, area.bottom)
          : span("Column", letters(area.left + 1), letters(area.right));
  };
}
