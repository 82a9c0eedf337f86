"""The other networks against their peers, as ratios taken in one run: python benchmarks/family.py"""

import warnings
from functools import partial

import numpy as np
import sklearn.linear_model
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from workloads import HEADER, median_seconds, show

import somlab

UNITS, FEATURES, STEPS, PEER_STEPS = 100, 16, 200_000, 20_000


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


def main():
    warnings.simplefilter("ignore")
    print(HEADER)
    rows = make_blobs(STEPS, FEATURES, centers=20, random_state=0)[0]
    for job, kind, loop in [
        ("competitive learning", somlab.CompetitiveLearning, numpy_hard),
        ("neural gas", somlab.NeuralGas, numpy_gas),
        ("growing neural gas", somlab.GrowingNeuralGas, numpy_growing_gas),
    ]:
        ours = median_seconds(partial(kind(UNITS, epochs=1).fit, rows))[0]
        theirs = median_seconds(partial(loop, rows[:PEER_STEPS]), warm=False)[0] * STEPS / PEER_STEPS
        show(job, ours, "a NumPy step loop", theirs, f"{ours / STEPS * 1e9:.0f} ns a step")

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1_000_000, 50))
    classes = (rows @ rng.normal(size=50) > 0).astype(int)
    models = somlab.Perceptron(max_epochs=5), sklearn.linear_model.Perceptron(max_iter=5, tol=None, shuffle=False)
    ours, theirs = (median_seconds(partial(model.fit, rows, classes))[0] for model in models)
    show("perceptron", ours, "scikit-learn", theirs, f"reads {5 * rows.nbytes / ours / 1e9:.0f} GB/s")

    for name, rows in {
        "noise": rng.normal(size=(2000, 10)),
        "clusters": make_blobs(2000, 10, centers=8, random_state=0)[0],
    }.items():
        ours, model = median_seconds(partial(somlab.Sammon().fit, rows))
        theirs, stress = median_seconds(partial(scipy_sammon, rows), 1, warm=False)
        show(f"Sammon, {name}", ours, "SciPy's L-BFGS", theirs, f"stress {model.stress_:.4f} against {stress:.4f}")


if __name__ == "__main__":
    main()
