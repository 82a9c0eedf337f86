"""What the trace shows is what the library runs."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import somlab
from somlab import SomlabError
from somlab.lab.events import Phase, to_json
from somlab.lab.run import MOST_KEYFRAMES, Run
from somlab.lab.scenario import NETWORKS, Edit, Scenario

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
ROWS = np.random.default_rng(0).normal(size=(30, 5))


def scenario_for(network, **settings):
    data = "bowl" if network == "sammon" else "two-classes"
    return Scenario(network, data, **{"steps": 130, **settings})


def played(run):
    """The end state as a viewer gets it: by applying each event's changes, and never asking the run."""
    states = {}
    for event in run.trace():
        states |= event.changes
    return states


@pytest.mark.parametrize(
    ("network", "kind", "settings"),
    [
        ("hcl", somlab.CompetitiveLearning, {}),
        ("dot", somlab.DotProductSOM, {}),
        ("neural-gas", somlab.NeuralGas, {}),
        ("growing-gas", somlab.GrowingNeuralGas, {"n_units": 19}),
    ],
)
def test_the_trace_ends_where_fit_does(network, kind, settings):
    run = Run(Scenario(network, samples=ROWS.tolist(), steps=330, units=19))
    fitted = kind(init=run.state(0)[network].weights, order=run.picks(), **settings).fit(ROWS)
    traced = played(run)[network]
    assert_array_equal(traced.weights, fitted.codebook_)
    assert_array_equal(traced.wins, fitted.wins_)
    assert_array_equal(traced.edges, getattr(fitted, "edges_", None))


@pytest.mark.parametrize(("grid", "neighborhood"), [("hex", "gaussian"), ("rect", "bubble")])
def test_the_traced_map_ends_where_fit_does(grid, neighborhood):
    settings = {"grid": grid, "neighborhood": neighborhood}
    scenario = Scenario("kohonen", samples=ROWS.tolist(), steps=120, rows=4, cols=5, **settings)
    # SOM shuffles each pass with NumPy's generator.
    order = np.random.default_rng(5).permuted(np.tile(np.arange(30), (4, 1)), axis=1).ravel()
    run = Run(scenario, order)
    start, rng = run.state(0)["kohonen"].weights, np.random.default_rng(5)
    som = somlab.SOM((4, 5), algorithm="online", epochs=4, init=start, random_state=rng, **settings).fit(ROWS)
    assert_allclose(played(run)["kohonen"].weights, som.codebook_, rtol=0, atol=1e-12)


@pytest.mark.parametrize("bias", [True, False])
def test_the_traced_perceptrons_end_where_fit_does(bias):
    classes = np.where(ROWS[:, 0] * ROWS[:, 1] > 0, 1, -1)
    drawn = {"samples": ROWS.tolist(), "classes": classes.tolist()}
    traced = played(Run(Scenario("both-perceptrons", steps=120, order="sequential", bias=bias, **drawn)))
    for layer, algorithm in [("perceptron", "online"), ("batch-perceptron", "batch")]:
        fitted = somlab.Perceptron(algorithm=algorithm, max_epochs=4, fit_intercept=bias).fit(ROWS, classes)
        assert_array_equal(traced[layer].weights[0], np.append(fitted.intercept_, fitted.coef_))
        assert traced[layer].wins[0] == sum(fitted.mistakes_[0])


def test_lvq_follows_sato_and_yamadas_rule():
    run = Run(scenario_for("lvq", units=5))
    data, weights, classes = run.data(), run.state(0)["lvq"].weights.copy(), np.array([1, -1, 1, -1, 1])
    for rate, sample in zip(np.linspace(0.3, 0, run.steps), run.picks(), strict=True):
        x, own = data.samples[sample], classes == data.classes[sample]
        squares = ((weights - x) ** 2).sum(axis=1)
        right, wrong = (np.where(side, squares, np.inf).argmin() for side in (own, ~own))
        total = squares[right] + squares[wrong]
        f = 1 / (1 + np.exp(-2 * (squares[right] - squares[wrong]) / total))
        weights[right] += rate * 4 * f * (1 - f) * squares[wrong] / total * (x - weights[right])
        weights[wrong] -= rate * 4 * f * (1 - f) * squares[right] / total * (x - weights[wrong])
    assert_allclose(played(run)["lvq"].weights, weights, atol=1e-12)


def test_the_traced_sammon_mapping_ends_where_fit_does():
    run = Run(Scenario("sammon", samples=ROWS.tolist(), steps=25))
    fitted = somlab.Sammon(init=run.state(0)["sammon"].weights, max_iter=25, tol=0).fit(ROWS)
    assert_array_equal(played(run)["sammon"].weights, fitted.embedding_)
    assert run.errors(25)["sammon"] == pytest.approx(fitted.stress_)


@pytest.mark.parametrize("network", NETWORKS)
def test_each_iterations_changes_lead_to_the_state_that_seeking_gives(network):
    run, sought, states = Run(scenario_for(network)), Run(scenario_for(network)), {}
    backwards = {t: to_json(sought.state(t)) for t in range(run.steps, -1, -1)}
    for t in range(run.steps + 1):
        for event in run.events(t):
            states |= event.changes
            assert event.caption.endswith(".")
            assert ". " not in event.caption
            json.dumps(to_json(event), allow_nan=False)
        assert to_json(states) == backwards[t]


@pytest.mark.parametrize(
    ("network", "t", "phases"),
    [
        ("hcl", 1, "pick winner move"),
        ("dot", 1, "pick winner draw-m add-x scale-x draw-sum normalise move"),
        ("both", 1, "pick winner move winner draw-m add-x scale-x draw-sum normalise move together"),
        ("kohonen", 0, "initial units-from-samples"),
        ("kohonen", 1, "pick distances winner neighbourhood move"),
        ("neural-gas", 1, "pick rank move link"),
        ("growing-gas", 99, "pick best-two add-error move link"),
        ("growing-gas", 100, "pick best-two add-error move link insert"),
        ("sammon", 1, "measure flatten"),
        ("batch-map", 1, "assign average smooth"),
        ("lvq", 1, "pick rivals attract repel"),
    ],
)
def test_the_phases_of_an_iteration(network, t, phases):
    assert [event.phase for event in Run(scenario_for(network)).events(t)] == phases.split()


def test_a_perceptron_corrects_only_when_it_is_wrong():
    run = Run(Scenario("perceptron", "six-points", order="sequential", bias=False))
    right, wrong = run.events(1), run.events(2)
    assert [event.phase for event in right] == ["pick", "weighted-sum", "sign", "compare"]
    assert [event.phase for event in wrong[4:]] == ["correction", "add-correction", "turn"]
    assert_allclose(list(wrong[5].vectors.values()), [[0, 0.2, 0.9], [0, 0.6, -0.5], [0, 0.8, 0.4]])


@pytest.mark.parametrize("network", ["hcl", "kohonen", "neural-gas", "growing-gas"])
def test_the_numbers_of_an_event_are_those_of_its_step(network):
    run = Run(scenario_for(network, steps=900, units=20))
    for t in (1, 450, 890):
        old, events = run.state(t - 1)[network].weights, run.events(t)
        scored, move = events[1], next(event for event in events if event.phase == Phase.MOVE)
        assert_allclose(scored.scores, np.linalg.norm(old - scored.x, axis=1))
        assert (scored.winner, move.rate) == (scored.scores.argmin(), run.rates(t)[network])
        pulls = move.rate * (np.arange(len(old)) == move.winner) if move.pulls is None else move.pulls
        assert_allclose(move.changes[network].weights, old + pulls[:, None] * (move.x - old), atol=1e-15)
        if move.ranks is not None:
            assert_array_equal(move.ranks, scored.scores.argsort().argsort())


def test_a_long_run_keeps_few_keyframes():
    run = Run(Scenario(data="square", steps=1_000_000))
    assert run.events(999_999)[-1].changes["hcl"].wins.sum() == 999_999
    assert len(run.keyframes) <= MOST_KEYFRAMES + 1


def test_a_scenario_survives_json():
    scenario = Scenario(neurons={"hcl": [[0.0, 1.0]]}, edits=[Edit(3, samples=[[1.0, 2.0]])])
    assert Scenario.from_json(json.loads(json.dumps(scenario.to_json()))) == scenario


def test_a_run_goes_on_from_an_edit():
    plain = scenario_for("hcl", units=2)
    edit = Edit(70, samples=[[5, 5]], neurons={"hcl": [[4, 4], [-9, -9]]}, origins={"hcl": [-1, 0]})
    before, run = Run(plain), Run(replace(plain, edits=[edit]))
    assert to_json(run.state(69)) == to_json(before.state(69))
    assert run.events(70)[-1].phase == Phase.EDITED
    end = played(run)["hcl"]
    assert_allclose(end.weights, [[5, 5], [-9, -9]], atol=1e-5)
    assert end.wins.tolist() == [60, before.state(70)["hcl"].wins[0]]


@pytest.mark.parametrize("network", ["neural-gas", "growing-gas"])
def test_edges_follow_their_neurons_through_an_edit(network):
    plain = scenario_for(network, steps=700)
    old = Run(plain).state(600)[network]
    kept = list(range(1, len(old.weights)))
    edit = Edit(600, neurons={network: [*old.weights[kept].tolist(), [0, 0]]}, origins={network: [*kept, -1]})
    run = Run(replace(plain, edits=[edit]))
    assert run.state(600)[network].edges.tolist() == [[a - 1, b - 1] for a, b in old.edges.tolist() if a > 0]
    assert np.isfinite(run.state()[network].weights).all()


@pytest.mark.parametrize("network", ["hcl", "dot", "neural-gas", "growing-gas"])
def test_one_neuron_on_one_sample_at_the_origin(network):
    run = Run(Scenario(network, samples=[[0, 0]], neurons={network: [[0, 0]]}, steps=101))
    json.dumps(to_json([*run.trace(), run.errors(101)]), allow_nan=False)


@pytest.mark.parametrize(("data", "metric"), [("square", "cosine"), ("bowl", "correlation")])
def test_an_angle_is_taken_with_as_few_features_as_let_it_vary(data, metric):
    scores = Run(Scenario("kohonen", data, metric=metric)).events(1)[1].scores
    assert len(np.unique(scores.round(6))) > 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"colour": 1}, "no setting 'colour'"),
        ({"network": "som"}, "network must be one of"),
        ({"steps": 10**9}, "at most"),
        ({"steps": "7"}, "whole number"),
        ({"seed": -1}, "whole number"),
        ({"rate": 1.5}, "from 0 to 1"),
        ({"rate": float("nan")}, "from 0 to 1"),
        ({"network": "kohonen", "rows": 100, "cols": 100}, "at most"),
        ({"network": "neural-gas", "units": 1000, "steps": 10**6}, "too long"),
        ({"network": "perceptron"}, "needs a class"),
        ({"network": "kohonen", "start": "lopsided"}, "must be one of"),
        ({"network": "kohonen", "neurons": {"kohonen": [[0, 0]]}}, "exactly 36"),
        ({"data": "bowl", "start": "lopsided"}, "need 3"),
        ({"data": "square", "metric": "braycurtis"}, "negative"),
        ({"network": "kohonen", "data": "square", "metric": "correlation"}, "only be 0 or 2"),
        ({"network": "batch-map", "samples": [[1], [-2]], "metric": "cosine"}, "only be 0 or 2"),
        ({"samples": []}, "one or more points"),
        ({"samples": [[1, 2], [3]]}, "same number"),
        ({"samples": [[1, None]]}, "finite"),
        ({"samples": [[1, 2]], "classes": [0]}, "1 classes"),
        ({"neurons": {"dot": [[0, 0]]}}, "layer must be"),
        ({"neurons": [[0, 0]]}, "by layer"),
        ({"edits": [{}]}, "after"),
        ({"edits": [{"after": 1, "samples": [[1, 2, 3]]}]}, "2 coordinates"),
        ({"edits": [{"after": 1, "neurons": {"hcl": [[0, 0]]}, "origins": {"hcl": [6]}}]}, "origins"),
    ],
)
def test_a_bad_scenario_is_refused_in_a_sentence(settings, message):
    with pytest.raises(SomlabError, match=message):
        Run(Scenario.from_json(settings)).state()
