"""Whatever is asked, the answer is a run of finite numbers or one of our own sentences."""

import json
import re
from base64 import b64encode
from dataclasses import fields
from functools import reduce

from hypothesis import example, given, settings
from hypothesis import strategies as st
from lab_driver import ask

from somlab.lab.course.outline import RUNNABLE
from somlab.lab.scenario import NETWORKS, Scenario

KINDS = ["run", "frames", "history", "csv"]
ODD = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2, 0.5, 1e300, 2**63, "", "hcl", "random", "zeros", "xor", "community"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["after", "hcl", "samples", "neurons", "origins", "classes"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(
    st.sampled_from(KINDS),
    st.sampled_from(list(RUNNABLE)),
    st.dictionaries(st.sampled_from([field.name for field in fields(Scenario)]), ODD, max_size=2),
    st.dictionaries(st.sampled_from(["t", "times", "every", "variant", "lesson", "changes"]), ODD, max_size=1),
)
@example("run", "xor", {"samples": reduce(lambda inner, _: [inner], range(300), 0)}, {})
def test_a_malformed_request_gets_an_answer_or_a_sentence(kind, lesson, changes, spoilt):
    reply = ask(kind, **{"lesson": lesson, "changes": {"steps": 4, **changes}, "times": [1], **spoilt})
    assert reply
    assert reply.get("error", ".").endswith(".")


@st.composite
def samples_with_classes(draw, width):
    point = st.lists(st.sampled_from([0, 1, -1, 0.3, 1e12, 1e-160]), min_size=width, max_size=width)
    samples = draw(st.lists(point, min_size=1, max_size=4))
    return {"samples": samples, "classes": [draw(st.sampled_from([1, -1])) for _ in samples]}


@st.composite
def degenerate_scenarios(draw):
    """Well formed, but with one sample, equal samples, zero vectors, no rate or no radius."""
    data, ends = samples_with_classes(draw(st.sampled_from([2, 3, 5]))), st.sampled_from([None, 0, 1])
    return {
        **draw(data),
        **{name: draw(ends) for name in ("rate", "last_rate", "radius", "last_radius")},
        **{name: draw(st.integers(1, 3)) for name in ("steps", "units", "rows", "cols")},
        "network": draw(st.sampled_from(list(NETWORKS))),
        "bias": draw(st.booleans()),
        "edits": [{"after": draw(st.integers(0, 4)), **edit} for edit in draw(st.lists(data, max_size=1))],
    }


@given(degenerate_scenarios())
def test_a_degenerate_scenario_runs_with_finite_numbers(changes):
    for kind in KINDS:
        reply = ask(kind, lesson="playground", changes=changes, times=[0, changes["steps"]])
        if "error" in reply:
            assert changes["network"] == "sammon"
            assert "start again" in reply["error"]
        assert not re.search(r"\b(null|nan|inf)\b", json.dumps(reply | {"settings": 0}))


CELLS = st.sampled_from(["1", "2.5", "-3", "1,5", "", "a", "b", '"', "<1", "inf", "NA", "1e999", "\0", "é", "Total"])


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=3), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.sampled_from([b"", b"", b"", b"PK\3\4", b"\x1f\x8b"]),
)
def test_any_file_gives_columns_of_one_length_or_a_sentence(rows, delimiter, encoding, signature):
    text = "\n".join(delimiter.join(row) for row in [["x", "y", "z"], *rows])
    reply = ask("columns", content=b64encode(signature + text.encode(encoding)).decode())
    if "numbers" not in reply:
        assert reply["question"]["message"].endswith((".", "?"))
        assert " --" not in reply["question"]["message"]
    else:
        assert len({len(column["values"]) for column in reply["numbers"] + reply["classes"]}) == 1
