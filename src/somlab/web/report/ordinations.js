// The ordinations as dots that follow the choice. A dot, or a box dragged about several, makes one.
import { draw, make, one } from "somlab/report/dom.js";
import { NOTHING, UNITS, distinct, isEmpty, samplesOf } from "somlab/report/groups.js";

/** @typedef {import("somlab/report/state.js").State} State */
/** @typedef {import("somlab/map-canvas.js").Point} Point */

/** In the plot's own units, which run from -1 to 1. */
const [EDGE, REACH, LEAST_DRAG] = [1.08, 0.09, 0.04];

/** @param {State} state */
export function showOrdinations(state) {
  const { data } = state;
  const units = data.samples.groups[UNITS];
  for (const { method, distance, samples, points } of data.ordinations) {
    const held = samples
      .map((sample, place) => ({ sample, x: points[place][0], y: -points[place][1] }))
      .filter(({ sample }) => sample < units.length);
    const r = held.length > 200 ? 0.018 : 0.032;
    const dots = held.map(({ sample, x, y }) =>
      draw("circle", { cx: x, cy: y, r, fill: data.colours[data.clusters[units[sample]] - 1] }),
    );
    const viewBox = [-EDGE, -EDGE, 2 * EDGE, 2 * EDGE].join(" ");
    const plot = draw("svg", { viewBox, role: "img", "aria-label": `The samples by ${method}` }, ...dots);
    const caption = make("figcaption", {}, make("b", {}, method), ` ${distance}`);
    one("#ordinations").append(make("figure", {}, plot, caption));
    pointAndDrag(state, plot, held);
    state.watch(() => {
      const { chosen, hovered } = state;
      const lit = new Set([chosen, hovered].flatMap((choice) => choice.found ?? samplesOf(data, choice)));
      plot.classList.toggle("veiled", !isEmpty(chosen) || !isEmpty(hovered));
      dots.forEach((dot, place) => dot.classList.toggle("chosen", lit.has(held[place].sample)));
    });
  }
}

/** @param {State} state @param {SVGElement} plot @param {{sample: number, x: number, y: number}[]} dots */
function pointAndDrag(state, plot, dots) {
  const box = draw("rect");
  /** @type {Point | undefined} */
  let start;
  /** @param {MouseEvent} event @returns {Point} */
  const place = ({ clientX, clientY }) => {
    const { left, top, width, height } = plot.getBoundingClientRect();
    return [EDGE * ((2 * (clientX - left)) / width - 1), EDGE * ((2 * (clientY - top)) / height - 1)];
  };
  /** @param {typeof dots} some */
  const choiceOf = (some) => {
    const found = some.map(({ sample }) => sample);
    const groups = distinct(found.map((sample) => state.data.samples.groups[UNITS][sample]));
    return found.length ? { by: UNITS, groups, found } : NOTHING;
  };
  /** @param {Point} point */
  const nearest = ([x, y]) => {
    const away = (/** @type {typeof dots[0]} */ dot) => Math.hypot(dot.x - x, dot.y - y);
    const near = dots.filter((dot) => away(dot) < REACH).sort((a, b) => away(a) - away(b));
    return choiceOf(near.slice(0, 1));
  };
  /** @param {Point} from @param {Point} to */
  const enclose = (from, to) => {
    const [x, y] = from.map((end, axis) => Math.min(end, to[axis]));
    const [width, height] = from.map((end, axis) => Math.abs(end - to[axis]));
    if (Math.max(width, height) < LEAST_DRAG) return nearest(to);
    for (const [name, value] of Object.entries({ x, y, width, height })) box.setAttribute(name, String(value));
    plot.append(box);
    return choiceOf(dots.filter((dot) => dot.x >= x && dot.x <= x + width && dot.y >= y && dot.y <= y + height));
  };
  const end = () => {
    start = undefined;
    box.remove();
  };
  plot.addEventListener("pointerdown", (event) => {
    start = place(event);
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") state.hover(enclose(start ?? place(event), place(event)));
  });
  plot.addEventListener("pointerup", (event) => {
    if (start) state.choose(enclose(start, place(event)));
    end();
  });
  plot.addEventListener("pointercancel", end);
  plot.addEventListener("pointerleave", () => state.hover(NOTHING));
}
