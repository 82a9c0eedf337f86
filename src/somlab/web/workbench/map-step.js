// The map's settings, and the views that follow them.
import { counted } from "somlab/report/wording.js";
import { ofTheMap } from "somlab/workbench/bench.js";
import { connectClusters } from "somlab/workbench/clusters.js";
import { byId, every, fillMenu, setValue } from "somlab/workbench/dom.js";
import { run } from "somlab/workbench/jobs.js";
import { drawThumbnail } from "somlab/workbench/map-views.js";
import { connectPredict } from "somlab/workbench/predict.js";
import { ask } from "somlab/workbench/server.js";

/** @typedef {import("somlab/workbench/map-views.js").PreparedMap} PreparedMap */
/** @template Answer @typedef {import("somlab/workbench/jobs.js").Follower<Answer>} Follower */

/** The menus of the environment's and the labels' columns, each with its first choices. */
const OF_LABELS = {
  subject: [
    ["", "Automatic"],
    ["none", "None"],
  ],
  time: [["", "None"]],
};

/** @param {string} name */
const menu = (name) => every(`[data-options=${name}]`)[0];

/** The line under a menu is that of its choice. "Automatic" says what it came to. @param {string} name @param {string} [found] */
function explain(name, found) {
  const options = every("option", menu(name));
  const [chosen, usual] = [options.find(({ value }) => value === menu(name).value), options[0]];
  const meant = options.find(({ value }) => value && value === found);
  if (found !== undefined) usual.textContent = `Automatic${found && `: ${meant?.textContent ?? found}`}`;
  byId(`${name}-line`).textContent = (chosen === usual ? (meant ?? usual) : chosen)?.dataset.line ?? "";
}

/** @param {PreparedMap} map @param {number} columns of the matrix */
function summary({ shape, clusters, variables }, columns) {
  const unused = columns > variables ? ` Its settings leave out ${counted(columns - variables, "column")}.` : "";
  return `A map of ${shape.join(" × ")} units, in ${counted(clusters, "cluster")}.${unused}`;
}

/** @param {import("somlab/workbench/bench.js").Bench} bench */
function connectSize(bench) {
  const sides = [byId("rows"), byId("cols")];
  /** @param {string | null} shape */
  const resize = (shape) => bench.set("options", { shape });
  for (const side of sides)
    side.addEventListener("change", () => {
      if (sides.every((each) => each.value && each.reportValidity())) resize(sides.map(({ value }) => value).join("x"));
    });
  for (const [id, shape] of Object.entries({ "search-shape": "search", "usual-shape": null }))
    byId(id).addEventListener("click", () => {
      resize(shape);
      sides[0].focus();
    });
  return (/** @type {PreparedMap | undefined} */ map) => {
    const { shape } = bench.work.options;
    const given = shape && shape !== "search" ? shape.split("x") : map?.shape;
    sides.forEach((side, axis) => setValue(side, given?.[axis]));
    byId("usual-shape").hidden = !shape;
    byId("search-shape").hidden = shape === "search";
  };
}

/**
 * @param {import("somlab/workbench/bench.js").Bench} bench
 * @param {Follower<import("./types").Table>} table @param {Follower<PreparedMap>} map
 * @param {{show: (map: PreparedMap) => void, stopPainting: () => void}} views
 */
export function mapStep(bench, table, map, views) {
  const [showClusters, showSize] = [connectClusters(bench), connectSize(bench)];
  /** The work whose prediction was just asked for, and is to be brought into sight. @type {object | undefined} */
  let predicting;
  const showPredict = connectPredict(bench, () => (predicting = bench.work));
  /** @type {(PreparedMap | undefined)[]} */
  let [drawn, mounted] = [];
  /** @type {WeakMap<PreparedMap, string | undefined>} */
  const fileOf = new WeakMap();
  const wide = matchMedia("(width > 56rem)"); // where frame.css puts the settings beside the map
  const fold = () => byId("settings-fold").toggleAttribute("open", wide.matches);
  wide.addEventListener("change", fold);
  fold();
  byId("watch").addEventListener("click", () =>
    run(async (job) => location.assign((await ask("watch", { work: ofTheMap(bench.work) }, job)).address)),
  );

  return () => {
    const [{ current }, { options, table: file }, matrix] = [map, bench.work, table.current?.matrix];
    if (current) fileOf.set(current, file?.key);
    if (current && current !== drawn) drawThumbnail((drawn = current).data);
    if (current && current !== mounted && bench.step === "map") {
      byId("views").hidden = false; // its tables are measured as they are shown
      views.show((mounted = current));
    }
    if (map.state === "waiting") views.stopPainting(); // its planes out of sight would hold up the next map
    // An earlier map stays in sight, faded, unless it is of another file.
    const [answer, isMounted] = [map.answer, mounted].map((each) =>
      each && fileOf.get(each) === file?.key ? each : undefined,
    );
    if (map.state === "done" && predicting === bench.work) byId("prediction")?.scrollIntoView();
    if (map.state === "done") predicting = undefined;
    byId("views").classList.toggle("stale", !current);
    byId("views").hidden = !isMounted || (Boolean(table.current) && !matrix);
    byId("thumbnail").classList.toggle("stale", !current);
    byId("thumbnail").hidden = !answer || !matrix || map.state === "refused";
    every("#outcome button")[0].hidden = !matrix;
    byId("map-summary").textContent = current
      ? summary(current, matrix?.size[1] ?? 0)
      : !matrix
        ? "The map follows once the table can be read."
        : ({ refused: map.refusal, cancelled: "The map was cancelled." }[String(map.state)] ?? "Making the map…");

    for (const [name, first] of Object.entries(OF_LABELS)) {
      const named = [...(answer?.labels ?? []).map((label) => label.name), options[name]];
      const columns = new Set(named.filter((column) => column && !first.some(([value]) => value === column)));
      fillMenu(menu(name), [...first, ...[...columns].map((column) => [column, column])], options[name] ?? "");
    }
    explain("scaling", options.scaling ? "" : answer?.scaling);
    explain("metric");
    explain("clustering");
    showClusters(current);
    byId("cluster-settings").hidden = !answer;
    showSize(answer);
    showPredict(matrix, answer);
    if (matrix) {
      byId("rare").hidden = matrix.kind !== "community" && options.min_occurrences === undefined;
      byId("ions-setting").hidden = matrix.kind !== "measurements" && !bench.work.env && !options.ion_units;
      byId("of-variables").hidden = matrix.kind === "distances" && !options.scaling && !options.metric;
    }
    // Pressing it ends the typing of a setting, so it must stay enabled while the map follows that.
    byId("watch").disabled = !answer || !matrix || map.state === "refused" || Boolean(answer.whyNotWatch);
    byId("why-not").textContent = answer?.whyNotWatch ?? "";
  };
}
