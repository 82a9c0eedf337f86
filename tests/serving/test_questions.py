from io import StringIO

import pytest

from somlab import AmbiguousTable, read_table
from somlab.errors import SomlabError, quiet
from somlab.serving.questions import page_question, without_flags


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("Read 3 blank cells as zero (--blank missing if not).", "Read 3 blank cells as zero."),
        ("Took 'n (a)' for numbers (--keep 'n (a)' to train on it).", "Took 'n (a)' for numbers."),
        ("Row 3 is short: fix that row, or give --separator.", "Row 3 is short: fix that row."),
        ("No variable is left: choose some with --columns.", "No variable is left."),
        ("It is no text: save it as CSV, or give --encoding.", "It is no text: save it as CSV, or set “Text”."),
        ("--min-occurrences is for species: leave it out.", "“min occurrences” is for species: leave it out."),
        ("The map's column '--keep (--id)' is empty.", "The map's column '--keep (--id)' is empty."),
    ],
)
def test_flags_give_way_to_the_pages_controls_and_quoted_text_stays(message, plain):
    assert without_flags(message, {"encoding": "Text"}) == plain


def test_each_choice_says_what_it_adds_and_leads_to_the_shape_it_names():
    text = "site,a,b,c\n" + "".join(f"s{row},{row % 3},{'r+'[row % 2]},{row % 4}\n" for row in range(9))
    given = {"drop": ["c"]}
    with quiet(), pytest.raises(AmbiguousTable) as doubt:
        read_table(StringIO(text), **given)
    question = page_question(doubt.value, given)
    assert "--" not in question["message"]
    assert question["choices"][0]["label"] == "Braun-Blanquet cover codes"
    for choice in question["choices"]:
        with quiet():
            assert read_table(StringIO(text), **choice["reading"]).shape == (9, 2)
        assert choice["outcome"].startswith("9 samples \N{MULTIPLICATION SIGN} 2 ")


def test_a_refusal_has_no_choices():
    assert page_question(SomlabError("It is empty.")) == {"message": "It is empty.", "choices": []}
