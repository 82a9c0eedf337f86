import io
import re
import shlex
import sys

import pandas as pd
import pytest
from meadow import chemistry, community, understood, with_cell

from somlab import SOM, calibrate, load, place, read_table
from somlab.cli.main import main
from somlab.tables.options import ReadOptions

SITES, NEW = community(30), community(5, seed=1)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a scratch folder, for its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["somlab", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return command


@pytest.fixture
def saved_map(tmp_path):
    som = calibrate(SOM((3, 4), scaling="hellinger").fit(SITES), SITES)
    som.save(tmp_path / "model.somlab")
    NEW.to_csv(tmp_path / "new.csv")
    return som


def test_inspect_shows_what_was_understood(run):
    SITES.replace(0, "").assign(year=2020, soil="clay").to_csv("t.csv")
    status, shown, _ = run("inspect", "t.csv")
    assert status == 0
    zeros = f"{(SITES == 0).to_numpy().mean():.1%} of the cells"
    for part in [
        "30 samples x 7 variables",
        "'S1'",
        "Poa annua",
        "year  a date",
        "soil  text",
        zeros,
        "hellinger",
        "--blank",
    ]:
        assert part in shown


@pytest.mark.usefixtures("blank_pictures")
def test_inspect_and_map_agree_on_a_transposed_table(run):
    SITES.T.rename_axis("species").to_csv("t.csv")
    status, shown, _ = run("inspect", "t.csv")
    assert status == 0
    assert "30 samples x 7 variables" in shown
    status, _, message = run("map", "t.csv", "-o", "out", "--figures=none", "--shuffles=0")
    assert status == 0
    assert "30 samples and 7 variables" in message
    assert "7 samples x 30 variables" in run("inspect", "t.csv", "--as-is")[1]


def test_flags_repeat_the_librarys_options(run, tmp_path):
    options = {
        "id": ["site", "year"],
        "columns": ["Poa annua", "3:5"],
        "drop": ["Carex nigra"],
        "missing": -9,
        "header": 1,
    }
    table = understood(tmp_path, SITES.assign(year=2020), **options)
    status, shown, _ = run("inspect", "table.csv", *ReadOptions(**options).flags())
    assert status == 0
    assert "30 samples x 3 variables" in shown
    assert all(decision in shown for decision in table.decisions)


def test_a_bad_flag_gets_one_sentence(run):
    SITES.to_csv("t.csv")
    status, shown, message = run("inspect", "t.csv", "--blank", "nil")
    assert (status, shown, message.count("\n")) == (2, "", 1)


def test_place_prints_what_the_library_returns(run, saved_map):
    status, shown, message = run("place", "model.somlab", "new.csv")
    assert status == 0
    assert "Placed 5 of 5" in message
    expected = place(saved_map, read_table("new.csv"))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(shown), index_col=0), expected, check_dtype=False)


def test_place_replaces_only_its_own_output(run, saved_map, tmp_path):
    (tmp_path / "notes.csv").write_text("site,remark\n")
    for _ in range(2):
        assert run("place", "model.somlab", "new.csv", "-o", "placed.csv")[:2] == (0, "")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for table, output in [
        ("new.csv", "new.csv"),
        ("new.csv", "model.somlab"),
        ("new.csv", "notes.csv"),
        ("notes.csv", "placed.csv"),
    ]:
        assert run("place", "model.somlab", table, "-o", output)[0] == 2
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_codebook_can_be_converted_and_calibrated(run, saved_map):
    SITES.to_csv("old.csv")
    assert run("convert", "model.somlab", "m.cod")[0] == run("convert", "m.cod", "back.somlab")[0] == 0
    assert run("convert", "m.cod", "model.somlab")[0] == 2
    assert (load("back.somlab").codebook_ == saved_map.codebook_).all()
    placed = pd.read_csv(io.StringIO(run("place", "m.cod", "new.csv", "--calibrate", "old.csv")[1]))
    assert placed["unit"].tolist() == saved_map.predict(NEW).tolist()
    assert placed["novelty"].notna().all()


@pytest.mark.usefixtures("blank_pictures")
def test_from_a_kept_table_through_map_to_place(run, tmp_path):
    SITES.replace(0, "").assign(year=2020).to_csv("t.csv", sep=";")
    status, _, message = run("map", "t.csv", "-o", "out", "--shape", "3x3", "--figures=none")
    assert status == 0
    for decision in load("out/model.somlab").metadata_["reading"]["decisions"]:
        assert decision in message
    assert "blank cells as zero" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    placed = pd.read_csv(io.StringIO(run("place", "out", "t.csv")[1]))
    columns = ["site", "unit", "row", "col", "cluster"]
    pd.testing.assert_frame_equal(placed[columns], pd.read_csv("out/samples.csv")[columns])
    assert not placed["novel"].any()


DOUBTFUL = SITES.assign(Q=[3, 9, 14] * 10)


@pytest.mark.parametrize("command", ["inspect", "map"])
def test_a_question_is_lines_to_paste_with_the_shapes_they_give(run, command):
    DOUBTFUL.to_csv("my table.csv")
    status, _, message = run(command, "my table.csv")
    assert status == 2
    shapes, lines = re.findall(r"\. (30 samples x \d+) ", message), re.findall(f" somlab {command} (.*)", message)
    assert shapes == ["30 samples x 7", "30 samples x 8"]
    for shape, line in zip(shapes, lines, strict=True):
        assert "'" not in line  # cmd.exe knows only double quotes
        assert shape in run("inspect", *shlex.split(line))[1]


@pytest.mark.parametrize(("typed", "status", "shown"), [("9\n2\n", 0, "30 samples x 8"), ("\n", 2, "")])
def test_a_terminal_is_asked(run, monkeypatch, typed, status, shown):
    DOUBTFUL.to_csv("t.csv")
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    outcome = run("inspect", "t.csv")
    assert (outcome[0], shown in outcome[1], "Which reading (1, 2" in outcome[2]) == (status, True, True)


@pytest.mark.usefixtures("blank_pictures")
def test_a_result_keeps_the_recipe_and_states_the_detection_limits(run, tmp_path):
    with_cell(chemistry(), 2, 5, "<0.05").to_csv("t.csv")
    quick = "--figures=none", "--shuffles=0", "--shape=3x3"
    assert run("map", "t.csv", "--below-limit=limit", "-o", "first", *quick)[0] == 0
    assert run("map", "t.csv", f"--recipe={tmp_path / 'first/recipe.toml'}", "-o", "second", *quick)[0] == 0
    assert (tmp_path / "first/samples.csv").read_bytes() == (tmp_path / "second/samples.csv").read_bytes()
    methods = (tmp_path / "second/methods.txt").read_text(encoding="utf-8")
    assert "below a detection limit (1 in all) were first replaced by that limit" in " ".join(methods.split())
    assert str(tmp_path) not in methods
