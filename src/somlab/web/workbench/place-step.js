// New samples on this table's map, or on a saved one.
import { showQuestion } from "somlab/questions.js";
import { make } from "somlab/report/dom.js";
import { byId, every, fillCode, fillList } from "somlab/workbench/dom.js";
import { Picker } from "somlab/workbench/picker.js";
import { download } from "somlab/workbench/server.js";

/** @typedef {import("./types").Placing} Placing */

/** @param {NonNullable<Placing["placed"]>} placed */
function fillTable({ samples, novel, columns }) {
  /** @param {string} tag @param {string} first @param {(column: (typeof columns)[0]) => string} textOf */
  const cells = (tag, first, textOf) => [
    make(tag, { className: "long" }, first),
    ...columns.map((column) => make(tag, { className: column.isText ? "long" : "number" }, textOf(column))),
  ];
  const head = make("tr", {}, ...cells("th", "Sample", ({ heading }) => heading));
  const body = samples.map((sample, row) =>
    make("tr", { className: novel[row] ? "lit" : "" }, ...cells("td", sample, (column) => column.cells[row])),
  );
  byId("placed-table").replaceChildren(make("thead", {}, head), make("tbody", {}, ...body));
}

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {import("somlab/workbench/jobs.js").Follower<Placing>} placing */
export function placeStep(bench, placing) {
  const picker = new Picker(byId("place-figures"), "placing-figure");
  /** @type {Placing | undefined} */
  let shown;
  byId("own-map").addEventListener("click", () => bench.change({ saved: null }));
  byId("placed-csv").addEventListener("click", () => shown?.placed && download(shown.placed.file));

  /** @param {Placing | undefined} answer */
  function show(answer) {
    const placed = answer?.placed;
    showQuestion(byId("place-question"), answer?.question, (reading) => bench.change({ fresh_reading: reading }));
    for (const id of ["placed", "placed-csv", "place-code"]) byId(id).hidden = !placed;
    byId("saved-methods").hidden = !answer?.methods;
    every("#saved-methods pre")[0].textContent = answer?.methods ?? "";
    picker.choose("");
    if (!placed) return;
    byId("placed-summary").textContent = placed.summary;
    byId("placed-note").textContent = placed.note;
    fillCode(byId("place-command"), placed.command);
    fillList(byId("placed-decisions"), placed.decisions);
    fillTable(placed);
  }

  show(undefined);
  return () => {
    const [{ current, request }, { saved, table, fresh, options }] = [placing, bench.work];
    const { work } = /** @type {{work?: import("./types").Work}} */ (request ?? {});
    const greyscale = Boolean(options.greyscale);
    picker.show(current?.figures ?? [], current && work ? { ...work, options: { ...work.options, greyscale } } : null);
    if (current !== shown) show((shown = current));
    byId("place-about").textContent = current?.about ?? (saved || table ? "" : "Open a saved result, or map a table.");
    byId("fresh-card").hidden = !saved && !table;
    byId("fresh-name").textContent = fresh?.name ?? "";
    byId("own-map").hidden = !saved || !table;
  };
}
