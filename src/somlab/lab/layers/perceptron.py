"""The phases of a perceptron: online, batch, or one of the three that make two layers for exclusive or."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import as_rows
from somlab.core.perceptron import correct, weighted_sums
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import Layer, Teller
from somlab.lab.picking import on_offer
from somlab.lab.wording import added, degrees_between, number, vector

PERCEPTRONS = ("perceptron", "batch-perceptron", "or", "nand", "output")


def _hidden_targets(samples: Array) -> dict[str, Array]:
    """What the hidden perceptrons are taught. A coordinate above zero counts as true."""
    return {"or": samples.max(axis=1) > 0, "nand": samples.min(axis=1) <= 0}


class PerceptronLayer(Layer):
    usual_start = "first"
    needs_classes = True

    @property
    def batch(self) -> bool:
        return self.name == "batch-perceptron"

    def inputs(self, data: Data) -> Array:
        if self.name == "output":
            return np.where(np.column_stack(list(_hidden_targets(data.samples).values())), 1.0, -1.0)
        return data.samples

    def positive(self, data: Data) -> Array:
        """Whether each sample's output should be +1."""
        assert data.classes is not None
        return _hidden_targets(data.samples)[self.name] if self.name in ("or", "nand") else data.classes > 0

    def shape(self, data: Data) -> tuple[int, int]:
        return 1, 1 + self.inputs(data).shape[1]

    def begin(self, weights: Array) -> State:
        weights = weights if self.scenario.bias else np.append(0.0, weights[0, 1:])[None]
        return replace(super().begin(weights), pending=np.zeros(weights.size) if self.batch else None, streak=0)

    def wrong(self, state: State, data: Data) -> Array:
        return np.asarray((weighted_sums(as_rows(self.inputs(data)), state.weights[0]) > 0) != self.positive(data))

    def error(self, state: State, data: Data) -> float:
        """The share of all samples that get the wrong output."""
        return float(self.wrong(state, data).mean())

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        length = len(on_offer(data, self.scenario.train))
        return self._present(state, data, picks, range(length - done % length, len(picks) + 1, length))

    def _present(self, state: State, data: Data, picks: Array, pass_ends: range = range(0)) -> State:
        """A batch perceptron applies its summed corrections after as many picks as each of `pass_ends` says."""
        weights, pending = state.weights[0].copy(), None if state.pending is None else state.pending.copy()
        rows, positive, one = as_rows(self.inputs(data)[picks]), self.positive(data)[picks], float(self.scenario.bias)
        into, total, streak = weights if pending is None else pending, 0, state.streak or 0
        for start, stop in pairwise([0, *(pass_ends if self.batch else ()), None]):
            mistakes, reached = correct(rows[start:stop], positive[start:stop], one, weights, into, False)
            total, streak = total + mistakes, len(rows[start:stop]) - reached + (0 if mistakes else streak)
            if stop is not None:
                weights += into
                into[:] = 0
        return State(weights[None], state.wins + total, pending=pending, streak=streak)

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        x, w, picks = self.inputs(data)[sample], state.weights[0], np.array([sample])
        tell = partial(Event, t, layer=self.name, sample=sample, x=x)
        inputs, total = np.append(float(self.scenario.bias), x), weighted_sums(as_rows(x[None]), w).item()
        output, target = (1 if plus else -1 for plus in (total > 0, self.positive(data)[sample]))
        vectors = {"w": w, "inputs": inputs, "terms": w * inputs}
        numbers = {"sum": total, "angle": degrees_between(w[1:], x)}
        yield tell(
            Phase.WEIGHTED_SUM,
            "Take the weighted sum",
            "Each input is multiplied by its weight and all is added up, to find the sample's side of the boundary.",
            formula=f"w · x + b = {vector(w[1:])} · {vector(x)} {added(w[0])} = {number(total)}",
            vectors=vectors,
            numbers=numbers,
        )
        yield tell(
            Phase.SIGN,
            "Take the sign",
            f"The sum is {'above' if total > 0 else 'not above'} zero, so the output is {output:+}.",
            formula=f"c = sign({number(total)}) = {output:+}",
            vectors=vectors,
            numbers={**numbers, "output": output},
        )
        tell = partial(tell, numbers={**numbers, "output": output, "target": target})
        corrected, new = self._present(state, data, picks), self.advance(state, data, picks, t - 1)
        turns = not np.array_equal(new.weights, state.weights)
        yield tell(
            Phase.COMPARE,
            "Compare with the class",
            f"The output {output:+} is the sample's class, so there is nothing to correct."
            if output == target
            else f"The output is {output:+} but the sample's class is {target:+}, so the weights need a correction.",
            formula=f"{output:+} {'=' if output == target else '≠'} {target:+}",
            vectors=vectors,
            changes={} if output != target else {self.name: corrected if turns else new},
        )
        if output != target:
            yield from self._correction(tell, target, target * inputs, state, corrected, corrected if turns else new)
        if turns:
            anew = weighted_sums(as_rows(x[None]), new.weights[0]).item()  # the old sum is untrue of these weights
            yield tell(
                Phase.TURN,
                "Turn the boundary",
                "The pass is over, so its summed corrections are applied at once and the boundary turns with w."
                if self.batch
                else "The boundary turns with w, because it always stands at right angles to it.",
                formula=f"{vector(new.weights[0, 1:])} · x {added(new.weights[0, 0])} = 0",
                vectors={"old": w, "new": new.weights[0]},
                numbers={"sum": anew, "output": 1 if anew > 0 else -1, "target": target},
                changes={self.name: new},
            )

    def _correction(
        self, tell: Teller, target: int, correction: Array, old: State, corrected: State, shown: State
    ) -> Iterator[Event]:
        before, after = (state.weights[0] if state.pending is None else state.pending for state in (old, corrected))
        yield tell(
            Phase.CORRECTION,
            "Draw the correction",
            "The sum was too low, so the correction is the sample itself, which draws w towards it."
            if target > 0
            else "The sum was too high, so the correction is the sample reversed, which pushes w away from it.",
            formula=f"-c x' = {vector(correction)}",
            vectors={"old": before, "correction": correction},
        )
        yield tell(
            Phase.ADD_CORRECTION,
            "Add it",
            "The correction joins the others of this pass, because a batch changes the weights only at its end."
            if self.batch
            else "The correction is added to the weights, which moves this sample's sum towards the right sign.",
            formula=f"{vector(before)} + {vector(correction)} = {vector(after)}",
            vectors={"old": before, "correction": correction, "new": after},
            changes={self.name: shown} if np.array_equal(shown.weights, old.weights) else {},
        )
