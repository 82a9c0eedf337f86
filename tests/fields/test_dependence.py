"""Successive steps are not independent, whichever door they come in by."""

import numpy as np
import pytest
import xarray as xr
from simulated_fields import naive_distances, simulated_pressure

from somlab import SOM, SomlabError, analyze, calibrate, compare_shapes, occurrence


@pytest.fixture(scope="module")
def field():
    return simulated_pressure(50)


@pytest.fixture(scope="module")
def som(field):
    return SOM((2, 2), algorithm="batch").fit(field)


def test_shapes_and_novelty_are_judged_on_stretches_of_time(som, field):
    stretches = np.arange(50).reshape(5, 10)
    twins = (SOM((2, 2), algorithm="batch").fit(field.drop_isel(time=each)) for each in stretches)
    distances = np.array(
        [naive_distances(field[each], twin.patterns()).min(axis=1) for each, twin in zip(stretches, twins, strict=True)]
    )
    scores = compare_shapes(som, field, [(2, 2)]).iloc[0]
    assert scores["held_out_error"] == pytest.approx(distances.mean())
    assert scores["standard_error"] == pytest.approx(distances.mean(axis=1).std(ddof=1) / np.sqrt(5))
    expected = calibrate(som, field, held_out=distances.ravel()).metadata_["novelty"]["distance"]
    assert calibrate(som, field).metadata_["novelty"]["distance"] == pytest.approx(expected)


def test_the_tests_for_tables_refuse_time_steps_and_match_other_samples_by_coordinates(som, field):
    with pytest.raises(SomlabError, match="independent samples"):
        analyze(som, field)
    members = field.drop_vars("time").rename(time="member")
    analysis = analyze(som, members[:, ::-1], n_clusters=2, shuffles=0)
    np.testing.assert_array_equal(analysis.study.match.unit, som.labels_)


def test_occurrence_counts_any_field_in_order_of_time(som, field):
    expected = np.zeros((4, 4), int)
    np.add.at(expected, (som.labels_[:-1], som.labels_[1:]), 1)
    shuffled = field[np.random.default_rng(0).permutation(50), ::-1]
    np.testing.assert_array_equal(occurrence(som, shuffled).transitions, expected)
    with pytest.raises(SomlabError, match="each step once"):
        occurrence(som, xr.concat([field, field], "time"))
