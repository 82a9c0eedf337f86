// The search, the choice of a cluster, and the sentence that says what is chosen.
import { all, make, one } from "somlab/report/dom.js";
import { NOTHING, clusterOf, isEmpty, same, wholeCluster } from "somlab/report/groups.js";
import { link } from "somlab/report/linking.js";
import { describe, nothingFound, title } from "somlab/report/wording.js";

/** @typedef {import("somlab/report/state.js").State} State */

const MOST_ALTERNATIVES = 4;

/** @param {State} state @param {AbortSignal} [signal] */
export function showToolbar(state, signal) {
  const { data } = state;
  const search = /** @type {HTMLInputElement} */ (one("#search"));
  const menu = /** @type {HTMLSelectElement} */ (one("#cluster-menu"));
  search.addEventListener("input", () => state.find(search.value));
  menu.addEventListener("change", () => state.choose(wholeCluster(data, Number(menu.value))));
  one("#clear").addEventListener("click", () => state.choose(NOTHING));
  document.addEventListener("keydown", (event) => event.key === "Escape" && state.choose(NOTHING), { signal });
  state.watch(() => {
    if (search.value !== state.query) search.value = state.query;
    menu.value = String(clusterOf(data, state.chosen));
  });
  showClusters(state);
  showReadout(state);
}

/** The buttons, rows and headings that stand for a cluster. @param {State} state */
function showClusters(state) {
  const { data } = state;
  const choices = data.tints.map((_, index) => wholeCluster(data, index + 1));
  const elements = all("[data-cluster]");
  for (const element of elements) link(state, element, () => choices[Number(element.dataset.cluster) - 1]);
  state.watch(() => {
    const [lit, chosen] = [
      new Set([...state.litUnits].map((unit) => data.clusters[unit])),
      clusterOf(data, state.chosen),
    ];
    for (const element of elements) {
      const cluster = Number(element.dataset.cluster);
      element.classList.toggle("lit", lit.has(cluster));
      if (element.matches("button")) element.setAttribute("aria-pressed", String(cluster === chosen));
    }
  });
}

/** @param {State} state */
function showReadout(state) {
  const { data } = state;
  const [toolbar, readout, said, pointed] = [".toolbar", "#readout", "#said", "#pointed"].map((selector) =>
    one(selector),
  );
  /** @type {unknown[]} */
  let told = [];
  state.watch(() => {
    const { chosen, hovered, matches, measured, query } = state;
    const isAside = !isEmpty(chosen) && !isEmpty(hovered) && !same(chosen, hovered);
    pointed.textContent = isAside ? `Under the pointer: ${describe(data, hovered)}` : "";
    readout.classList.toggle("kept", !isEmpty(chosen) || Boolean(query));
    const news = [measured, chosen, query];
    if (news.every((item, place) => item === told[place])) return; // so it keeps its focus and its place
    told = news;
    const missed = query.trim() && isEmpty(measured);
    const sentences = isEmpty(measured) ? [] : [describe(data, measured, measured === chosen)];
    if (missed) sentences.push(nothingFound(data, query));
    if (missed || measured.found) sentences.push(data.samples.lacking);
    const others = matches.filter((match) => match !== chosen).slice(0, MOST_ALTERNATIVES);
    const buttons = others.map((match) =>
      make("button", { onclick: () => state.find(query, matches.indexOf(match)) }, title(data, match)),
    );
    said.textContent = sentences.join(" ").trim();
    if (buttons.length) said.append(" Also found:", ...buttons);
    readout.scrollTop = 0;
  });

  // Links and the keyboard scroll to just below the toolbar, however tall the sentence makes it.
  new ResizeObserver(() => {
    if (!readout.isConnected) return;
    const height = readout.offsetTop + (readout.matches(".kept") ? readout.offsetHeight : 0);
    document.documentElement.style.setProperty("--toolbar", `${Math.max(height, toolbar.offsetHeight)}px`);
  }).observe(readout);
}
