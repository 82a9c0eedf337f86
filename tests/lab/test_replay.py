"""A fitted map's training, replayed, ends on that map."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somlab import SOM, SomlabError
from somlab.lab.events import Phase
from somlab.lab.replay import MOST_KEPT, MOST_ROWS, Replay, Replays, why_not

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


def survey(sites=30, species=8):
    place, best = np.linspace(0, 1, sites)[:, None], np.linspace(0, 1, species)
    counts = np.random.default_rng(0).poisson(20 * np.exp(-((place - best) ** 2) / 0.01))
    return pd.DataFrame(counts.astype(float)).add_prefix("species ").rename(index="site {}".format)


def with_gaps_and_an_empty_row():
    table = survey()
    table.iloc[3], table.iloc[5, 2] = np.nan, np.nan
    return table


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        *((survey(), {"scaling": "hellinger", "random_state": seed}) for seed in range(3)),
        (survey(), {"shape": (4, 4), "metric": "braycurtis", "toroidal": True}),
        (survey(), {"algorithm": "online", "neighborhood": "bubble", "grid": "rect"}),
        (survey(), {"epochs": 2, "feature_weights": np.arange(8)}),
        (with_gaps_and_an_empty_row(), {"scaling": "standardize"}),
        (with_gaps_and_an_empty_row(), {"algorithm": "batch"}),
        (np.random.default_rng(0).random((MOST_ROWS, 3)), {"shape": (3, 4)}),
    ],
)
def test_a_replay_ends_on_the_fitted_codebook_to_the_bit(table, settings):
    som = SOM(**settings).fit(table)
    [end] = Replay(som, table).state().values()
    assert_array_equal(end.weights, som.codebook_)


def test_a_large_sparse_table_ends_within_rounding():
    table = survey(400, 250)
    som = SOM((6, 7), scaling="hellinger").fit(table)
    assert_allclose(Replay(som, table).state()["kohonen"].weights, som.codebook_, rtol=0, atol=1e-10)


def test_the_phases_lead_through_the_turn_to_the_same_end():
    table, mirrored = survey(), 0
    for seed in range(4):
        som = SOM((2, 3), epochs=4, random_state=seed).fit(table)
        states = [(event.phase, event.changes["kohonen"]) for event in Replay(som, table).trace() if event.changes]
        assert_array_equal(states[-1][1].weights, som.codebook_)
        turn = [phase for phase, _ in states].index(Phase.FACE)
        before, after = (
            np.column_stack([state.weights, state.wins]).tolist() for _, state in states[turn - 1 : turn + 1]
        )
        assert sorted(before) == sorted(after)
        mirrored += before != after
    assert mirrored


def test_what_cannot_be_replayed_is_refused_in_a_sentence():
    table = survey()
    som = SOM((2, 3)).fit(table)
    assert why_not(som, MOST_ROWS) is None
    assert "4,096 samples" in why_not(som, MOST_ROWS + 1)
    assert "256 variables" in why_not(SOM.from_codebook(np.zeros((2, 257)), (1, 2)), 5)
    assert "1,024 units" in why_not(SOM.from_codebook(np.zeros((1025, 2)), (1, 1025)), 5)
    with pytest.raises(SomlabError, match="cannot be repeated"):
        Replay(som, table.iloc[1:])


def test_only_the_latest_replays_are_kept():
    table, replays = survey(), Replays()
    som = SOM((1, 2), epochs=1).fit(table)
    oldest, *others = (replays.add(som, table).rpartition("=")[2] for _ in range(MOST_KEPT + 1))
    assert all(replays.get(key) for key in others)
    with pytest.raises(SomlabError, match="no longer open"):
        replays.get(oldest)
