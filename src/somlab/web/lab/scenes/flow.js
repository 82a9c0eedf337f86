// The perceptron's signal-flow graph, lit as far as the signal has come.
import { fixed } from "somlab/lab/dom.js";
import { between } from "somlab/lab/geometry.js";
import { Pen } from "somlab/lab/pen.js";
import { moving } from "somlab/lab/scenes/marks.js";
import { pixelView } from "somlab/lab/views.js";

const SUBSCRIPTS = "₀₁₂₃";

/** @param {CanvasRenderingContext2D} context @param {import("somlab/lab/views.js").Box} box @param {Moment} moment */
export function drawFlow(context, box, moment) {
  const { event, run, data, share } = moment;
  const pen = new Pen(context, pixelView(box));
  const [weights] = moving(moment, run.layers[0]);
  // While the weights change, neither the old sum nor the new one is theirs.
  const { sum, output, target } = event.phase === "turn" && share < 1 ? {} : (event.numbers ?? {});
  const sample = data.samples[event.sample ?? -1];
  const inputs = sample && [Number(run.settings.bias), ...sample];
  const [middle, radius] = [box.height / 2 + 8, Math.min(22, box.width / 19)];
  const [adder, sign, out] = [0.55, 0.73, 0.91].map((across) => [across * box.width, middle]);
  const gap = Math.min(110, (box.height - 70) / (weights.length - 0.6));
  /** @param {Point} at @param {string} above @param {string} inside @param {string | false} lit */
  function node(at, above, inside, lit) {
    pen.discs([at], radius, { fill: "paper", stroke: lit || "data", width: lit ? 2.5 : 1.2 });
    pen.text(at, inside, { bold: true, halo: false, most: 1.8 * radius });
    pen.text(at, above, { colour: "muted", offset: [0, -radius - 10] });
  }

  weights.forEach((weight, i) => {
    if (!i && !run.settings.bias) return;
    const at = [radius + 14, middle + gap * (i - (weights.length - 1) / 2)];
    const width = 1 + Math.min(5, 3 * Math.abs(weight));
    pen.lines([[at, adder]], { stroke: "vector", width, dashed: weight < 0, alpha: 0.75 });
    const label = between(at, adder, 0.42);
    // A slanting line is labelled on its outer side, and a level one above and below.
    const slant = Math.sign(Math.round(at[1] - middle));
    const lines = slant
      ? [
          [24, 28 * slant - 8],
          [24, 28 * slant + 8],
        ]
      : [
          [0, -14],
          [0, 14],
        ];
    const name = i ? `w${SUBSCRIPTS[i]}` : "b";
    const change = event.phase.endsWith("correction") ? event.vectors?.correction[i] : undefined;
    const note =
      change === undefined
        ? event.vectors?.terms && `gives ${fixed(event.vectors.terms[i])}`
        : `${change < 0 ? "−" : "+"} ${fixed(Math.abs(change))}`;
    pen.text(label, `${name} = ${fixed(weight)}`, { colour: "vector", bold: true, size: 13, offset: lines[0] });
    if (note)
      pen.text(label, note, {
        colour: change === undefined ? "ink" : "sample",
        bold: change !== undefined,
        offset: lines[1],
      });
    if (event.phase === "weighted-sum" && share < 1) pen.discs([between(at, adder, share)], 5, { fill: "sample" });
    node(
      at,
      i ? `x${SUBSCRIPTS[i]}` : "always",
      i ? (inputs ? fixed(inputs[i]) : "") : "1",
      event.phase === "pick" && i > 0 && "sample",
    );
  });
  pen.arrow(adder, [sign[0] - radius, middle], { stroke: "muted" });
  pen.arrow(sign, [out[0] - radius, middle], { stroke: "muted" });
  node(adder, "sum", sum === undefined ? "Σ" : fixed(sum), event.phase === "weighted-sum" && "sample");
  node(sign, "sign", "", event.phase === "sign" && "sample");
  pen.lines(
    [
      [
        [-0.55, 0.35],
        [0, 0.35],
        [0, -0.35],
        [0.55, -0.35],
      ].map(([x, y]) => [sign[0] + x * radius, middle + y * radius]),
    ],
    { stroke: "ink", width: 2 },
  );
  const judged = target !== undefined && (output === target ? "winner" : "sample");
  node(out, "output", output ? (output > 0 ? "+1" : "−1") : "", judged);
  if (judged)
    pen.text(out, `class ${target > 0 ? "+1" : "−1"} ${output === target ? "✓" : "✗"}`, {
      colour: judged,
      bold: true,
      offset: [0, radius + 14],
    });
}
