"""A small simulated community table and one of measurements, for the tests of reading and placing."""

import numpy as np
import pandas as pd
import pytest

from somlab import AmbiguousTable
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read

SPECIES = [
    "Poa annua",
    "Carex nigra",
    "Juncus effusus",
    "Salix repens",
    "Briza media",
    "Silène enflée",
    "Rumex acetosa",
]


def community(sites=12, seed=0):
    """Counts of species with optima along one gradient. Every species is absent somewhere, and no site is empty."""
    rng = np.random.default_rng(seed)
    gradient, optima = np.sort(rng.uniform(size=sites)), np.linspace(0, 1, len(SPECIES))
    counts = rng.poisson(12 * np.exp(-((gradient[:, None] - optima) ** 2) / 0.04))
    names = pd.Index([f"S{number + 1}" for number in range(sites)], name="site")
    return pd.DataFrame(counts, names, SPECIES)


def measurements(samples=12, seed=0):
    values = np.random.default_rng(seed).normal([40, 17, 200, 4200], [5, 2, 14, 800], (samples, 4)).round(2)
    names = pd.Index([f"B{number + 1}" for number in range(samples)], name="id")
    return pd.DataFrame(values, names, ["length", "depth", "wing", "mass"])


def chemistry(samples=24, seed=0):
    values = np.random.default_rng(seed).lognormal(np.log([7, 400, 60, 20, 4, 0.3]), [0.05, *[0.6] * 5], (samples, 6))
    names = pd.Index([f"W{number + 1}" for number in range(samples)], name="sample")
    return pd.DataFrame(values.round(3), names, ["pH", "EC", "Ca", "Mg", "NO3", "Fe"])


def with_cell(table, row, column, text):
    table = table.astype(object)
    table.iloc[row, column] = text
    return table


def understood(folder, content, **options):
    """The table read from text or a frame, written as CSV."""
    path = folder / "table.csv"
    text = content.to_csv(lineterminator="\n") if isinstance(content, pd.DataFrame) else content
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read(path, ReadOptions(**options), warn_of_decisions=False)


def choices(folder, content, **options):
    """The readings that are offered for a table that raises a question."""
    with pytest.raises(AmbiguousTable) as doubt:
        understood(folder, content, **options)
    assert 1 <= len(doubt.value.choices) <= 4
    return doubt.value.choices


def assert_holds(table, expected):
    assert list(table.variables.columns) == list(expected.columns)
    assert list(table.variables.index) == list(expected.index)
    np.testing.assert_allclose(table.variables.to_numpy(), expected.to_numpy(float), rtol=1e-14)


def said(table):
    return "\n".join(table.decisions)
