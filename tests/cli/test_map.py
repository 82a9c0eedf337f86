import html
import re
import shlex
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from somlab import SOM, load, read_table
from somlab.cli.main import main
from somlab.cli.messages import compilation_notice
from somlab.tables.demo import simulated_meadows

QUICK = ("--shuffles=9", "--figures=none")
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture
def somlab(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["somlab", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def result(name):
    return pd.read_csv(name, index_col=0)


def test_doubs_shows_the_rivers_order_and_equals_the_library(somlab, reference_data, tmp_path):
    table = reference_data / "doubs_fish.csv"
    status, out, err = somlab("map", table, "--env", reference_data / "doubs_env.csv", "--shuffles=19", "--figures=svg")
    assert status == 0
    assert "chose hellinger" in err
    assert err.count("'8'") == 1
    assert "Sample 8 is empty" in out
    samples, som = result("doubs_fish-map/samples.csv"), load("doubs_fish-map/model.somlab")
    np.testing.assert_array_equal(som.codebook_, SOM(scaling="hellinger").fit(read_table(table)).codebook_)
    np.testing.assert_array_equal(samples["unit"], som.labels_)
    assert som.metadata_["unit_clusters"] == result("doubs_fish-map/units.csv")["cluster"].tolist()
    placed = samples.drop(8)
    assert spearmanr(pdist(placed.index.to_numpy()[:, None]), pdist(som.positions_[placed["unit"]])).statistic > 0.5
    assert result("doubs_fish-map/environment.csv").loc["dfs", "q_value"] < 0.01
    assert (tmp_path / "doubs_fish-map" / "figures" / "umatrix.svg").is_file()


@pytest.mark.usefixtures("blank_pictures")
def test_penguins_are_standardised_and_their_units_come_back_in_grams(somlab, reference_data):
    status, _, err = somlab("map", reference_data / "penguins.csv", "-o", "out", "--shape=4x6", *QUICK)
    assert (status, "chose standardize" in err) == (0, True)
    assert (result("out/samples.csv")["unit"] < 0).value_counts().tolist() == [342, 2]
    assert result("out/units.csv")["body_mass_g"].between(2700, 6300).all()
    assert result("out/counts_by_cluster.csv").loc["species"].set_index("class").sum(axis=1).tolist() == [151, 68, 123]


def test_one_workbook_gives_a_figure_its_caption_and_methods_with_their_sources(somlab, tmp_path):
    table, env = simulated_meadows(24, 14)
    with pd.ExcelWriter("survey.xlsx") as book:
        table.to_excel(book, sheet_name="counts")
        env[::-1].to_excel(book, sheet_name="sites")
    assert somlab("map", "survey.xlsx", "--sheet=counts", "--env-sheet=sites", "--shuffles=19", "--figures=pdf")[0] == 0
    assert result("survey-map/environment.csv").loc["moisture", "q_value"] < 0.01
    text, samples = (tmp_path / "survey-map" / "methods.txt").read_text("utf-8"), result("survey-map/samples.csv")
    assert f"cross-validation, the quantization error was {samples['held_out_distance'].mean():.3g} " in text
    assert 0.01 < samples["distance"].min() < samples["held_out_distance"].min()
    cited = set(re.findall(r"(\w+)(?: and \w+| et al\.)? (\d{4})[);]", text))
    assert cited == set(re.findall(r"^(\w+), [^(]+\((\d{4})\)\.", text, re.MULTILINE))
    assert len(cited) >= 9
    assert "(c) Numeric descriptors" in text
    points = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "survey-map/figures/overview.pdf").read_bytes())[1]
    assert 165 < float(points) / 72 * 25.4 <= 181


@pytest.mark.usefixtures("blank_pictures")
def test_the_settings_in_the_methods_repeat_the_map_and_your_own_clusters_get_the_report(somlab, tmp_path):
    simulated_meadows(24, 14)[0].to_csv("t.csv")
    assert somlab("map", "t.csv", "-o", "first", *QUICK)[0] == 0
    text = (tmp_path / "first" / "methods.txt").read_text("utf-8")
    pattern = (
        r"of (\d+) by (\d+) hex.* for (\d+) epochs.* from (\S+) to (\S+) and the learning rate from (\S+) to (\S+),"
    )
    flags = "--shape={}x{} --epochs={} --radius={},{} --learning-rate={},{}".format(*re.search(pattern, text).groups())
    units = result("first/units.csv")
    units.assign(cluster=units["col"] % 3 + 1)[::-1].to_csv("mine.csv", sep=";")
    assert somlab("map", "t.csv", "-o", "second", "--clustering=mine.csv", *flags.split(), *QUICK)[0] == 0
    pd.testing.assert_frame_equal(result("second/units.csv"), units.assign(cluster=units["col"] % 3 + 1))
    assert somlab("map", "t.csv", "-o", "third", "--radius=3,1", "--learning-rate=0.1", *QUICK)[0] == 0
    asked = SOM(scaling="hellinger", radius=(3, 1), learning_rate=0.1).fit(read_table("t.csv"))
    np.testing.assert_array_equal(load("third/model.somlab").codebook_, asked.codebook_)


@pytest.mark.usefixtures("blank_pictures")
def test_bray_curtis_compares_the_abundances_themselves(somlab):
    table = simulated_meadows(20, 14)[0]
    pd.concat([table, 20 * table.rename(index="rich {}".format)]).to_csv("t.csv")
    assert somlab("map", "t.csv", "--metric=braycurtis", *QUICK)[0] == 0
    units = result("t-map/samples.csv")["unit"]
    assert load("t-map/model.somlab").scaler_.name is None
    assert not set(units[:20]) & set(units[20:])


@pytest.mark.usefixtures("blank_pictures")
def test_the_reported_command_repeats_the_result(somlab, tmp_path):
    table = simulated_meadows(14, 9)[0].add(1).rename(index={"S01": "=1+1"})
    table.to_csv("my table; x.csv")
    flags = ["--shape=search", "--algorithm=online", "--scaling=total", "--seed=3", "--drop", table.columns[0], *QUICK]
    assert somlab("map", "my table; x.csv", "-o", "first", *flags)[0] == 0
    command = re.search('<pre id="command">(.*)</pre>', (tmp_path / "first" / "report.html").read_text("utf-8"))[1]
    assert somlab(*shlex.split(html.unescape(command))[1:], "-o", "second")[0] == 0
    for file in (tmp_path / "first").glob("*.*[vl]"):
        assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes(), file.name
    assert result("first/samples.csv").index[0] == "'=1+1"
    assert result("first/shapes.csv")["advised"].sum() == 1


@pytest.mark.parametrize(
    ("text", "flags"),
    [("name,a,b\nx,1,2\n", ()), ("name,a,b\n" + "x,1.5,2\ny,1.5,2\nz,1.5,2\nw,1.5,2\n" * 2, ("--grid=rect",))],
    ids=["one row", "equal rows"],
)
def test_a_degenerate_table_still_gets_a_report(somlab, tmp_path, text, flags):
    (tmp_path / "t.csv").write_text(text)
    status, out, _ = somlab("map", "t.csv", *flags, *QUICK)
    assert (status, "not divided" in out) == (0, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("map absent.csv", "absent.csv"),
        ("map t.csv --shape 6by4", "such as 6x4"),
        ("map t.csv --shape 10000x10000", "too large"),
        ("map t.csv --metric nearness", "braycurtis"),
        ("map t.csv --scaling big", "hellinger"),
        ("map t.csv --device abacus", "device"),
        ("map t.csv --figures gif", "png,svg,pdf"),
        ("map t.csv --clusters 0", "from 1 to 100"),
        ("map t.csv --clusters 9 --shape 2x2", "larger map"),
        ("map t.csv --radius wide", "FIRST,LAST"),
        ("map t.csv --learning-rate 2,1", "learning_rate"),
        ("map t.csv --clustering single", "'kmeans'"),
        ("map t.csv --clustering t.csv", "no 'cluster' column"),
        ("map t.csv --subject plot", "'plot' is not among"),
        ("map t.csv --env-sheet 2", "--env"),
        ("map t.csv -o t.csv", "not an earlier"),
        ("demo tulips", "meadows or wine"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(somlab, tmp_path, words, cause):
    simulated_meadows(20, 10)[0].to_csv("t.csv")
    status, out, err = somlab(*words.split())
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("Error: ")
    assert cause in err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in browser is a shell command")
def test_the_demo_opens_its_report_and_does_not_wait_for_the_browser(somlab, tmp_path, monkeypatch):
    opened, closed = tmp_path / "opened", tmp_path / "closed"
    monkeypatch.setenv("BROWSER", "sh -c 'echo \"$0\" > url; mv url opened; sleep 5; touch closed' %s")
    status, out, _ = somlab("demo")
    assert (status, "4 clusters" in out, closed.exists()) == (0, True, False)
    for _ in range(300):
        if not opened.exists():
            time.sleep(0.1)
    assert opened.read_text().strip() == (tmp_path / "somlab-demo" / "report.html").resolve().as_uri()


def test_help_loads_nothing_heavy():
    words = [sys.executable, "-X", "importtime", "-m", "somlab", "map", "--help"]
    run = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "--device" in run.stdout
    assert not re.findall(r"\| +(numpy|numba|pandas|matplotlib|sklearn)$", run.stderr, re.MULTILINE)


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    from numba import njit

    double = njit(lambda value: 2 * value)
    for announcements in (1, 0):
        with compilation_notice():
            double(1), double(1.0)
        assert capsys.readouterr().err.count("Compiling") == announcements


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_fork_does_not_announce_compiling_again():
    script = """
import os, numba
from somlab.cli.messages import compilation_notice
with compilation_notice():
    child = os.fork()
    numba.njit(lambda: 1)()
    if child:
        os.wait()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stderr.count("Compiling") == 1


def test_a_cluster_of_one_sample_is_described(somlab):
    values = np.vstack([np.random.default_rng(0).normal(size=(12, 3)), [[90, -80, 70.5]]])
    pd.DataFrame(values, [f"s{n}" for n in range(13)], list("abc")).to_csv("t.csv", index_label="site")
    status, out, _ = somlab("map", "t.csv", "--clusters=2", *QUICK)
    assert status == 0
    assert "(1 sample)" in out


def test_a_model_that_is_not_there_is_explained(somlab, tmp_path):
    (tmp_path / "t.csv").write_text("site,a,b\nx,1,2\n")
    for model in ("nowhere", "."):
        status, _, err = somlab("place", model, "t.csv")
        assert status == 2
        assert "that somlab map wrote" in err
