// Loading the visitor's own table, and the pickers that choose its columns. What they show is in the address.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, notify, write } from "somlab/lab/dom.js";
import { Refusal } from "somlab/lab/sources.js";
import { describeRows, usableRows, withTable } from "somlab/lab/table-samples.js";
import { showQuestion } from "somlab/questions.js";

/** @typedef {import("somlab/lab/table-samples.js").Table} Table */

const PICKERS = ["across", "up", "classes"];

/** @param {File} file @returns {Promise<string>} */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Refusal("The file could not be read: choose it again."));
    reader.readAsDataURL(file);
  });
}

/** @param {Settings} changes @param {Overview} run */
export function showTable({ table, columns }, { needsClasses }) {
  showQuestion(byId("reading"), null, () => {});
  byId("columns").hidden = !table;
  if (!table) return;
  /** @type {Table} */
  const { numbers, classes } = table;
  [numbers, numbers, classes].forEach((offered, i) => {
    const options = offered.map(({ name }, place) => new Option(name, String(place)));
    if (i === 2 && (!needsClasses || columns[2] < 0)) options.push(new Option("None", "-1"));
    byId(PICKERS[i]).replaceChildren(...options);
    byId(PICKERS[i]).value = String(columns[i]);
  });
  /** @type {HTMLElement} */ (byId("classes").parentElement).hidden = !classes.length;
  write("rows-used", describeRows(table, columns));
}

/** @param {import("somlab/lab/lab.js").Lab} lab */
export function offerOwnTable(lab) {
  const needsClasses = () => Boolean(lab.stage.player?.reel.run.needsClasses);

  /** @param {Table} table @param {number[]} columns */
  async function use(table, columns) {
    await lab.settled();
    if (needsClasses() && columns[2] < 0 && !table.classes.length)
      throw new Refusal(
        "This network needs a column with exactly two values, for the classes, and the table has none.",
      );
    const { neurons, ...changes } = withTable(lab.address.changes, table, columns);
    // A map's units would stay where the earlier samples were.
    const own = lab.stage.player?.reel.run.tools.includes("add") && { neurons };
    await lab.change({ ...changes, ...own }, { t: 0 });
  }

  /** @param {string} name @param {string} content @param {object} reading the answers so far */
  async function read(name, content, reading) {
    const { question, ...found } = await lab.ask("columns", { content, reading });
    if (found.numbers) {
      const table = { name, ...found };
      const costsRows = () => usableRows(table, [0, 1, 0]).length < usableRows(table, [0, 1, -1]).length;
      await use(table, [0, 1, table.classes.length && (needsClasses() || !costsRows()) ? 0 : -1]);
    }
    showQuestion(byId("reading"), question, (chosen) => read(name, content, chosen).catch(lab.failed));
    if (question) byId("reading").scrollIntoView({ block: "nearest" });
  }

  async function load() {
    const [file] = byId("file").files ?? [];
    byId("file").value = "";
    if (!file) return;
    notify("");
    if (file.size > catalogue.mostFileBytes)
      throw new Refusal(
        `The file is larger than ${catalogue.mostFileBytes / 1e6} MB: keep only the rows and columns that you need.`,
      );
    await read(file.name, await base64(file), {});
  }

  byId("load").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", () => load().catch(lab.failed));
  byId("columns").addEventListener("change", () => {
    const columns = PICKERS.map((id) => Number(byId(id).value || -1));
    use(lab.address.changes.table, columns).catch((error) => (lab.failed(error), lab.showForm()));
  });
}
