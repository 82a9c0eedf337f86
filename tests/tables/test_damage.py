"""Whatever a file holds, it is read or refused in our own words."""

import io
from contextlib import suppress
from functools import cache
from zipfile import ZipFile

import flowio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from meadow import community, measurements

from somlab import SomlabError, read_cod, read_table

pytestmark = pytest.mark.filterwarnings("ignore::somlab.errors.SomlabWarning")

EDITS = st.lists(st.tuples(st.integers(0, 1 << 16), st.sampled_from(b'\0\xff09<"/')), min_size=1, max_size=3)
CELLS = ["", "0", "-1", "1e308", "-1e308", "inf", "nan", "total", "#REF!", "2,5", '"', "time", "+", "999", "\0", "²"]
WORDS = ["0", "-1", "3", "x", "nan", "1e999", "rect", "#n", "#", "²", "9" * 5000, "999999999", ""]
SETTINGS = [
    *("[]", "null", "[" * 100_000, '{"metric": 3}', '{"toroidal": "x"}', '{"feature_weights": [1, "a"]}'),
    *(f'{{"scaling": "range", "shift": [{shift}], "spread": [1, 1]}}' for shift in ('"a", 0', "0", "9" * 400 + ", 0")),
]


def edited(content, edits):
    changed = bytearray(content)
    for place, byte in edits:
        changed[place % len(changed)] = byte
    return bytes(changed)


@cache
def whole(suffix):
    file, table = io.BytesIO(), community(5)
    if suffix == "fcs":
        flowio.create_fcs(file, list(range(12)), ["FSC-A", "FL1", "FL2"])
    elif suffix == "parquet":
        table.to_parquet(file, compression=None)
    else:
        table.to_excel(file, engine={"xlsx": "openpyxl", "ods": "odf"}[suffix])
    return file.getvalue()


@pytest.mark.parametrize("suffix", ["fcs", "parquet"])
@given(edits=EDITS)
def test_damaged_bytes(tmp_path_factory, suffix, edits):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    path.write_bytes(edited(whole(suffix), edits))
    with suppress(SomlabError):
        assert read_table(path).size


@pytest.mark.parametrize(("suffix", "part"), [("xlsx", "xl/worksheets/sheet1.xml"), ("ods", "content.xml")])
@settings(max_examples=25)
@given(edits=EDITS)
def test_a_damaged_sheet_in_a_sound_archive(suffix, part, edits):
    with ZipFile(io.BytesIO(whole(suffix))) as sound, ZipFile(file := io.BytesIO(), "w") as damaged:
        for name in sound.namelist():
            damaged.writestr(name, edited(sound.read(name), edits) if name == part else sound.read(name))
    with suppress(SomlabError):
        assert read_table(io.BytesIO(file.getvalue())).size


@given(
    make=st.sampled_from([community, measurements]),
    edits=st.lists(st.tuples(st.integers(0, 12), st.integers(1, 13), st.integers(0, 4), st.sampled_from(CELLS))),
    options=st.sampled_from([{}, {"transpose": True}, {"cover_scale": "domin"}, {"blank": "zero"}, {"id": "1+2"}]),
)
def test_odd_cells_in_a_sound_table(make, edits, options):
    rows = [line.split(",") for line in make().to_csv().splitlines()]
    for first, count, column, cell in edits[:3]:
        for row in rows[first : first + count]:
            row[column] = cell
    with suppress(SomlabError):
        assert read_table(io.StringIO("\n".join(map(",".join, rows))), **options).size


@given(
    edits=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), st.sampled_from(WORDS)), max_size=2),
    comment=st.sampled_from([None] * 5 + SETTINGS),
)
def test_odd_words_in_a_som_pak_file(tmp_path_factory, edits, comment):
    lines = [line.split() for line in ["2 hexa 2 2 bubble", "#n a b", "1 2 oak", "3 4", "5 6", "7 8"]]
    for line, place, word in edits:
        lines[line][place : place + 1] = [word]
    path = tmp_path_factory.getbasetemp() / "odd.cod"
    path.write_text("\n".join(map(" ".join, lines)) + (f"\n# somlab {comment}" if comment else ""), encoding="utf-8")
    with suppress(SomlabError):
        assert read_table(path).size
    with suppress(SomlabError):
        assert read_cod(path).codebook_.size
