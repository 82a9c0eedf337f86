// The number of clusters, by a slider or by cutting the dendrogram, and their names.
import { draw, make } from "somlab/report/dom.js";
import { clustersKey } from "somlab/workbench/bench.js";
import { byId, every, given, setValue } from "somlab/workbench/dom.js";

/** @typedef {import("somlab/workbench/map-views.js").PreparedMap} PreparedMap */

/** In the units of the picture's view box. */
const [WIDTH, HEIGHT, TOP, FOOT] = [240, 96, 10, 86];

/** @param {import("somlab/workbench/bench.js").Bench} bench */
export function connectClusters(bench) {
  const [slider, tree, cut] = [byId("clusters"), byId("tree"), draw("line", { class: "cut", x1: 0, x2: WIDTH })];
  /** The height of each fork on the picture, the last fork first. @type {number[]} */
  let forks = [];
  /** @type {PreparedMap | undefined} */
  let shown;
  let [shownKey, settled] = ["", 0];

  /** @param {number} count */
  function preview(count) {
    const y = ((forks[count - 2] ?? 0) + (forks[count - 1] ?? FOOT)) / 2;
    for (const end of ["y1", "y2"]) cut.setAttribute(end, String(y));
    byId("cluster-count").textContent = slider.value = String(count);
  }

  /** @param {MouseEvent} event */
  function countAt({ clientY }) {
    const { top, height } = tree.getBoundingClientRect();
    return 1 + forks.filter((y) => y < (HEIGHT * (clientY - top)) / height).length;
  }

  slider.addEventListener("input", () => preview(Number(slider.value)));
  slider.addEventListener("change", () => bench.set("options", { clusters: Number(slider.value) }));
  tree.addEventListener("pointermove", (event) => preview(countAt(event)));
  tree.addEventListener("pointerleave", () => preview(settled));
  tree.addEventListener("click", (event) => bench.set("options", { clusters: countAt(event) }));
  byId("usual-clusters").addEventListener("click", () => {
    bench.set("options", { clusters: null });
    slider.focus();
  });
  byId("names").addEventListener("change", () => {
    const names = every("#names input").map((input) => input.value.trim());
    bench.set("options", { cluster_names: names.slice(0, names.findLastIndex(Boolean) + 1) });
  });

  /** @param {PreparedMap} map */
  function show({ tree: top, clusters, mostClusters, data }) {
    const { across = [], heights = [], leaves = [] } = top ?? {};
    const highest = Math.max(...heights.flat()) || 1;
    const [x, y] = [
      (/** @type {number} */ place) => (WIDTH * place) / (10 * leaves.length),
      (/** @type {number} */ height) => FOOT - ((FOOT - TOP) * height) / highest,
    ];
    forks = heights.map((fork) => y(fork[1])).sort((a, b) => a - b);
    const lines = across.map((places, fork) =>
      draw("polyline", { points: places.map((place, corner) => `${x(place)},${y(heights[fork][corner])}`).join(" ") }),
    );
    const r = Math.min(5, x(4));
    const dots = leaves.map((cluster, leaf) =>
      draw("circle", { cx: x(10 * leaf + 5), cy: FOOT + 3, r, fill: data.colours[cluster - 1] }),
    );
    tree.replaceChildren(...lines, ...dots, cut);
    slider.max = String(mostClusters);
    if (byId("names").children.length === clusters) return;
    const fields = data.tints.map((tint, index) => {
      const input = make("input", { type: "text", placeholder: "Name it", maxLength: given.mostNameLetters });
      input.ariaLabel = `Name of cluster ${index + 1}`;
      const swatch = make("span", { className: "swatch", style: `background: rgb(${tint})` });
      return make("label", {}, swatch, String(index + 1), input);
    });
    byId("names").replaceChildren(...fields);
  }

  return (/** @type {PreparedMap | undefined} */ current) => {
    const { options } = bench.work;
    if (current && current !== shown) show((shown = current));
    if (current) shownKey = clustersKey(bench.work);
    const count = options.clusters ?? shown?.clusters ?? 1;
    if (count !== settled || !slider.matches(":active")) preview((settled = count));
    byId("usual-clusters").hidden = !options.clusters;
    byId("names").inert = shownKey !== clustersKey(bench.work);
    every("#names input").forEach((input, index) => setValue(input, options.cluster_names?.[index]));
  };
}
