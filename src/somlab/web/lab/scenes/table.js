// Samples with too many variables for a picture, as a table of bars: the input layer of a community map.
import { drawTitle } from "somlab/lab/axes.js";
import { fixed } from "somlab/lab/dom.js";
import { clamp } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import { moving } from "somlab/lab/scenes/marks.js";
import { pixelView } from "somlab/lab/views.js";

const [MOST_ROWS, NARROWEST] = [16, 40];

/** As many columns as fit, in the table's order: those that vary most. @param {number[]} spread @param {number} room */
export function liveliest(spread, room) {
  const ranked = [...spread.keys()].sort((a, b) => spread[b] - spread[a]);
  return ranked.slice(0, Math.max(2, room)).sort((a, b) => a - b);
}

/** @param {CanvasRenderingContext2D} context @param {import("somlab/lab/views.js").Box} box @param {Moment} moment */
export function drawTable(context, box, moment) {
  const {
    data: { samples, names, features },
    event,
    run,
  } = moment;
  const pen = new Pen(context, pixelView(box));
  const count = clamp(Math.floor((box.height - 30) / 13 - 2.6), 3, MOST_ROWS);
  const first = Math.max(0, Math.min(count * Math.floor((event.sample ?? 0) / count), samples.length - count));
  const shown = samples.slice(first, first + count);
  const [left, step] = [76, Math.min(26, (box.height - 30) / (shown.length + 2.6))];
  const columns = liveliest(run.spread ?? [], Math.floor((box.width - left - 10) / NARROWEST));
  const column = (box.width - left - 10) / columns.length;
  const most = Math.max(...run.extent.flatMap((corner) => columns.map((i) => Math.abs(corner[i])))) || 1;
  const size = Math.min(12, step * 0.78);

  /** @param {number} line @param {string} name @param {Point} values @param {string} fill @param {boolean} lit */
  function drawRow(line, name, values, fill, lit) {
    const y = 30 + step * (line + 0.5);
    /** @param {number} from @param {number} to @param {number} half */
    const bar = (from, to, half) => [
      [from, y - half],
      [to, y - half],
      [to, y + half],
      [from, y + half],
    ];
    if (lit) pen.polygon(bar(10, box.width - 8, step / 2), { stroke: fill, width: 2 });
    pen.text([16, y], name, { align: "left", size, bold: lit, most: left - 20 });
    columns.forEach((i, place) => {
      const [x, value] = [left + place * column, values[i]];
      const reach = (column - 4) * Math.min(1, Math.abs(value) / most);
      pen.polygon(bar(x, x + reach, 0.36 * step), { fill, alpha: value < 0 ? 0.15 : 0.38 });
      pen.text([x + column - 6, y], value === null ? "?" : fixed(value, most < 100 ? 2 : 0), {
        align: "right",
        size,
        halo: false,
        most: column - 4,
        colour: value ? "ink" : "muted",
      });
    });
  }

  const width = samples[0].length;
  const parts = [
    columns.length < width && `${columns.length} of ${width} columns`,
    shown.length < samples.length && `${shown.length} of ${samples.length} rows`,
  ].filter(Boolean);
  drawTitle(pen, `Input layer: ${parts.join(", ") || "one row a site"}`);
  columns.forEach((i, place) => {
    const lettering = { size: Math.min(size, 11), bold: true, most: column - 4 };
    pen.text([left + (place + 0.5) * column, 30 + step / 2], features?.[i] ?? `x${i + 1}`, lettering);
  });
  shown.forEach((sample, row) => {
    const lit = first + row === event.sample;
    drawRow(row + 1, names?.[first + row] ?? `sample ${first + row}`, sample, lit ? "sample" : "data", lit);
  });
  if (event.winner === undefined || event.phase === "distances") return;
  const unit = moving(moment, event.layer ?? run.layers[0])[event.winner];
  drawRow(shown.length + 1.4, `unit ${event.winner}`, unit, "winner", true);
}
