// The curves under the picture, drawn boldly as far as the run has come.
import { Pen, blank } from "somlab/lab/pen.js";
import { NAMES, layerColour } from "somlab/lab/scenes/marks.js";
import { pixelView } from "somlab/lab/views.js";

const ROOM_FOR_NAMES = 160;

/** @param {number} value */
const brief = (value) => String(Number(Number(value.toFixed(6)).toPrecision(3)));

/** @param {HTMLCanvasElement} canvas @param {RunHistory | undefined} history @param {number} t */
export function drawPlots(canvas, history, t) {
  const { context, box } = blank(canvas);
  if (!history) return;
  const { times } = history;
  const plots = Object.entries(history.plots);
  const now = times.findLastIndex((each) => each <= t);
  const width = box.width / plots.length;
  const titles = plots.map(([title, byLayer], place) => {
    const curves = Object.entries(byLayer);
    const pen = new Pen(context, pixelView({ ...box, x: place * width, width }));
    const [left, right, top, bottom] = [12, width - 8, 39, box.height - 8];
    const highest = Math.max(...Object.values(byLayer).flat()) || 1;
    pen.lines(
      [
        [
          [left, bottom],
          [right, bottom],
        ],
      ],
      { stroke: "rule", width: 1 },
    );
    for (const [i, [layer, values]] of curves.entries()) {
      const line = values.map((value, j) => [
        left + ((right - left) * times[j]) / times[times.length - 1],
        bottom - ((bottom - top) * value) / highest,
      ]);
      const style = { stroke: layerColour(layer), dashed: i > 0 };
      pen.lines([line], { ...style, alpha: 0.22 });
      pen.lines([line.slice(0, now + 1)], { ...style, width: 2 });
      pen.discs([line[now]], 3, { fill: style.stroke });
    }
    const readings = curves.map(
      ([layer, values]) =>
        (curves.length > 1 && width > ROOM_FOR_NAMES ? `${NAMES[layer] ?? "own"} ` : "") + brief(values[now]),
    );
    const reading = `${readings.join(", ")}${times[now] === t ? "" : ` at t = ${times[now]}`}`;
    pen.text([left, 12], title, { colour: "muted", align: "left", most: right - left });
    pen.text([left, 27], reading, { size: 11, align: "left", most: right - left });
    return `${title}: ${reading}`;
  });
  canvas.ariaLabel = `Curves. ${titles.join(". ")}`;
}
