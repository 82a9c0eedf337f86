// New samples on this table's map, or on a saved one.
import { showQuestion } from "somlab/questions.js";
import { make } from "somlab/report/dom.js";
import { byId, every, fillList } from "somlab/workbench/dom.js";
import { Picker } from "somlab/workbench/picker.js";
import { download } from "somlab/workbench/server.js";

/** @typedef {import("./types").Placing} Placing */

/** The columns of the CSV file that the page shows, after the samples' names. @type {Record<string, string>} */
const HEADINGS = {
  cluster: "Cluster",
  unit: "Unit",
  row: "Row",
  col: "Column",
  distance: "Distance",
  novelty: "Novelty",
};

/** @param {NonNullable<Placing["placed"]>} placed @param {string[]} names of the clusters */
function fillTable({ columns, rows }, names) {
  const shown = Object.keys(HEADINGS).filter((name) => columns.includes(name));
  /** @param {string} name @param {string} text */
  const worded = (name, text) => {
    if (!text || text === "-1") return "–";
    if (name === "cluster") return [text, names[Number(text) - 1]].filter(Boolean).join(": ");
    return name === "distance" || name === "novelty" ? Number(text).toPrecision(3) : text;
  };
  /** @param {string} tag @param {string} first @param {(name: string) => string} textOf */
  const line = (tag, first, textOf) => [
    make(tag, { className: "long" }, first),
    ...shown.map((name) => make(tag, { className: name === "cluster" ? "" : "number" }, textOf(name))),
  ];
  const body = rows.map((row) => {
    const className = row[columns.indexOf("novel")] === "True" ? "lit" : "";
    return make("tr", { className }, ...line("td", row[0], (name) => worded(name, row[columns.indexOf(name)])));
  });
  const head = make("tr", {}, ...line("th", "Sample", (name) => HEADINGS[name]));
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
    for (const id of ["placed", "placed-rows", "placed-csv", "place-code"]) byId(id).hidden = !placed;
    byId("saved-methods").hidden = !answer?.methods;
    every("#saved-methods pre")[0].textContent = answer?.methods ?? "";
    picker.choose("");
    if (!placed) return;
    byId("placed-summary").textContent = placed.summary;
    byId("placed-cut").hidden = !placed.cut;
    byId("place-command").textContent = placed.command;
    fillList(byId("placed-decisions"), placed.decisions);
    fillTable(placed, answer.names);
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
