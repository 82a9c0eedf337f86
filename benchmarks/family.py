"""The other networks against their peers, as ratios taken in one run: python benchmarks/family.py"""

import time
import warnings
from functools import partial

import numpy as np
import sklearn.linear_model
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

import somlab

UNITS, FEATURES, STEPS, PEER_STEPS = 100, 16, 200_000, 20_000


def seconds(job, repeats=3):
    """The best of a few runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def squared_gaps(x, units):
    gaps = x - units
    return gaps, np.einsum("ij,ij->i", gaps, gaps)


def numpy_hard(rows):
    units = rows[:UNITS].copy()
    for x, rate in zip(rows, np.linspace(1, 0, len(rows)), strict=True):
        gaps, squares = squared_gaps(x, units)
        winner = squares.argmin()
        units[winner] += rate * gaps[winner]


def age_edges(ages, winner, second):
    own = ages[winner]
    own += own > 0
    own[second] = 1
    own[own > 51] = 0
    ages[:, winner] = own


def numpy_gas(rows):
    units, ages, ranks = rows[:UNITS].copy(), np.zeros((UNITS, UNITS), int), np.empty(UNITS)
    rates, lambdas = np.geomspace(0.5, 0.005, len(rows)), np.geomspace(UNITS / 2, 0.01, len(rows))
    places = np.arange(UNITS)
    for x, rate, reach in zip(rows, rates, lambdas, strict=True):
        gaps, squares = squared_gaps(x, units)
        order = squares.argsort()
        ranks[order] = places
        units += (rate * np.exp(-ranks / reach))[:, None] * gaps
        age_edges(ages, *order[:2])


def numpy_growing_gas(rows):
    """A net at its full size, which leaves out the rare insertions and removals."""
    units, ages, errors = rows[:UNITS].copy(), np.zeros((UNITS, UNITS), int), np.zeros(UNITS)
    for x in rows:
        gaps, squares = squared_gaps(x, units)
        winner, second = np.argpartition(squares, 1)[:2]
        errors[winner] += squares[winner]
        linked = ages[winner].nonzero()[0]
        units[winner] += 0.2 * gaps[winner]
        units[linked] += 0.006 * gaps[linked]
        age_edges(ages, winner, second)
        errors *= 0.995


def scipy_sammon(rows):
    wanted = pdist(rows)

    def stress_and_slope(flat):
        places = flat.reshape(-1, 2)
        found = pdist(places)
        forces = squareform(1 / wanted - 1 / found)
        slope = 2 * (forces.sum(axis=1)[:, None] * places - forces @ places)
        return ((wanted - found) ** 2 / wanted).sum() / wanted.sum(), slope.ravel() / wanted.sum()

    # The slopes of a stress are tiny, and at its default gtol L-BFGS stops far from the minimum.
    start, options = PCA(2).fit_transform(rows).ravel(), {"gtol": 0, "maxiter": 100}
    return minimize(stress_and_slope, start, jac=True, method="L-BFGS-B", options=options).fun


def report(job, ours, peer, note=""):
    print(f"{job:28} ours {ours:7.3f} s   peer {peer:7.3f} s   {peer / ours:5.1f}x   {note}", flush=True)


def main():
    warnings.simplefilter("ignore")
    rows = make_blobs(STEPS, FEATURES, centers=20, random_state=0)[0]
    for kind, peer in [
        (somlab.CompetitiveLearning, numpy_hard),
        (somlab.NeuralGas, numpy_gas),
        (somlab.GrowingNeuralGas, numpy_growing_gas),
    ]:
        ours = seconds(partial(kind(UNITS, epochs=1).fit, rows))[0]
        report(kind.__name__, ours, seconds(partial(peer, rows[:PEER_STEPS]))[0] * STEPS / PEER_STEPS)

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1_000_000, 50))
    classes = (rows @ rng.normal(size=50) > 0).astype(int)
    peer = sklearn.linear_model.Perceptron(max_iter=5, tol=None, shuffle=False)
    times = [seconds(partial(model.fit, rows, classes))[0] for model in (somlab.Perceptron(max_epochs=5), peer)]
    report("Perceptron", *times)

    for name, rows in {
        "noise": rng.normal(size=(2000, 10)),
        "clusters": make_blobs(2000, 10, centers=8, random_state=0)[0],
    }.items():
        (ours, model), (peer, stress) = (
            seconds(partial(somlab.Sammon().fit, rows)),
            seconds(partial(scipy_sammon, rows), 1),
        )
        report(f"Sammon, {name}", ours, peer, f"stress {model.stress_:.4f} against {stress:.4f}")


if __name__ == "__main__":
    main()
