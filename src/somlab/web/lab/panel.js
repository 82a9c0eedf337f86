// The words above the picture, and the buttons and slider below it.
import { byId, element, write } from "somlab/lab/dom.js";
import { NAMES } from "somlab/lab/scenes/marks.js";

const MOST_LISTED = 12;
const SMALLER = ["", "92%", "84%", "76%", "68%"];

/** Makes the type small enough for the box, whose height is fixed. @param {string} id */
function fit(id) {
  const text = byId(id);
  const box = /** @type {HTMLElement} */ (text.parentElement);
  const fitted = `${text.textContent} ${box.clientWidth} ${box.clientHeight}`;
  if (text.dataset.fitted === fitted) return;
  text.dataset.fitted = fitted;
  SMALLER.find((size) => ((text.style.fontSize = size), box.scrollHeight <= box.clientHeight + 1));
}

/** @param {number[]} wins */
function counts(wins) {
  if (wins.length <= MOST_LISTED) return wins.join(", ");
  const idle = wins.filter((count) => !count).length;
  if (idle === wins.length) return "none yet";
  return `${Math.min(...wins)} to ${Math.max(...wins)}${idle ? `; none yet for ${idle} of the ${wins.length}` : ""}`;
}

/** @param {Overview} run @param {States} states */
function tally({ sheet, blank, supervised, layers }, states) {
  if (layers[0] === "batch-map" && !blank) {
    const { wins } = states[layers[0]];
    return `Units that won a sample in the last pass: ${wins.filter(Boolean).length} of ${wins.length}`;
  }
  const each = layers.map((layer) => (layers.length > 1 ? `${NAMES[layer]} ` : "") + counts(states[layer].wins));
  return sheet || blank ? "" : `${supervised ? "Mistakes so far" : "Wins per neuron"}: ${each.join("; ")}`;
}

/** @param {Overview} run @param {PhaseEvent} event */
const titled = (run, { title, layer }) => (layer && run.layers.length > 1 ? `${title} (${NAMES[layer]})` : title);

/** @param {Moment} moment @param {import("somlab/lab/player.js").Player} player */
export function writePanel({ run, frame, event, states }, player) {
  // A screen reader waits with the caption until playing stops.
  byId("caption").ariaBusy = String(player.playing);
  write("phase", titled(run, event));
  write("caption", event.caption);
  write("formula", event.formula ?? "");
  write("counter", `t = ${frame.t} of ${run.steps}`);
  const rates = frame.events.filter((each) => each.rate !== undefined && (!event.layer || each.layer === event.layer));
  const distinct = new Set(rates.map((each) => Number(each.rate?.toPrecision(3))));
  write("rate", distinct.size ? `rate c = ${[...distinct].join(" and ")}` : "");
  write("wins", tally(run, states));
  byId("progress").replaceChildren(
    ...frame.events.map((_, i) => element("i", { className: i <= player.phase ? "done" : "" })),
  );

  // The verdict opens when the run reaches its end, and closes when it leaves it.
  const { upcoming, atEnd } = player;
  const outcome = /** @type {HTMLDetailsElement} */ (document.getElementById("outcome"));
  if (outcome.dataset.ended !== String(atEnd)) [outcome.open, outcome.dataset.ended] = [atEnd, String(atEnd)];
  write("next", upcoming ? `Next: ${titled(run, upcoming)} →` : run.blank ? "Draw some samples" : "The end");
  write("play", player.playing ? "Pause" : "Start");
  // Not `disabled`, which would take the keyboard's focus away.
  for (const id of ["next", "iteration"]) byId(id).ariaDisabled = String(player.atEnd);
  byId("back").ariaDisabled = String(player.atStart);
  Object.assign(byId("scrubber"), {
    max: run.steps,
    value: player.sought ?? frame.t,
    ariaValueText: `${frame.t} of ${run.steps}`,
  });
  // Last, so that the page is laid out once.
  ["caption", "formula", "wins"].forEach(fit);
}

/** Straight borders are right only where neurons compete in a plane, by Euclid's distance or the dot product.
 * @param {Overview} run */
export const hasCells = (run) =>
  run.view === "plane" && !run.needsClasses && !run.sheet && run.settings.metric === "euclidean";

/** What holds for a whole run: the switches that it has a use for, and where it was changed by hand.
 * @param {Overview} run */
export function fitPanel(run) {
  const { edits, steps, view, supervised } = run;
  for (const [id, useful] of Object.entries({
    cells: hasCells(run),
    trails: view !== "table" && !supervised,
    zoom: view !== "table",
  })) {
    /** @type {HTMLElement} */ (byId(id).parentElement).hidden = !useful;
  }
  byId("marks").replaceChildren(...edits.map((after) => element("i", { style: `left: ${(100 * after) / steps}%` })));
}
