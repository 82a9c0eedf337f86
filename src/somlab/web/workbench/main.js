// The workbench. The work decides what Python is asked, and the page shows the work and the latest answers.
import { make } from "somlab/report/dom.js";
import { connectTheme } from "somlab/theme.js";
import { Bench, ofTheMap } from "somlab/workbench/bench.js";
import { byId, every, given } from "somlab/workbench/dom.js";
import { environmentCard } from "somlab/workbench/environment.js";
import { connectFields } from "somlab/workbench/fields.js";
import { Follower, connectJobs, notify, showTrouble } from "somlab/workbench/jobs.js";
import { mapStep } from "somlab/workbench/map-step.js";
import { mapViews, prepareMap } from "somlab/workbench/map-views.js";
import { connectOpening } from "somlab/workbench/opening.js";
import { Picker } from "somlab/workbench/picker.js";
import { placeStep } from "somlab/workbench/place-step.js";
import { saveStep } from "somlab/workbench/save-step.js";
import { ask } from "somlab/workbench/server.js";
import { tableStep } from "somlab/workbench/table-step.js";

const bench = new Bench(given.start);
/** @type {Follower<import("./types").Table>} */
const table = new Follower("table", update);
/** @type {Follower<import("./types").Environment>} */
const environment = new Follower("environment", update);
const map = new Follower("map", update, prepareMap);
/** @type {Follower<import("./types").Placing>} */
const placing = new Follower("place", update);

const picker = new Picker(byId("map-figures"), "figure");
const views = mapViews(bench, (name) => {
  picker.choose(name);
  bench.go("save");
});
const parts = [
  showFrame,
  connectFields(bench),
  tableStep(bench, table),
  environmentCard(bench, table, environment),
  mapStep(bench, table, map, views),
  saveStep(bench, map, picker),
  placeStep(bench, placing),
];

function update() {
  const { work, step } = bench;
  const { table: file, reading, env, env_sheet, saved, fresh, fresh_reading } = work;
  table.follow(file && { work: { table: file, reading } });
  const isRead = Boolean(table.current?.matrix);
  environment.follow(table.current && (env || env_sheet) ? { work: { table: file, reading, env, env_sheet } } : null);
  map.follow(isRead ? { work: ofTheMap(work) } : null);
  const base = saved ? { saved } : map.state === "done" && ofTheMap(work, "greyscale");
  placing.follow(step === "place" && base ? { work: { ...base, fresh, fresh_reading } } : null);
  for (const show of parts) show();
}

/** The first reason why a step has nothing to show. @param {string} step */
function troubleOf(step) {
  const needsMap = step !== "table" && !(step === "place" && bench.work.saved);
  const followers = [...(needsMap || step === "table" ? [table] : []), ...(needsMap ? [map] : []), placing];
  const [nodes = []] = followers.map((follower) => follower.trouble(bench)).filter((found) => found.length);
  if (nodes.length || !needsMap || !table.current?.question) return nodes;
  const back = make("button", { onclick: () => bench.go("table") }, "Go to the table");
  return [make("p", {}, `There is no matrix to map yet. ${table.current.question.message}`), back];
}

let [stepShown, workShown] = [bench.step, bench.work];

function showFrame() {
  const { step, work } = bench;
  for (const button of every("#top [data-step]")) {
    const own = button.dataset.step ?? "";
    button.ariaCurrent = own === step ? "step" : null;
    button.disabled = !work.table && (own === "map" || own === "save");
    byId(`${own}-step`).hidden = own !== step;
  }
  showTrouble(every(".trouble", byId(`${step}-step`))[0], troubleOf(step));
  [byId("undo").ariaDisabled, byId("redo").ariaDisabled] = [String(!bench.canUndo), String(!bench.canRedo)];
  document.title = [(work.table ?? work.saved)?.name, "somlab"].filter(Boolean).join(" · ");
  if (stepShown !== (stepShown = step)) {
    scrollTo(0, 0);
    if (!byId("top").contains(document.activeElement)) every("#top [aria-current]")[0].focus();
  }
  if (workShown !== (workShown = work)) {
    notify("");
    ask("remember", { work }).catch(() => {}); // for a page that is opened afresh; any other request tells of a failure
  }
}

for (const button of every("[data-step]"))
  button.addEventListener("click", () => bench.go(/** @type {import("./types").Step} */ (button.dataset.step)));
byId("undo").addEventListener("click", () => bench.undo());
byId("redo").addEventListener("click", () => bench.redo());
document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("[type=text], [type=search], [type=number]");
  if (isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  if (event.shiftKey) bench.redo();
  else bench.undo();
});
bench.onNamesLost = () =>
  notify("The clusters are made anew, so their names were taken off.", { label: "Undo", run: () => bench.undo() });
bench.watch(update);
connectJobs();
connectOpening(bench);
connectTheme(byId("theme"), () => views.repaint());
update();
