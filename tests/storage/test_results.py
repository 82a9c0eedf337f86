import csv
import io
from pathlib import Path

import pandas as pd
import pytest

from somlab import SomlabError
from somlab.storage.results import MANIFEST, replacing_file, replacing_folder
from somlab.storage.safe_csv import write_csv


def write_result(path, files, inputs=(), failure=None):
    with replacing_folder(path, inputs) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        if failure:
            raise failure


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_an_earlier_result_is_replaced_and_the_users_additions_stay(tmp_path):
    write_result(tmp_path / "out", {"a.csv": "old", "figures/stale.png": "old"})
    (tmp_path / "out/figures/mine.txt").write_text("mine")
    for _ in range(2):
        write_result(tmp_path / "out", {"a.csv": "new"})
        assert contents(tmp_path) == {"out/a.csv": "new", "out/figures/mine.txt": "mine"}
    with pytest.raises(SomlabError, match="your own"):
        write_result(tmp_path / "out", {"figures/mine.txt": "ours"})


@pytest.mark.parametrize("target", ["thesis", "thesis/report.html"])
def test_what_is_not_ours_is_refused(tmp_path, target):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis/report.html").write_text("mine")
    with pytest.raises(SomlabError, match="not an earlier"):
        write_result(tmp_path / target, {"a.csv": "new"})
    assert contents(tmp_path) == {"thesis/report.html": "mine"}


def test_an_input_is_never_replaced(tmp_path):
    write_result(tmp_path / "out", {"units.csv": "old"})
    (tmp_path / "link.csv").symlink_to(tmp_path / "out/units.csv")
    with pytest.raises(SomlabError, match="replace the input"):
        write_result(tmp_path / "out", {}, [None, tmp_path / "link.csv"])
    with (
        pytest.raises(SomlabError, match="replace the input"),
        replacing_file(tmp_path / "link.csv", [tmp_path / "out/units.csv"]),
    ):
        pass


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), SomlabError("bad"), OSError(28, "No space left")])
def test_a_failed_run_leaves_the_earlier_result_whole(tmp_path, failure):
    write_result(tmp_path / "out", {"a.csv": "old"})
    with pytest.raises((KeyboardInterrupt, SomlabError)):
        write_result(tmp_path / "out", {"a.csv": "half"}, failure=failure)
    assert contents(tmp_path) == {"out/a.csv": "old"}


def test_a_swap_interrupted_between_its_renames_is_undone(tmp_path, monkeypatch):
    write_result(tmp_path / "out", {"a.csv": "old"})
    rename = Path.rename

    def interrupted(source, target):
        if source.name.startswith(".somlab-"):
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_result(tmp_path / "out", {"a.csv": "new"})
    assert contents(tmp_path) == {"out/a.csv": "old"}


def test_the_working_folder_is_not_swapped_away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SomlabError, match="folder you are in"):
        write_result(".", {})


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path):
    def fail():
        with replacing_file(tmp_path / "a.csv") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert contents(tmp_path) == {"a.csv": "old"}


def test_text_in_a_csv_is_never_a_formula():
    stream = io.StringIO()
    write_csv(
        pd.DataFrame({"=head": ["@x", "-5", "a\r=1"], "n": [-1.5, 2, 3]}, pd.Index(["=1+1", "+a", "ok"], name="s")),
        stream,
    )
    rows = list(csv.reader(stream.getvalue().splitlines()))
    assert rows == [["s", "'=head", "n"], ["'=1+1", "'@x", "-1.5"], ["'+a", "-5", "2.0"], ["ok", "a =1", "3.0"]]
