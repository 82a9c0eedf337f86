// The report's own views, swapped for each new map without losing the reader's place.
import { Layout } from "somlab/map-canvas.js";
import { loadData } from "somlab/report/data.js";
import { all, make, one } from "somlab/report/dom.js";
import { NOTHING, UNITS } from "somlab/report/groups.js";
import { State } from "somlab/report/state.js";
import { showViews } from "somlab/report/views.js";
import { ofTheMap } from "somlab/workbench/bench.js";
import { byId } from "somlab/workbench/dom.js";
import { showPictures } from "somlab/workbench/pictures.js";

/** @typedef {Awaited<ReturnType<typeof prepareMap>>} PreparedMap */

/** The parts that come with the statistics. Until they do, the last map's stay, greyed, so that nothing jumps. */
const LATER = ["#contents", "#found", "#statistics", "#appendix"];
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** Python has escaped the user's text in the HTML. @param {import("./types").MapAnswer} answer */
export async function prepareMap(answer) {
  const { content } = /** @type {HTMLTemplateElement} */ (make("template", { innerHTML: answer.html }));
  return { ...answer, content, ...(await loadData(content)) };
}

/** @param {PreparedMap["data"]} data */
export function drawThumbnail(data) {
  const layout = new Layout(data.cells, 520);
  const context = layout.fill((unit) => data.tints[data.clusters[unit] - 1]);
  const rings = data.clusters.map((_, unit) => layout.ring(unit));
  layout.stroke(context, rings, Math.min(2, layout.scale / 20), "#fff");
  layout.stroke(context, data.borders, Math.min(3, layout.scale / 8));
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("thumbnail"));
  Object.assign(canvas, { width: layout.width, height: layout.height })
    .getContext("2d")
    ?.drawImage(context.canvas, 0, 0);
}

/** Notes the open folds, the focus and the scroll, and returns the function that puts them back. */
function keepPlace() {
  const open = new Set(all("details[open] > summary").map((summary) => summary.textContent));
  const focused = all(FOCUSABLE).find((each) => each === document.activeElement);
  const identity = (/** @type {HTMLElement} */ each) => each.id || each.ariaLabel || each.textContent;
  const closed = new Set(all("details:not([open]) > summary").map((summary) => summary.textContent));
  const heading = all("h2[id]").findLast((each) => each.getBoundingClientRect().top < innerHeight / 2);
  const offset = scrollY && heading?.getBoundingClientRect().top;
  return () => {
    for (const { textContent, parentElement } of all("summary"))
      if (open.has(textContent) || closed.has(textContent))
        parentElement?.toggleAttribute("open", open.has(textContent));
    const twin = focused && all(FOCUSABLE).find((each) => identity(each) === identity(focused));
    twin?.focus({ preventScroll: true });
    const now = heading && byId(heading.id);
    if (now && offset) scrollBy(0, now.getBoundingClientRect().top - offset);
  };
}

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {(name: string) => void} save is given a figure's name */
export function mapViews(bench, save) {
  let [mounted, table] = [new AbortController(), ""];
  let [repaint, stopPainting] = [() => {}, () => {}];

  // A link to a section would add an entry without the work to the history.
  byId("views").addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    const section = Object.assign(byId(link.getAttribute("href")?.slice(1) ?? ""), { tabIndex: -1 });
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  });

  /** A choice of units holds for the same map in any clusters, and a search for any map. @param {State} state @param {string} edition */
  function keepChoice(state, edition) {
    const [map, { view }] = [JSON.stringify(ofTheMap(bench.work, "clusters", "cluster_names", "greyscale")), bench];
    if (view) {
      const holds = view.edition === edition || (view.map === map && view.snapshot.chosen.by === UNITS);
      state.restore(holds ? view.snapshot : { ...view.snapshot, chosen: NOTHING, enlarged: [], match: 0 });
    }
    let kept = JSON.stringify(state.snapshot());
    state.watch(() => {
      const snapshot = state.snapshot();
      if (kept !== (kept = JSON.stringify(snapshot))) bench.view = { map, edition, snapshot };
    });
  }

  /** @param {PreparedMap} map */
  function show({ content, data, edition, figures, decisions = [] }) {
    const isSameTable = table === (table = JSON.stringify(bench.work.table));
    const [putBack, earlier, state] = [keepPlace(), LATER.map((part) => one(part)), new State(data)];
    const heights = earlier.map((part) => part?.offsetHeight);
    mounted.abort();
    mounted = new AbortController();
    byId("views").replaceChildren(content);
    const notes = decisions.map((decision) => make("li", {}, decision));
    if (notes.length) one("#found").append(make("ul", { id: "map-decisions", className: "aside" }, ...notes));
    keepChoice(state, edition);
    const maps = showViews(state, mounted.signal);
    maps.painter.leastAtOnce = 0; // a changed setting shows sooner
    [repaint, stopPainting] = [() => maps.paint(), () => maps.painter.stop()];
    if (figures) showPictures(ofTheMap(bench.work, "greyscale"), save, mounted.signal);
    if (!figures && isSameTable)
      earlier.forEach((part, place) => {
        const style = `content-visibility: auto; contain-intrinsic-height: ${heights[place]}px`; // not laid out unseen
        if (part) one(`#${part.id}`).replaceWith(Object.assign(part, { inert: true, className: "stale", style }));
      });
    putBack();
  }

  return { show, repaint: () => repaint(), stopPainting: () => stopPainting() };
}
