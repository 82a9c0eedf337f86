"""`partial_fit` of the networks without a lattice."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from somlab import CompetitiveLearning, DotProductSOM, GrowingNeuralGas, NeuralGas, SomlabError, SomlabWarning, load

ROWS = np.random.default_rng(0).normal(size=(1200, 3))
NETWORKS = [CompetitiveLearning(6), DotProductSOM(6), NeuralGas(6), GrowingNeuralGas(6, insert_every=70, max_age=5)]
each_network = pytest.mark.parametrize("network", NETWORKS, ids=lambda network: type(network).__name__)


@each_network
def test_a_stream_that_is_saved_between_its_parts_equals_one_fit(network, tmp_path):
    start = ROWS[: 2 if isinstance(network, GrowingNeuralGas) else 6]
    network = clone(network).set_params(init=start, order="sequential", epochs=1, learning_rate=(0.5, 0.05))
    whole = clone(network).fit(ROWS)  # 200 rows a unit, so the rates fall alike
    for part in np.split(ROWS, [1, 130, 333, 1100]):
        network.partial_fit(part).save(tmp_path / "stream.somlab")
        network = load(tmp_path / "stream.somlab")
    for name in vars(whole).keys() & {"codebook_", "wins_", "n_steps_", "edges_", "edge_ages_", "errors_"}:
        np.testing.assert_allclose(getattr(network, name), getattr(whole, name), rtol=1e-12, err_msg=name)


@each_network
def test_after_a_short_fit_it_goes_on_gently_and_follows_a_drift(network):
    network = clone(network).set_params(epochs=1).fit(ROWS[:500] + 3)
    before, drifted = network.codebook_, ROWS + np.array([3, 3, -3])
    error = network.quantization_error(drifted)
    moves = np.abs(network.partial_fit(ROWS[500:501] + 3).codebook_ - before)
    assert 0 < moves.max() < (0.5 if isinstance(network, GrowingNeuralGas) else 0.1)
    assert network.partial_fit(drifted).quantization_error(drifted) < error / 2


@each_network
def test_a_released_model_goes_on_learning(network):
    model = load(Path(__file__).parents[1] / "storage" / "released" / f"{type(network).__name__}.somlab")
    rows, steps = model.scaler_.inverse_transform(np.tile(model.codebook_, (100, 1)) + 0.3), model.n_steps_
    error = model.quantization_error(rows)
    assert model.partial_fit(rows).quantization_error(rows) < error
    assert model.n_steps_ == steps + len(rows)


def test_a_rate_that_has_reached_zero_is_pointed_out():
    with pytest.warns(SomlabWarning, match="move nothing"):
        CompetitiveLearning(3, learning_rate=(1, 0)).fit(ROWS).partial_fit(ROWS)


def test_a_bad_part_or_a_damaged_model_changes_nothing():
    gas = NeuralGas(4).partial_fit(ROWS)
    before = gas.codebook_.copy()
    with pytest.raises(SomlabError, match="infinite"):
        gas.partial_fit([[0, 1, np.inf]])
    gas.edges_ = gas.edges_ + 4
    with pytest.raises(SomlabError, match="edges_ does not fit"):
        gas.partial_fit(ROWS)
    np.testing.assert_array_equal(gas.codebook_, before)
