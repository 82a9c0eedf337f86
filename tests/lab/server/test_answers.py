import io
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from lab_driver import ask, runs_of

from somlab.lab.course.controls import controls
from somlab.lab.course.outline import RUNNABLE
from somlab.lab.scenario import NETWORKS
from somlab.lab.server import answers


def test_a_frame_holds_the_published_step():
    [frame] = ask("frames", lesson="hcl-intro", changes={"steps": 100}, times=[5])["frames"]
    assert [event["phase"] for event in frame["events"]] == ["pick", "winner", "move"]
    assert frame["events"][-1]["changes"]["hcl"]["weights"][0] == pytest.approx([0.8765, 0.2255], abs=6e-5)


def test_the_curves_are_the_rate_and_the_mean_distance_to_the_winner():
    history, samples = ask("history", lesson="poor-start"), runs_of("poor-start")[0].data().samples
    distances = np.linalg.norm(samples[:, None] - np.array(history["trails"]["hcl"])[:, None], axis=3)
    assert history["plots"]["Quantization error"]["hcl"] == pytest.approx(distances.min(axis=2).mean(axis=1), abs=1e-4)
    assert history["plots"]["Rate"]["hcl"][1:] == pytest.approx([(600 - t) / 599 for t in history["times"][1:]])
    assert history["verdict"]["appeared"]


@pytest.mark.parametrize("lesson", {lesson.scenario.network: name for name, lesson in RUNNABLE.items()}.values())
def test_questions_asked_at_once_get_the_answers_that_they_get_in_turn(lesson):
    """The page asks for a run's frames while its history is being worked out, on another thread."""

    def asked(kind):
        return ask(kind, lesson=lesson, changes={"steps": 40}, times=[*range(30, 41)])

    kinds = ["history", "frames", "frames", "history"]
    in_turn = [asked(kind) for kind in kinds]
    assert not any("error" in reply for reply in in_turn)
    answers._run.cache_clear()
    ask("run", lesson=lesson, changes={"steps": 40})
    with ThreadPoolExecutor(len(kinds)) as pool:
        assert [*pool.map(asked, kinds)] == in_turn


def test_the_shown_u_matrix_is_each_units_mean_distance_to_its_neighbours():
    run = ask("run", lesson="u-matrix", t=1000)
    state, edges = run["frames"][0]["events"][-1]["changes"]["kohonen"], np.array(run["lattice"]["edges"])
    lengths = np.linalg.norm(np.subtract(*np.array(state["weights"])[edges.T]), axis=1)
    expected = [lengths[(edges == unit).any(axis=1)].mean() for unit in range(64)]
    assert state["umatrix"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("network", NETWORKS)
def test_a_refusal_calls_a_setting_what_the_form_calls_it(network):
    for control in controls(network):
        if control["kind"] == "number":
            reply = ask("run", lesson="playground", changes={"network": network, control["name"]: -1})
            assert reply["error"].startswith(f"“{control['label']}” must be")


def test_the_picture_has_room_for_the_dot_construction():
    low, high = ask("run", lesson="dot-intro")["extent"]
    sums = [event.vectors["sum"] for event in runs_of("dot-intro")[0].trace() if "sum" in event.vectors]
    assert (np.greater(sums, low) & np.less(sums, high)).all()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"network": "kohonen", "start": "auto", "rows": 100, "cols": 100}, "1,024 at most"),
        ({"samples": [[0], [1]], "start": "auto"}, "two coordinates"),
        ({"edits": [{"after": 30, "neurons": {"hcl": [[0, 0]]}, "origins": {"hcl": [5]}}]}, "origins"),
    ],
)
def test_a_scenario_past_a_limit_is_refused_with_the_limit(changes, words):
    assert words in ask("run", lesson="hcl-intro", changes=changes)["error"]


@pytest.mark.parametrize(
    ("most", "changes"),
    [
        (1_000_000, lambda n: {"steps": n}),
        (20_000, lambda n: {"samples": [[0, 1]] * n}),
        (1000, lambda n: {"network": "sammon", "samples": [[0, 1]] * n, "steps": 1}),
        (1024, lambda n: {"units": n}),
        (256, lambda n: {"samples": [[0] * n]}),
        (500, lambda n: {"edits": [{"after": t, "neurons": {"neural-gas": [[0, 1]]}} for t in range(n)]}),
    ],
)
def test_each_limit_is_reached_and_not_passed(most, changes):
    assert "frames" in ask("run", lesson="playground", changes=changes(most))
    assert f"{most:,} at most" in ask("run", lesson="playground", changes=changes(most + 1))["error"]


@pytest.mark.parametrize("network", NETWORKS)
def test_every_data_layout_and_start_on_offer_runs(network):
    options = {control["name"]: [value for value, _ in control["options"] or []] for control in controls(network)}
    usual = {"network": network, "data": options["data"][0], "steps": 3}
    for name in set(options) & {"data", "start", "dot_start"}:
        for value in options[name]:
            assert "error" not in ask("run", lesson="playground", changes={**usual, name: value}), value


def saved(**request):
    return pd.read_csv(io.StringIO(ask("csv", **request)["text"]))


def test_a_saved_run_has_a_row_for_each_neuron_at_each_iteration():
    table = saved(lesson="hcl-intro")
    assert table.columns.tolist() == ["t", "sample", "layer", "rate", "neuron", "wins", "w1", "w2"]
    assert "".join(f"{sample:.0f}" for sample in table["sample"][1:]) == "0001000000001100100101000010110101111001"
    last = saved(lesson="poor-start", every=250).query("t > 0")
    assert last["t"].unique().tolist() == [250, 500, 600]
    assert last["wins"].tolist()[-6:] == [320, 40, 71, 63, 54, 52]
    assert saved(lesson="xor", variant=2).columns.tolist()[-4:] == ["mistakes", "b", "w1", "w2"]


def test_a_run_too_long_to_save_names_an_interval():
    request = {"lesson": "kohonen", "changes": {"steps": 2000, "rows": 32, "cols": 32}}
    assert "draw every 3 iterations" in ask("csv", **request)["error"]


def columns(text, **reading):
    return ask("columns", content=b64encode(text.encode()).decode(), reading=reading)


def test_a_flawed_cell_is_asked_about_and_row_numbers_are_offered_last():
    text = "id,a,b,c\n1,0.5,7,1.5\n2,1.5,,1.2.3\n3,2.5,9.5,2\n4,3,1,4\n"
    question = columns(text)["question"]
    assert "1.2.3" in question["message"]
    reply = columns(text, **question["choices"][0]["reading"])
    assert [column["name"] for column in reply["numbers"]] == ["a", "b", "c", "id"]
    assert reply["numbers"][1]["values"] == [7, None, 9.5, 1]
    assert "--" not in str([question, reply["notes"]])


@pytest.mark.parametrize("keyword", ["recipe", "compensate"])
def test_a_way_of_reading_that_names_a_file_is_refused(keyword, tmp_path):
    assert "name no file" in columns("a,b\n1,2\n", **{keyword: str(tmp_path / "mine")})["error"]


def test_a_value_below_a_detection_limit_is_half_of_it_and_said():
    reply = columns("a,c\n0.5,1.5\n1.5,<0.01\n2.5,2\n3,4\n")
    assert reply["numbers"][1]["values"] == [1.5, 0.005, 2, 4]
    assert "detection limit" in " ".join(reply["notes"])


@pytest.mark.parametrize(
    "text", ["", "a,b\n", "name,a\nx,1\ny,2\n", "\0\0\0\0", "a,b\n" + "1,2\n" * 20_001, "1,2," * 20_000], ids=range(6)
)
def test_a_file_that_will_not_do_gets_a_sentence(text):
    reply = columns(text)
    assert "numbers" not in reply
    assert (reply.get("error") or reply["question"]["message"]).endswith(".")


def test_a_file_without_a_header_keeps_its_first_row():
    assert [column["values"] for column in columns("0.5,1.5\n2.5,3.5\n4.5,0.25\n")["numbers"]] == [
        [0.5, 2.5, 4.5],
        [1.5, 3.5, 0.25],
    ]
