// Two columns of the visitor's own CSV, as the samples of a run.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, write } from "somlab/lab/dom.js";
import { withSetting } from "somlab/lab/settings.js";
import { rounded } from "somlab/lab/sketch.js";
import { Refusal } from "somlab/lab/sources.js";

/** @typedef {{name: string, values: (number | null)[], meaning?: string}} Column */

const HALF_WIDTH = 0.9;

/** @param {File} file @returns {Promise<string>} */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Refusal("The file could not be read: choose it again."));
    reader.readAsDataURL(file);
  });
}

/** @param {number[]} values */
function fitted(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (high > low ? HALF_WIDTH * ((2 * (value - low)) / (high - low) - 1) : 0));
}

/** @param {import("somlab/lab/lab.js").Lab} lab */
export function offerOwnTable(lab) {
  /** @type {{numbers: Column[], classes: Column[], notes: string[]}} */
  let table;
  const supervised = () => Boolean(lab.stage.player?.reel.run.supervised);

  async function use() {
    const columns = ["across", "up"].map((id) => table.numbers[Number(byId(id).value)]);
    const classes = supervised() ? table.classes[Number(byId("classes").value)] : undefined;
    if (supervised() && !classes)
      throw new Refusal(
        "A perceptron needs a column with exactly two values, for the classes, and this file has none.",
      );
    const rows = [...columns[0].values.keys()].filter((row) =>
      [...columns, classes].every((column) => column?.values[row] !== null),
    );
    if (!rows.length) throw new Refusal("No row has a value in each of the chosen columns: choose others.");
    const [across, up] = columns.map(({ values }) => fitted(rows.map((row) => Number(values[row]))));
    const lacking = columns[0].values.length - rows.length;
    const used = `${rows.length} rows, each column rescaled to run from −${HALF_WIDTH} to ${HALF_WIDTH}.`;
    write(
      "rows-used",
      [used, lacking ? `Left out for lack of a value: ${lacking}.` : "", classes?.meaning, ...table.notes].join(" "),
    );
    const { settings } = /** @type {Overview} */ (lab.stage.player?.reel.run);
    const changes = withSetting(lab.address.changes, settings, "data", classes ? "mirrored-discs" : "square");
    const samples = rows.map((_, i) => rounded([across[i], up[i]]));
    await lab.change({ ...changes, samples, classes: classes && rows.map((row) => classes.values[row]) }, { t: 0 });
    byId("columns").hidden = lab.address.changes.samples !== samples;
    /** @type {HTMLElement} */ (byId("classes").parentElement).hidden = !classes;
  }

  async function load() {
    const [file] = byId("file").files ?? [];
    byId("file").value = "";
    if (!file) return;
    if (file.size > catalogue.mostFileBytes)
      throw new Refusal(
        `The file is larger than ${catalogue.mostFileBytes / 1e6} MB: keep only the rows and columns that you need.`,
      );
    table = await lab.ask("columns", { content: await base64(file) });
    for (const [id, columns] of Object.entries({ across: table.numbers, up: table.numbers, classes: table.classes })) {
      byId(id).replaceChildren(...columns.map(({ name }, index) => new Option(name, String(index))));
    }
    byId("up").value = "1";
    await use();
  }

  byId("load").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", () => load().catch(lab.failed));
  byId("columns").addEventListener("change", () => use().catch(lab.failed));
}
