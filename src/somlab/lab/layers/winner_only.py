"""The phases of hard competitive learning and of the dot-product SOM."""

from collections.abc import Iterator

import numpy as np

from somlab.backends.cpu.products import ProductRows
from somlab.compute.compiler import Array
from somlab.core.competitive import DOT_RATE, HARD_RATE, DotLearner, HardLearner
from somlab.core.metrics import Metric, metric_named
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import CompetingLayer, Teller, ends
from somlab.lab.wording import degrees_between, distance_formula, move_formula, number, vector


class HardLayer(CompetingLayer[HardLearner]):
    def learner(self, state: State, metric: Metric) -> HardLearner:
        given = self.scenario
        return HardLearner(state.weights, metric, given.steps, ends(given.rate, given.last_rate, HARD_RATE))

    def phases(
        self, tell: Teller, x: Array, winner: int, learner: HardLearner, old: State, new: State
    ) -> Iterator[Event]:
        distances, rate, w = learner.scores[: learner.n_units], learner.rule.rates[0], old.weights[winner]
        yield tell(
            Phase.WINNER,
            "Pick the winner",
            f"Neuron {winner} wins, because no neuron is nearer to the sample.",
            formula=distance_formula(x, w, distances[winner]),
            scores=distances,
        )
        yield tell(
            Phase.MOVE,
            "Move the winner",
            f"The winner alone moves {number(100 * rate)}% of the way to the sample, so that it stands for it better."
            if rate
            else "The rate has fallen to zero, so the winner stays where it is.",
            formula=move_formula("c", number(rate), x, w, new.weights[winner]),
            **self.moved(winner, old, new),
        )


class DotLayer(CompetingLayer[DotLearner]):
    def learner(self, state: State, metric: Metric) -> DotLearner:
        given = self.scenario
        first = given.dot_rate if given.network == "both" else given.rate
        return DotLearner(state.weights, metric, given.steps, ends(first, given.last_rate, DOT_RATE))

    def metric(self, data: Data) -> Metric:
        return metric_named("cosine", np.ones(data.samples.shape[1]))

    def rows(self, data: Data) -> ProductRows:
        return ProductRows(data.samples, self.metric(data))

    def phases(
        self, tell: Teller, x: Array, winner: int, learner: DotLearner, old: State, new: State
    ) -> Iterator[Event]:
        products, rate = 0.0 - learner.scores[: learner.n_units], learner.rule.rates[0]
        m, summed, turned = old.weights[winner], learner.rule.summed, new.weights[winner]
        length, before, after = float(np.linalg.norm(summed)), degrees_between(m, x), degrees_between(turned, x)
        yield tell(
            Phase.WINNER,
            "Pick the winner",
            f"Neuron {winner} wins, because no neuron has a greater dot product with the sample.",
            formula=f"x · m = {vector(x)} · {vector(m)} = {number(products[winner])}",
            scores=products,
        )
        built = {"m": m, "x": x, "cx": rate * x, "sum": summed, "new": turned}
        formulas = [
            f"m = {vector(m)}, of length {number(np.linalg.norm(m).item())}",
            f"m + x = {vector(m)} + {vector(x)}",
            f"c x = {number(rate)} {vector(x)} = {vector(built['cx'])}",
            f"m + c x = {vector(m)} + {vector(built['cx'])} = {vector(summed)}",
            f"(m + c x) / |m + c x| = {vector(summed)} / {number(length)} = {vector(turned)}" if length else "m stays",
        ]
        for part, ((phase, title, caption), formula) in enumerate(zip(_CONSTRUCTION, formulas, strict=True), start=1):
            if phase == Phase.NORMALISE and not length:
                caption = "The sum is zero and has no direction, so the neuron keeps the one it had."
            yield tell(phase, f"{part}/6 {title}", caption, formula=formula, vectors=dict(list(built.items())[:part]))
        pull, hold = (float(np.linalg.norm(built[name])) for name in ("cx", "m"))
        unlearns = pull > hold
        yield tell(
            Phase.MOVE,
            "6/6 Move the neuron",
            f"The neuron's angle to the sample goes from {before:.1f}° to {after:.1f}°, "
            + (
                "and it un-learns: c x is longer than m, so the sample outweighs its old direction."
                if unlearns
                else "and its old direction counts at least as much as the sample, since c x is no longer than m."
            ),
            formula=f"|c x| = {number(pull)} {'>' if unlearns else '≤'} |m| = {number(hold)}; now m = {vector(turned)}",
            numbers={"angle_before": before, "angle_after": after, "unlearns": unlearns},
            **self.moved(winner, old, new),
        )


_CONSTRUCTION = [
    (Phase.DRAW_M, "Draw m", "The winner's vector m is drawn from the origin, because its direction is what it knows."),
    (Phase.ADD_X, "Add x at its tip", "The sample x is laid at the tip of m, which is how two vectors are added."),
    (Phase.SCALE_X, "Scale x by c", "x is scaled by the rate c, which sets how much this one sample counts."),
    (Phase.DRAW_SUM, "Draw m + c x", "The sum runs from the origin to the tip of c x, so it points between m and x."),
    (Phase.NORMALISE, "Normalise", "The sum is brought to length 1, so that no neuron can win by merely growing."),
]
