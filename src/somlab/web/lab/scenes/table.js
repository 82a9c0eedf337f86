// Samples with too many variables for a picture, as a table of bars: the input layer of a community map.
import { drawTitle } from "somlab/lab/axes.js";
import { fixed } from "somlab/lab/dom.js";
import { Pen } from "somlab/lab/pen.js";
import { moving } from "somlab/lab/scenes/marks.js";
import { pixelView } from "somlab/lab/views.js";

const MOST_ROWS = 16;

/** @param {CanvasRenderingContext2D} context @param {import("somlab/lab/views.js").Box} box @param {Moment} moment */
export function drawTable(context, box, moment) {
  const {
    data: { samples, names, features },
    event,
    run,
  } = moment;
  const pen = new Pen(context, pixelView(box));
  const first = MOST_ROWS * Math.floor((event.sample ?? 0) / MOST_ROWS);
  const shown = samples.slice(first, first + MOST_ROWS);
  const most = Math.max(...shown.flat().map(Math.abs)) || 1;
  const [left, step] = [76, Math.min(26, (box.height - 30) / (shown.length + 2.6))];
  const column = (box.width - left - 10) / samples[0].length;
  const size = Math.min(12, step * 0.72);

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
    values.forEach((value, i) => {
      const x = left + i * column;
      pen.polygon(bar(x, x + (column - 4) * Math.min(1, Math.abs(value) / most), 0.36 * step), { fill, alpha: 0.38 });
      pen.text([x + column - 8, y], fixed(value), {
        align: "right",
        size,
        halo: false,
        colour: value ? "ink" : "muted",
      });
    });
  }

  drawTitle(pen, "Input layer: one row a site");
  samples[0].forEach((_, i) => {
    pen.text([left + (i + 0.5) * column, 30 + step / 2], features?.[i] ?? `x${i + 1}`, {
      size,
      bold: true,
      most: column - 4,
    });
  });
  shown.forEach((sample, row) => {
    const lit = first + row === event.sample;
    drawRow(row + 1, names?.[first + row] ?? `sample ${first + row}`, sample, lit ? "sample" : "data", lit);
  });
  if (event.winner === undefined || event.phase === "distances") return;
  drawRow(
    shown.length + 1.4,
    `unit ${event.winner}`,
    moving(moment, event.layer ?? run.layers[0])[event.winner],
    "winner",
    true,
  );
}
