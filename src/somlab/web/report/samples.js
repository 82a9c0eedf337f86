// The table of samples. Its rows are made as they are needed, so that any sample can have one.
import { make, one } from "somlab/report/dom.js";
import { fitTable } from "somlab/report/fitting.js";
import { NOTHING, UNITS, isEmpty, samplesOf } from "somlab/report/groups.js";
import { link } from "somlab/report/linking.js";
import { counted, whole } from "somlab/report/wording.js";

const ROWS_AT_ONCE = 200;

/** @param {import("somlab/report/state.js").State} state */
export function showSamples(state) {
  const table = /** @type {HTMLTableElement | null} */ (one("#sample-table"));
  if (!table) return;
  const [{ data }, [body], more] = [state, table.tBodies, one("#more-samples")];
  const units = data.samples.groups[UNITS];
  /** @type {import("./types").Choice | undefined} */
  let listed;
  /** @type {number[]} */
  let samples = [];

  const light = () => {
    const lit = new Set(state.measured.found ?? samplesOf(data, state.measured));
    [...body.rows].forEach((row, place) => row.classList.toggle("lit", lit.has(samples[place])));
  };

  const addRows = () => {
    body.append(
      ...samples.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map((sample) => rowOf(data, sample)),
    );
    more.hidden = body.rows.length === samples.length;
    const narrowed = isEmpty(state.listed) ? "" : `Narrowed to ${counted(samples.length, "sample")}. `;
    one("#listed").textContent = narrowed + (more.hidden ? "" : `These are the first ${whole(body.rows.length)}.`);
    fitTable(table);
    light();
  };

  /** @param {MouseEvent} event */
  const unitAt = ({ target }) => {
    const unit = units[samples[/** @type {Element} */ (target).closest("tr")?.sectionRowIndex ?? -1]];
    return unit >= 0 ? { by: UNITS, groups: [unit] } : NOTHING;
  };
  link(state, body, unitAt, false);
  more.addEventListener("click", addRows);
  state.watch(() => {
    if (listed === state.listed) return light();
    listed = state.listed;
    samples = isEmpty(listed) ? [...units.keys()] : (listed.found ?? samplesOf(data, listed));
    body.replaceChildren();
    addRows();
  });
}

/** @param {import("./types").Data} data @param {number} sample */
function rowOf({ samples, clusters, tints, cols }, sample) {
  const [unit, name] = [samples.groups[UNITS][sample], make("td", {}, samples.names[sample])];
  const numbers = [unit, Math.floor(unit / cols), unit % cols, ...samples.scores.map((column) => column[sample])];
  if (unit < 0) {
    return make(
      "tr",
      { className: "weak" },
      name,
      make("td", { colSpan: 1 + numbers.length }, "not on the map: empty or all missing"),
    );
  }
  const swatch = make("span", { className: "swatch", style: `background: rgb(${tints[clusters[unit] - 1]})` });
  const cluster = make("td", {}, make("span", { className: "badge" }, swatch, String(clusters[unit])));
  return make("tr", {}, name, cluster, ...numbers.map((text) => make("td", { className: "number" }, String(text))));
}
