// Which way the table lies: samples in rows, samples in columns, or records that are pivoted.
import { make } from "somlab/report/dom.js";
import { without } from "somlab/workbench/bench.js";
import { byId, every, fillMenu } from "somlab/workbench/dom.js";
import { notify } from "somlab/workbench/jobs.js";

/** @typedef {import("./types").Table} Table */

/** What is said of columns means nothing once the table is turned, or another block is read. */
export const OF_COLUMNS = ["id", "columns", "keep", "label", "drop"];
const OF_LAYOUT = ["transpose", "as_is", "long", ...OF_COLUMNS];

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {import("somlab/workbench/jobs.js").Follower<Table>} table */
export function connectLayout(bench, table) {
  /** @type {Table | undefined} */
  let shown;
  /** @param {object} layout */
  const lay = (layout) => bench.change({ reading: { ...without(bench.work.reading, ...OF_LAYOUT), ...layout } });

  /** @param {string | undefined} layout */
  function mark(layout) {
    for (const radio of every("#layout input")) radio.checked = radio.value === layout;
    byId("pivot").hidden = layout !== "long";
  }

  byId("layout").addEventListener("change", ({ target }) => {
    const { value } = /** @type {HTMLInputElement} */ (target);
    mark(value);
    if (value === "wide") lay({ as_is: true });
    if (value === "transposed") lay({ transpose: true });
  });
  byId("pivot").addEventListener("submit", (event) => {
    event.preventDefault();
    const samples = every("#pivot-samples :checked").map((box) => box.value);
    if (!samples.length) return notify("Choose the column, or columns, that name a sample.");
    lay({ long: [samples.join("+"), byId("pivot-variable").value, byId("pivot-value").value].filter(Boolean).join() });
  });

  /** @param {Table} answer */
  function show({ columns, matrix }) {
    const { reading } = bench.work;
    const tokens = columns.map(({ token }) => token);
    const typed = typeof reading.long === "string" && reading.long.split(",").map((part) => part.split("+"));
    const [samples, variable, value = []] =
      matrix?.layout === "long" ? matrix.long : typed || [tokens.slice(0, 1), tokens.slice(1, 2), tokens.slice(2, 3)];
    const options = columns.map(({ name, token }) => [token, name || "The first column"]);
    const boxes = options.map(([token, name]) => {
      const box = make("input", {
        type: "checkbox",
        className: "unseen",
        value: token,
        checked: samples.includes(token),
      });
      return make("label", { title: name }, box, name);
    });
    byId("pivot-samples").replaceChildren(every("#pivot-samples legend")[0], ...boxes);
    const joined = variable.length > 1 ? [[variable.join("+"), variable.join(" and ")]] : [];
    fillMenu(byId("pivot-variable"), [...joined, ...options], variable.join("+"));
    fillMenu(byId("pivot-value"), [["", "None: count the rows"], ...options], value[0] ?? "");
    const asked = reading.long ? "long" : reading.transpose ? "transposed" : reading.as_is && "wide";
    byId("of-distances").hidden = matrix?.kind !== "distances";
    mark(matrix?.kind === "distances" ? matrix.kind : (matrix?.layout ?? asked));
    byId("layout").hidden = matrix?.kind === "cells";
  }

  return () => table.current && table.current !== shown && show((shown = table.current));
}
