"""Telling from a run of a map, a growing gas or Sammon's mapping whether a lesson's effect appeared."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from somlab.compute.compiler import Array
from somlab.core.edges import link_table
from somlab.errors import counted
from somlab.lab.events import State
from somlab.lab.layers.kohonen import MapLayer
from somlab.lab.lessons.competition_verdicts import apart, final_winners, neurons_of_groups
from somlab.lab.lessons.lesson import MOST_STEPS_SEARCHED, Verdict
from somlab.lab.run import Run
from somlab.lab.wording import number

_CLOSE = 0.08  # a quarter of the distance between the spiral's turns, or less


def crossings(points: Array, edges: Array) -> int:
    """How many pairs of edges cross in the plane. Sharing an end is no crossing."""
    places = points[:, 0] + 1j * points[:, 1]
    start, end = places[edges.T]
    offsets, along = places - start[:, None], (end - start)[:, None]
    sides = np.sign(along.real * offsets.imag - along.imag * offsets.real).astype(np.int8)  # (edges, points)
    straddled = sides[:, edges[:, 0]] * sides[:, edges[:, 1]] < 0
    return int((straddled & straddled.T).sum()) // 2


def _map(run: Run) -> tuple[MapLayer, State]:
    [layer], [state] = run.layers.values(), run.state().values()
    assert isinstance(layer, MapLayer)
    return layer, state


def _crossings(run: Run) -> tuple[int, int, str]:
    layer, _ = _map(run)
    before, after = (crossings(run.state(t)[layer.name].weights, layer.grid.edges) for t in (0, run.steps))
    return before, after, f"The lattice starts with {counted(before, 'crossing')} and ends with {after:,}"


def unfolds(run: Run) -> Verdict:
    (before, after, evidence), (layer, state) = _crossings(run), _map(run)
    spread = (np.ptp(state.weights, axis=0) / np.ptp(run.data().samples, axis=0)).min()
    error = number(layer.error(state, run.data()))
    return Verdict(
        bool(before and not after and spread > 0.6),
        f"{evidence}. It spans {spread:.0%} of the data's width, with a quantization error of {error}.",
    )


def _face_down(weights: Array, rows: int, cols: int) -> float:
    """The share of the sheet's meshes that lie the other way up from most."""
    places = (weights[:, 0] + 1j * weights[:, 1]).reshape(rows, cols)
    falling, rising = places[1:, 1:] - places[:-1, :-1], places[1:, :-1] - places[:-1, 1:]
    clockwise = (falling.conj() * rising).imag < 0
    return min(int(clockwise.sum()), int((~clockwise).sum())) / max(clockwise.size, 1)


def twists(run: Run) -> Verdict:
    """Unlike a kink, a twist turns a good part of the sheet over; unlike a tangle, it has few crossings."""
    (before, after, evidence), (layer, state) = _crossings(run), _map(run)
    share = _face_down(state.weights, *layer.grid.shape)
    return Verdict(share > 0.15 and after < before / 20, f"{evidence}, and {share:.0%} of it lies face down.")


def is_dragged(run: Run) -> Verdict:
    _, after, evidence = _crossings(run)
    error, shuffled = (each.errors(run.steps)["kohonen"] for each in (run, Run(replace(run.scenario, order="random"))))
    return Verdict(
        after > 0 and error > 2 * shuffled,
        f"{evidence}. The quantization error is {number(error)}, and in random order {number(shuffled)}.",
    )


def _relief(run: Run) -> tuple[float, Array, str]:
    """The U-matrix's highest point over its lowest, and each unit's valley, or -1 on a ridge."""
    layer, state = _map(run)
    heights = layer.umatrix(state, run.data())
    low = heights < (heights.min() + heights.max()) / 2
    edges = layer.grid.edges[low[layer.grid.edges].all(axis=1)]
    valleys = connected_components(link_table(len(low), edges, np.zeros(len(edges), np.intp)))[1]
    evidence = f"The U-matrix runs from {number(heights.min())} to {number(heights.max())}"
    return heights.max() / max(heights.min(), 1e-12), np.where(low, valleys, -1), evidence


def ridges_separate_groups(run: Run) -> Verdict:
    relief, valleys, evidence = _relief(run)
    held = [set(valleys[list(units)]) - {-1} for units in neurons_of_groups(run, "kohonen")]
    return Verdict(
        relief > 4 and apart(held) and all(len(own) == 1 for own in held),
        f"{evidence}, and the {len(held)} groups lie in {counted(len(set().union(*held)), 'valley')}.",
    )


def has_no_ridge(run: Run) -> Verdict:
    relief, _, evidence = _relief(run)
    return Verdict(bool(relief < 2.5) and unfolds(run).appeared, f"{evidence}.")


def _own_and_unseen(run: Run) -> tuple[float, float, str]:
    own, unseen = run.errors(run.steps)["kohonen"], run.unseen_errors(run.steps)["kohonen"]
    return own, unseen, f"The error ends at {own:.3f} on the map's own samples, and at {unseen:.3f} on the unseen."


def memorises(run: Run) -> Verdict:
    own, unseen, evidence = _own_and_unseen(run)
    return Verdict(own < unseen / 10 and _crossings(run)[1] <= 5, evidence)


def memorises_in_a_tangle(run: Run) -> Verdict:
    (own, unseen, evidence), (_, after, _) = _own_and_unseen(run), _crossings(run)
    return Verdict(own < unseen / 10 and after > 5, f"{evidence} The chain has {counted(after, 'crossing')}.")


def generalises(run: Run) -> Verdict:
    own, unseen, evidence = _own_and_unseen(run)
    return Verdict(unseen / 1.5 < own < 1.5 * unseen and not _crossings(run)[1], evidence)


def keeps_similarity(run: Run) -> Verdict:
    (layer, _), data, units = _map(run), run.data(), final_winners(run, "kohonen")
    first, second = np.triu_indices(len(units), 1)
    on_map = layer.grid.distance(units[first], units[second])
    if np.ptp(on_map) == 0:
        return Verdict(False, "All the sites end on one unit.")
    agreement = np.corrcoef(on_map, layer.metric(data).pairwise(data.samples, data.samples)[first, second])[0, 1]
    evidence = f"Over all pairs of sites, distance on the map and dissimilarity have a correlation of {agreement:.2f}."
    return Verdict(bool(agreement > 0.7), evidence)


def finds_the_shape(run: Run) -> Verdict:
    """One piece of net for each piece of the data, close to all the samples, with no edge across empty ground."""
    state, data = run.state()["growing-gas"], run.data()
    assert state.edges is not None
    count, piece = connected_components(link_table(len(state.weights), state.edges, state.ages))
    served = [{0}] if data.groups is None else [set(piece[list(own)]) for own in neurons_of_groups(run, "growing-gas")]
    bridges = int((cdist(state.weights[state.edges].mean(axis=1), data.samples).min(axis=1) > _CLOSE).sum())
    error = run.errors(run.steps)["growing-gas"]
    return Verdict(
        count == len(served) and apart(served) and not bridges and error < _CLOSE,
        f"The net has {counted(len(piece), 'neuron')} in {counted(count, 'piece')}, and the data have {len(served)}. "
        f"Edges across a gap: {bridges}. The quantization error is {number(error)}.",
    )


def stress_falls(run: Run) -> Verdict:
    stress = [run.errors(t)["sammon"] for t in (*range(min(run.steps, MOST_STEPS_SEARCHED)), run.steps)]
    falls = bool((np.diff(stress) <= 1e-12).all())
    return Verdict(falls and stress[-1] < 0.05, f"The stress goes from {number(stress[0])} to {number(stress[-1])}.")


def shows_a_fold(run: Run) -> Verdict:
    stress, links = run.errors(run.steps)["sammon"], run.data().links
    assert links is not None
    count = crossings(run.state()["sammon"].weights, links)
    evidence = f"The stress ends at {number(stress)}, and the lattice shows {counted(count, 'crossing')}."
    return Verdict(stress < 0.005 and count > 0, evidence)
