// Files that are chosen or dropped. One that gives nothing does not take the place of the work.
import { NO_WORK } from "somlab/workbench/bench.js";
import { byId, given } from "somlab/workbench/dom.js";
import { notify, run } from "somlab/workbench/jobs.js";
import { Refusal, ask, upload } from "somlab/workbench/server.js";

/** @typedef {import("./types").Held} Held */
/** @typedef {import("somlab/workbench/server.js").Job} Job */
/** @typedef {import("somlab/workbench/bench.js").Bench} Bench */

/** @param {Held} file @param {string} message */
const about = ({ name }, message) => (message.includes(name) ? message : `${name}: ${message}`);

/** @type {Record<string, (bench: Bench, file: Held, job: Job) => Promise<void>>} */
const USES = {
  async table(bench, table, job) {
    const { work } = bench;
    // The same name again is a corrected file, which keeps the settings if they still fit it.
    const corrected = { ...work, table };
    const afresh = { ...NO_WORK, table };
    let message = "";
    for (const tried of work.table?.name === table.name ? [corrected, afresh] : [afresh]) {
      /** @type {import("./types").Table} */
      const { question } = await ask("table", { work: tried }, job);
      if (!question || question.choices.length) return bench.change(tried, "table");
      message = question.message;
    }
    notify(about(table, message), { label: "Show its cells anyway", run: () => bench.change(afresh, "table") });
  },

  async env(bench, env, job) {
    const changes = { env, env_sheet: null };
    /** @type {import("./types").Environment} */
    const { trouble, sheets } = await ask("environment", { work: { ...bench.work, ...changes } }, job);
    if (trouble && sheets.length < 2) throw new Refusal(about(env, trouble));
    bench.change(changes);
  },

  async saved(bench, saved, job) {
    await ask("place", { work: { saved } }, job);
    bench.change({ saved }, "place");
  },

  async fresh(bench, fresh, job) {
    const changes = { fresh, fresh_reading: {} };
    if (!bench.work.saved && !bench.work.table) throw new Refusal("Open the map first: a saved result, or a table.");
    /** @type {import("./types").Placing} */
    const { question } = await ask("place", { work: { ...bench.work, ...changes } }, job);
    if (question && !question.choices.length) throw new Refusal(about(fresh, question.message));
    bench.change(changes, "place");
  },
};

/** @param {Bench} bench */
export function connectOpening(bench) {
  let opening = new AbortController();
  /** @param {(job: Job) => Promise<void>} task */
  function start(task) {
    opening.abort();
    notify("");
    run(task, (opening = new AbortController()));
  }
  /** @param {File} file @param {string} use */
  function open(file, use) {
    const isSaved = given.savedSuffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
    start(async (job) => USES[isSaved ? "saved" : use](bench, await upload(file, job), job));
  }

  for (const use of Object.keys(USES)) {
    const input = byId(`${use}-file`);
    input.addEventListener("change", () => {
      const [file] = input.files ?? [];
      if (file) open(file, use);
      input.value = ""; // so that the same file can be chosen again
    });
  }
  byId("another").addEventListener("click", () => byId("table-file").click());
  byId("example").addEventListener("click", () =>
    start(async (job) => bench.change({ ...NO_WORK, ...(await ask("example", {}, job)) }, "table")),
  );

  /** @param {DragEvent} event */
  const useOf = ({ target }) =>
    bench.step === "place"
      ? "fresh"
      : byId("environment-card").contains(/** @type {Node} */ (target))
        ? "env"
        : "table";
  const stop = () => delete document.body.dataset.dropping;
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.dataset.dropping = useOf(event);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || stop());
  document.addEventListener("drop", (event) => {
    const [file, ...others] = event.dataTransfer?.files ?? [];
    stop();
    if (!file) return;
    event.preventDefault();
    if (others.length) notify("Drop one file at a time: the table first, and then its environment on that card.");
    else open(file, useOf(event));
  });
}
