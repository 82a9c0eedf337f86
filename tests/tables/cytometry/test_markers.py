"""From FCS files to the markers' linear, compensated values."""

import numpy as np
import pandas as pd
import pytest
from simulated_cells import DETECTORS, MARKERS, acquire, blood, spill_keyword, spillover, write_fcs

from somlab import SOM, Recipe, SomlabError, SomlabWarning, read_table
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.several import read_several

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
CELLS = blood(np.random.default_rng(0), 1000)[0]
TRUE = 150 * np.sinh(CELLS.to_numpy(float))


@pytest.fixture
def path(tmp_path):
    acquire(tmp_path / "a.fcs", CELLS)
    return tmp_path / "a.fcs"


def assert_close(events, expected):
    np.testing.assert_allclose(events, expected, rtol=1e-5, atol=0.01)


def scaling_of(events):
    return events.attrs["somlab_reading"]["scaling"]


def test_markers_are_compensated_named_and_in_single_precision(path):
    with pytest.warns(match="'arcsinh:150' suits flow cytometry"):
        events = read_table(path)
    assert (list(events), set(events.dtypes), scaling_of(events)) == (MARKERS, {np.dtype("f4")}, "arcsinh:150")
    assert_close(events, TRUE)
    assert_close(read_table(path, compensate="none"), TRUE @ spillover())
    assert scaling_of(read_table(path, cofactor=500)) == "arcsinh:500"


@pytest.mark.parametrize("form", ["flowCore", "percent", "header only", "rows reversed", "fcs"])
def test_a_given_matrix_replaces_the_files_own_and_goes_into_the_recipe(path, tmp_path, form):
    matrix, given = pd.DataFrame(spillover(0.1), DETECTORS, DETECTORS), tmp_path / "matrix.csv"
    if form == "fcs":
        acquire(given := tmp_path / "beads.fcs", CELLS, 0.1)
    else:
        changed = {"percent": 100 * matrix, "rows reversed": matrix[::-1]}.get(form, matrix)
        changed.to_csv(given, index=form != "header only")
    table = read(path, ReadOptions(compensate=given))
    assert_close(table.variables, TRUE @ spillover() @ np.linalg.inv(matrix))
    given.unlink()
    pd.testing.assert_frame_equal(read_table(path, recipe=Recipe.from_toml(table.recipe.to_toml())), table.variables)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FITC-A,PE-A\n1,1\n1,1", "cannot be inverted"),
        ("FITC-A,Cy5-A\n1,0.1\n0,1", "names 'Cy5-A', which a.fcs lacks"),
        ("FITC-A,PE-A\n1,0.1", "no spillover matrix"),
        ("FITC-A,PE-A\n1,x\n0,1", "no spillover matrix"),
    ],
)
def test_a_bad_matrix_is_refused(path, tmp_path, text, cause):
    (tmp_path / "matrix.csv").write_text(text)
    with pytest.raises(SomlabError, match=cause):
        read_table(path, compensate=tmp_path / "matrix.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"cofactor": 0}, "above 0"), ({"compensate": "yes"}, "auto, none"), ({"transpose": True}, "cannot apply")],
)
def test_bad_options_are_refused(path, options, cause):
    with pytest.raises(SomlabError, match=cause):
        read_table(path, **options)


@pytest.mark.parametrize(
    ("values", "prefix", "scaling"),
    [(TRUE, "", "arcsinh:150"), (TRUE @ spillover(), "Comp-", "arcsinh:150"), (CELLS.to_numpy(), "", "none")],
    ids=["by values", "by names", "transformed"],
)
def test_what_is_compensated_already_is_left_alone(tmp_path, values, prefix, scaling):
    detectors = [prefix + name for name in DETECTORS]
    path = write_fcs(tmp_path / "a.fcs", values, detectors, MARKERS, spillover=spill_keyword(spillover(), detectors))
    assert_close(events := read_table(path), values)
    assert scaling_of(events) == scaling


def test_a_detector_without_a_marker_is_unused_but_takes_part_in_compensation(tmp_path):
    labels = ["", *MARKERS[1:]]
    path = write_fcs(tmp_path / "a.fcs", TRUE @ spillover(), DETECTORS, labels, spillover=spill_keyword(spillover()))
    assert_close(read_table(path), TRUE[:, 1:])


@pytest.mark.parametrize(
    ("channels", "markers", "scaling"),
    [
        ("FSC-W SSC-H FL1-H=CD3 FL1-A=CD3 FL1-W=CD3 FL2-H=CD4 7-AAD-A FL4-A FileNum", "CD3 CD4 7-AAD-A", "arcsinh:150"),
        ("FL1-A FL1-H FL2-A Time cluster", "FL1-A FL2-A", "arcsinh:150"),
        (
            "Event_length Y89Di=89Y_CD45 Ce140Di=140Ce_Bead Pd104Di=BC104 Xe131Di=131Xe Nd145Di=CD4 Cd114Di=114Cd_CD14 "
            "BCKG190Di=190BCKG Ir191Di=191Ir_DNA1 Pt195Di=Cisplatin Center",
            "CD45 CD4 CD14 Cisplatin",
            "arcsinh:5",
        ),
    ],
)
def test_only_markers_are_variables(tmp_path, channels, markers, scaling):
    detectors, _, labels = zip(*(channel.partition("=") for channel in channels.split()), strict=True)
    values = np.random.default_rng(0).exponential(100, (50, len(labels)))
    events = read_table(write_fcs(tmp_path / "a.fcs", values, detectors, labels))
    assert (list(events), scaling_of(events)) == (markers.split(), scaling)


@pytest.mark.parametrize(("cytometer", "top", "cofactor"), [("Aurora", 2**22, 3000), ("CytoFLEX", 2**24, 500)])
def test_the_cofactor_follows_the_instruments_range(tmp_path, cytometer, top, cofactor):
    path = write_fcs(tmp_path / "a.fcs", TRUE[:, :1], ["B1-A"], cyt=cytometer, p1r=str(top))
    assert scaling_of(read_table(path)) == f"arcsinh:{cofactor}"


def test_channels_are_chosen_by_marker_detector_or_number(path):
    assert_close(chosen := read_table(path, columns="FITC-A:cd4,8"), TRUE[:, [0, 1, 5]])
    assert list(chosen) == ["CD3", "CD4", "CD34"]
    table = read(path, ReadOptions(keep="FSC-A", drop="PE-A", label="Time"))
    assert list(table.variables) == ["FSC-A", "CD3", *MARKERS[2:]]
    assert table.labels["Time"].tolist() == list(range(1000))


def test_files_are_matched_by_marker_and_each_has_its_own_matrix(path, tmp_path):
    acquire(tmp_path / "b.fcs", CELLS, 0.4, MARKERS[::-1])
    table = read_several([path, tmp_path / "b.fcs"], ReadOptions())
    assert_close(table.variables, np.vstack([TRUE, TRUE]))
    assert table.files.tolist() == ["a.fcs"] * 1000 + ["b.fcs"] * 1000


def test_panels_that_differ_give_their_shared_markers_or_an_error(path, tmp_path):
    other = tmp_path / "b.fcs"
    write_fcs(other, TRUE, DETECTORS, [*MARKERS[:5], "CD14"])
    table = read_several([path, other], ReadOptions())
    assert (list(table.variables), table.set_aside["CD34"]) == (MARKERS[:5], "not in b.fcs")
    assert "Left out 'CD14', which a.fcs lacks." in table.decisions
    write_fcs(other, TRUE, DETECTORS, ["CD3", *"ABCDE"])
    with pytest.raises(SomlabError, match=r"b\.fcs lacks 'CD4'.*each panel by itself"):
        read_several([path, other], ReadOptions())
    write_fcs(other, CELLS, DETECTORS, MARKERS)
    with pytest.raises(SomlabError, match=r"b\.fcs holds transformed values"):
        read_several([path, other], ReadOptions())


def test_a_fit_without_the_scaling_says_so(path):
    for events in (path, read_table(path)):
        with pytest.warns(SomlabWarning, match="not scaled.*scaling='arcsinh:150'"):
            SOM((2, 2), epochs=1).fit(events)
