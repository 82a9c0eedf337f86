from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somlab import MapResult, load, map_table, read_table
from somlab.cli import demo
from somlab.tables import sampling

QUICK = ("--shuffles=0", "--figures=none", "--shape=2x2", "--algorithm=batch", "--epochs=2", "--clusters=2")
SITES = pd.Index([*(f"s{number}" for number in range(39)), "Besançon"], name="site")
FISH = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), SITES, ["chabot", "truite", "goujon"])
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture
def somlab(command):
    """Runs the command beside two years' tables, and returns its output and its messages."""
    for year, table in (("2021", FISH), ("2022", FISH[10:])):
        Path(year).mkdir()
        table.to_csv(f"{year}/fish.csv")
    return lambda *words, status=0: command(*words, *QUICK * (words[0] == "map"), status=status)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def folder_named(output):
    return str(Path(output.splitlines()[-1].removeprefix("Report: ")).parent)


@pytest.mark.usefixtures("blank_pictures")
def test_tables_of_one_name_each_keep_a_result_which_a_rerun_replaces(somlab):
    assert folder_named(somlab("map", "2021/fish.csv")[0]) == "fish-map"
    first = contents("fish-map")
    assert folder_named(somlab("map", "2022/fish.csv")[0]) == "fish-map-2"
    FISH[20:].to_csv("2022/fish.csv")
    assert folder_named(somlab("map", "2022/fish.csv", "--seed=1")[0]) == "fish-map-2"
    assert len(pd.read_csv("fish-map-2/samples.csv")) == 20
    for words in (("map", "2022/fish.csv", "-o"), ("demo", "-o"), ("lab", "--export")):
        assert somlab(*words, "fish-map", status=2)[1].startswith("Error: fish-map is")
    assert contents("fish-map") == first


@pytest.mark.usefixtures("blank_pictures")
def test_each_sheet_is_an_input_of_its_own(somlab):
    with pd.ExcelWriter("fish.xlsx") as book:
        for sheet in ("spring", "autumn"):
            FISH.to_excel(book, sheet_name=sheet)
    somlab("map", "fish.xlsx", "--sheet=spring")
    assert folder_named(somlab("map", "fish.xlsx", "--sheet=autumn")[0]) == "fish-map-2"


def test_each_demo_keeps_its_result_and_opens_its_own_report(somlab, monkeypatch):
    opened = []
    monkeypatch.setattr(demo, "open_in_browser", opened.append)
    quick = map_table("2021/fish.csv", shape=(2, 2), shuffles=0, clusters=1)
    monkeypatch.setattr(demo, "run_map", lambda *_: quick)
    monkeypatch.setattr(MapResult, "write", lambda *_: None)
    folders = [folder_named(somlab("demo", name)[0]) for name in ("meadows", "wine", "meadows")]
    assert folders == ["somlab-demo", "somlab-demo-2", "somlab-demo"]
    assert opened == [Path(folder, "report.html").resolve().as_uri() for folder in folders]


def test_a_result_holds_no_absolute_path(somlab, tmp_path, monkeypatch):
    FISH[[]].assign(depth=np.arange(40) / 3).to_csv("2022/sites.csv")
    monkeypatch.chdir("2022")
    somlab("map", tmp_path / "2021", "--env", tmp_path / "2022/sites.csv", "--checkpoint", tmp_path / "fit")
    assert "somlab map 2021 --env=sites.csv" in Path("2021-map/methods.txt").read_text("utf-8")
    assert not [path for path, held in contents("2021-map").items() if tmp_path.name.encode() in held]


@pytest.mark.usefixtures("blank_pictures")
def test_place_replaces_only_its_unchanged_output_for_the_same_map_and_table(somlab):
    somlab("map", "2021/fish.csv")
    for model in ("fish-map", "fish-map/model.somlab"):
        somlab("place", model, "2022/fish.csv", "-o", "placed.csv")
    assert "another input" in somlab("place", "fish-map", "2021/fish.csv", "-o", "placed.csv", status=2)[1]
    load("fish-map/model.somlab").save("other.somlab")
    assert "another input" in somlab("place", "other.somlab", "2022/fish.csv", "-o", "placed.csv", status=2)[1]
    edited = Path("placed.csv").read_bytes().replace(b"s11", b"weir")
    Path("placed.csv").write_bytes(edited)
    assert "changed placed.csv" in somlab("place", "fish-map", "2022/fish.csv", "-o", "placed.csv", status=2)[1]
    assert Path("placed.csv").read_bytes() == edited


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.usefixtures("blank_pictures")
def test_files_show_excel_their_accents_and_standard_output_stays_plain(somlab, monkeypatch, streams):
    FISH.to_parquet("fish.parquet")
    with monkeypatch.context() as patch:
        if streams:
            patch.setattr(sampling, "MOST_LOADED_VALUES", 10)
            patch.setattr(sampling, "SAMPLE_ROWS", 30)
        somlab("map", "fish.parquet")
        somlab("place", "fish-map", "fish.parquet", "-o", "placed.csv")
        shown = somlab("place", "fish-map", "fish.parquet")[0]
    assert Path("fish-map/analysed_samples.csv").exists() == streams
    assert Path("placed.csv").read_bytes() == BOM_UTF8 + shown.encode()
    assert Path("fish-map/samples.csv").read_bytes().startswith(BOM_UTF8 + b"site,")
    for name in ("placed.csv", "fish-map/samples.csv"):
        for table in (pd.read_csv(name, index_col=0), read_table(name, columns=["distance"])):
            assert (table.index.name, table.index.tolist()) == ("site", SITES.tolist())
