// The ground under a picture: squared paper when it is flat, and a wire box when it is in space.
import { pixelView } from "somlab/lab/views.js";
import { Pen } from "somlab/lab/pen.js";
import { fixed } from "somlab/lab/dom.js";

/** @typedef {import("somlab/lab/views.js").FlatView} FlatView */
/** @typedef {import("somlab/lab/views.js").Extent} Extent */

/** @param {Pen<FlatView>} pen */
export function drawPaper(pen) {
  const { frame, scale, turn, box } = pen.view;
  const decade = 10 ** Math.floor(Math.log10(70 / scale));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade * scale >= 70) ?? 10);
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...frame.map((corner) => corner[axis]))));
  for (const [axis, [low, high]] of ranges.entries()) {
    for (let i = Math.ceil(low / step); i * step <= high; i++) {
      const line = ranges[1 - axis].map((end) => (axis ? [end, i * step] : [i * step, end]));
      pen.lines([line], { stroke: i ? "grid" : "rule", width: i ? 1 : 1.5 });
      const [x, y] = pen.view.toScreen(line[0]);
      if (turn || (axis ? y > box.y + box.height - 22 || y < box.y + 26 : x < box.x + 36)) continue;
      const lettering = { colour: "muted", size: 10, offset: axis ? [17, 0] : [0, -9] };
      pen.text(line[0], fixed(i * step, Math.max(0, -Math.floor(Math.log10(step)))), lettering);
    }
  }
}

/** @param {Pen} pen @param {string[]} names across and up */
export function drawAxisNames({ context, view: { box } }, [across, up]) {
  const pen = new Pen(context, pixelView(box));
  const most = 0.6 * box.width;
  pen.text([box.width - 10, box.height - 26], `${across} →`, { bold: true, align: "right", most });
  pen.text([40, 32], `↑ ${up}`, { bold: true, align: "left", most });
}

/** The twelve edges of a box. @param {Extent} extent */
export function boxEdges(extent) {
  /** @param {number} bits */
  const corner = (bits) => [0, 1, 2].map((axis) => extent[(bits >> axis) & 1][axis]);
  return [0, 1, 2, 3, 4, 5, 6, 7].flatMap((bits) =>
    [1, 2, 4].filter((axis) => !(bits & axis)).map((axis) => [corner(bits), corner(bits | axis)]),
  );
}

/** @param {Pen} pen @param {Extent} extent @param {string[]} names */
export function drawBox(pen, extent, names) {
  const edges = boxEdges(extent);
  pen.lines(edges, { stroke: "rule", width: 1 });
  names.forEach((label, axis) =>
    pen.arrow(edges[axis][0], edges[axis][1], { stroke: "muted", width: 1, label, side: axis === 2 ? 14 : -14 }),
  );
}

/** A pane's name, in its top left corner. @param {Pen} pen @param {string} title */
export function drawTitle({ context, view: { box } }, title, line = 0) {
  new Pen(context, pixelView(box)).text([line ? 44 : 16, 12 + 18 * line], title, {
    colour: "muted",
    align: "left",
    most: box.width - 24,
  });
}
