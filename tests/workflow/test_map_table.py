import shlex
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import polars
import pytest
from matplotlib import pyplot

import somlab
from somlab import Cancelled, Decision, Progress, SomlabError, SomlabWarning, load, map_table, read_table
from somlab.cli.main import main
from somlab.tables.demo import simulated_meadows

TABLE, ENV = simulated_meadows(24, 10)
QUICK = {"shape": (2, 3), "shuffles": 19, "figures": ()}
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture(autouse=True)
def _beside_the_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(Total=TABLE.sum(axis=1)).to_csv("survey.csv")
    ENV.to_csv("sites.csv")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_saved_result_is_byte_for_byte_what_its_command_writes(monkeypatch):
    result = map_table("survey.csv", "sites.csv", **QUICK | {"figures": ["svg"]}, radius=(2, 0.5), clusters=np.int64(3))
    assert not Path("survey-map").exists()
    assert result.save("library") == Path("library")
    monkeypatch.setattr(sys, "argv", shlex.split(result.command))
    with pytest.raises(SystemExit, match="0"):
        main()
    assert Path("figures/overview.svg") in contents("library")
    assert contents("library") == contents("survey-map")
    np.testing.assert_array_equal(load("library/model.somlab").codebook_, result.som.codebook_)
    assert list(read_table("survey.csv", recipe=result.recipe)) == list(result.analysis.table) == list(TABLE)


@pytest.mark.parametrize("kind", ["pandas", "polars", "array"])
def test_data_in_memory_gives_the_files_map_and_a_call_that_repeats_it(kind):
    given = {"pandas": TABLE, "polars": polars.from_pandas(TABLE.reset_index()), "array": TABLE.to_numpy()}[kind]
    env = ENV.reset_index(drop=True) if kind == "array" else ENV[::-1]
    result = map_table(given, env, scaling="hellinger", **QUICK)
    of_files = map_table("survey.csv", "sites.csv", **QUICK)
    np.testing.assert_array_equal(result.som.codebook_, of_files.som.codebook_)
    np.testing.assert_allclose(result.tables["environment"]["effect"], of_files.tables["environment"]["effect"])
    again = eval(result.command, {"somlab": somlab, "table": given, "env": env})
    assert again.options == result.options


@pytest.mark.usefixtures("blank_pictures")
def test_a_result_from_memory_replaces_no_other():
    first, second = (map_table(rows, **QUICK) for rows in (TABLE, TABLE[4:]))
    assert [first.save(), second.save()] == [Path("table-map"), Path("table-map-2")]
    with pytest.raises(SomlabError, match="another input"):
        second.save("table-map")


def test_events_give_each_decision_once_and_each_stage_in_order(recwarn):
    events = []
    result = map_table("survey.csv", on_event=events.append, output="out", **QUICK)
    assert [event.text for event in events if isinstance(event, Decision)] == result.decisions
    assert any("Total" in decision for decision in result.decisions)
    stages = list(dict.fromkeys(event.stage for event in events if isinstance(event, Progress)))
    assert (stages[:2], stages[-2:]) == (["Reading", "Training"], ["Drawing figures", "Writing"])
    assert result.folder == Path("out")
    assert SomlabWarning not in [each.category for each in recwarn]


def test_without_a_listener_decisions_are_warnings_at_the_call():
    with pytest.warns(SomlabWarning) as warned:
        result = map_table("survey.csv", **QUICK)
    assert [(str(each.message), each.filename) for each in warned] == [(text, __file__) for text in result.decisions]


@pytest.mark.parametrize("stage", ["Reading", "Training", "Refitting", "Drawing figures", "Writing"])
def test_cancelling_stops_at_once_and_leaves_no_file(stage):
    cancel, late = threading.Event(), []

    def watch(event):
        late.extend([event] * cancel.is_set())
        if getattr(event, "stage", None) == stage:
            cancel.set()

    with pytest.raises(Cancelled):
        map_table("survey.csv", output="out", on_event=watch, cancel=cancel, **QUICK)
    assert (late, sorted(path.name for path in Path().iterdir())) == ([], ["sites.csv", "survey.csv"])


def test_a_finished_result_no_longer_obeys_its_cancel_event():
    cancel = threading.Event()
    result = map_table(TABLE, clustering="populations", clusters=2, cancel=cancel, **QUICK)
    cancel.set()
    assert result.analysis.indicators["p_value"].count() == TABLE.shape[1]


def test_runs_in_threads_keep_to_themselves():
    def run(seed, folder):
        heard, options = [], QUICK | {"drop": TABLE.columns[seed], "seed": seed, "clusters": 1 + seed}
        result = map_table("survey.csv", output=folder, on_event=heard.append, **options)
        return contents(result.folder), [event for event in heard if isinstance(event, Decision)]

    alone = [run(seed, f"alone{seed}") for seed in range(2)]
    state = dict(matplotlib.rcParams), pyplot.get_fignums(), warnings.showwarning
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, range(2), ["first", "second"])) == alone
    assert (dict(matplotlib.rcParams), pyplot.get_fignums(), warnings.showwarning) == state


def test_a_subjects_number_is_not_trained_on():
    sizes = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 3)), TABLE.index, ["mass", "length", "girth"])
    sizes.assign(tank=np.arange(24) * 7 % 12 + 100).to_csv("tanks.csv")
    assert "tank" in map_table("tanks.csv", **QUICK).analysis.table
    result = map_table("tanks.csv", subject="tank", **QUICK)
    assert (list(result.analysis.table), result.analysis.study.descriptors.count("tank")) == (list(sizes), 12)
    assert result.recipe.columns["tank"] != "variable"


def test_own_labels_of_the_units_get_the_whole_result():
    result = map_table(TABLE, clustering=pd.Series(list("aabbcc")), **QUICK)
    assert result.tables["units"]["cluster"].tolist() == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3}, "did you mean 'clusters'"),
        ({"sheet_name": "a"}, "did you mean 'sheet'"),
        ({"shape": (0, 3)}, "such as 6x4"),
        ({"shape": 6}, "such as 6x4"),
        ({"epochs": 2.5}, "--epochs cannot be 2.5"),
        ({"radius": (3, 2, 1)}, "FIRST,LAST"),
        ({"figures": ["gif"]}, "png,svg,pdf"),
    ],
)
def test_a_wrong_option_is_named_before_any_reading(options, message):
    with pytest.raises(SomlabError, match=message):
        map_table("absent.csv", **options)


def test_a_few_extreme_concentrations_do_not_hide_two_kinds_of_water():
    rng, saline = np.random.default_rng(0), np.arange(200) % 2
    logs = pd.DataFrame(rng.normal(3 * saline[:, None], 0.4, (200, 4)), columns=["Na", "Cl", "Mg", "SO4"])
    logs[:6] += 3
    result = map_table(np.exp(logs) * [1, 1e-3, 10, 1], **QUICK | {"shape": (4, 5), "clusters": 2})
    assert result.som.scaling == "log,standardize"
    assert (result.tables["samples"]["cluster"].to_numpy()[6:] % 2 == saline[6:]).mean() in (0, 1)
    assert map_table(logs, **QUICK).som.scaling == "standardize"


def test_named_clusters_reach_the_tables_and_the_findings_and_the_command_repeats_them():
    names = ['Wet, "rich"', "", "Dry"]
    result = map_table("survey.csv", **QUICK, clusters=3, cluster_names=names)
    samples = result.tables["samples"]
    assert samples["cluster_name"].tolist() == [names[cluster - 1] for cluster in samples["cluster"]]
    assert any(sentence.startswith("Cluster 3 (Dry; ") for sentence in result.findings)
    typed = next(word for word in shlex.split(result.command) if word.startswith("--cluster-names="))
    assert result.options.of_keywords({"cluster_names": typed.partition("=")[2]}).cluster_names == tuple(names)
    result.som.save("model.somlab")
    assert somlab.place(load("model.somlab"), TABLE)["cluster_name"].tolist() == samples["cluster_name"].tolist()
    with pytest.raises(SomlabError, match="3 names for 2 clusters"):
        map_table("survey.csv", **QUICK, clusters=2, cluster_names=names)
