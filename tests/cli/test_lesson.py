import json
import sys

import pytest

from somlab.cli.main import main
from somlab.lab.lessons import LESSONS


@pytest.fixture
def lesson(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["somlab", "lesson", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_without_a_name_all_are_listed(lesson):
    assert [line.split()[0] for line in lesson()[1].splitlines()[: len(LESSONS)]] == list(LESSONS)


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_prints_its_run_and_its_verdict(lesson, name):
    status, out, _ = lesson(name)
    assert status == 0
    assert "The effect appeared." in out
    assert max(map(len, out.splitlines())) <= 120


def test_the_table_has_the_published_numbers(lesson):
    assert "(0.8432, 0.2615)" in lesson("hcl-intro")[1]
    assert "133.49" in lesson("dot-intro")[1]


def test_a_variant_says_what_happens_in_it_and_leads_back_to_the_lesson(lesson):
    out = lesson("XOR", "--variant", "2")[1]
    assert "Variant 2: Two layers" in out
    assert "Watch for: Two lines enclose" in out
    assert "The effect appeared." in out
    assert "The effect did not appear." in lesson("growing-gas", "--variant", "1", "--steps", "100")[1]
    assert out.endswith("  --variant 0  As described\n  --variant 1  x1 x2 as a third axis\n")


def test_the_options_change_the_run_and_the_verdict(lesson):
    assert json.loads(lesson("hcl-order", "--order", "random", "--json")[1])["networks"]["hcl"]["wins"] == [181, 179]
    assert json.loads(lesson("dot-order", "--variant", "2", "--json")[1])["networks"]["dot"]["wins"] == [182, 178]
    (end,) = json.loads(lesson("hcl-intro", "--steps", "100", "--json")[1])["networks"]["hcl"]["weights"]
    assert end == pytest.approx([0.718, 0.3972], abs=5e-5)
    assert "The effect did not appear." in lesson("four-regions", "--seed", "8")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("poor-strat", "'poor-start'"),
        ("xor --order sideways", "'sequential'"),
        ("xor --steps 0", "1 or more"),
        ("xor --steps 99999999", "at most"),
        ("xor --variant 3", "1 to 2"),
        ("--seed 3", "name one"),
    ],
)
def test_a_mistake_gets_one_sentence(lesson, arguments, message):
    status, out, err = lesson(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
