import warnings
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.path import Path

from somlab import SOM, SomlabError, analyze
from somlab.analysis.environment import counts_by
from somlab.figures.boxes import boxes_caption
from somlab.figures.export import all_figures, figure_set, write_figures
from somlab.figures.fonts import families_for
from somlab.figures.planes import scale_ends
from somlab.tables.demo import simulated_meadows
from somlab.tables.joining import as_names

AWKWARD = ["$x^$", "_under", "<b>&"]


@pytest.fixture(autouse=True)
def _close_figures():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def analysis():
    table, env = simulated_meadows(24, 8)
    table = table.add(1).rename(columns=dict(zip(table, AWKWARD, strict=False)), index={"S01": "$x^$"})
    env = env.set_axis(table.index).assign(habitat=AWKWARD * 8).rename(columns={"slope": "$x^$", "habitat": "../$y^$"})
    return analyze(SOM((4, 4), scaling="hellinger").fit(table), table, env, 3, shuffles=19)


def line_of_units(**params):
    return SOM.from_codebook(pd.DataFrame({"x": np.arange(10.0)}), (2, 5), **params)


def centres(cells):
    return np.array([path.vertices[:-1].mean(axis=0) for path in cells.get_paths()])


def test_every_figure_draws_on_the_given_axes_without_colour(analysis):
    for name, draw in figure_set(analysis).items():
        ax, file = Figure().subplots(), BytesIO()
        assert draw(ax=ax, greyscale=True) is ax
        ax.figure.savefig(file, format="raw", dpi=60)
        pixels = np.frombuffer(file.getvalue(), np.uint8).reshape(-1, 4)[:, :3]
        assert np.ptp(pixels, axis=1).max() <= 1, name
        assert pixels.min() < 128, name
    assert pyplot.get_fignums() == []


@pytest.fixture(scope="module")
def written(analysis, tmp_path_factory):
    """The folder above the figures, and the report's pictures."""
    folder = tmp_path_factory.mktemp("written")
    return folder, write_figures(analysis, folder / "figures", ["svg", "pdf"], greyscale=False)


def test_files_keep_names_as_text_and_stay_in_their_folder(analysis, written):
    folder, pictures = written
    assert {path.stem for path in (folder / "figures").glob("*.pdf")} == {*figure_set(analysis), "overview"}
    assert {"profiles", "overview"} <= set(pictures)
    assert [path.name for path in folder.iterdir()] == ["figures"]
    for stem in ("planes", "classes-1-y"):
        assert set(AWKWARD) <= set(ElementTree.parse(folder / "figures" / f"{stem}.svg").getroot().itertext())


def test_several_processes_write_the_same_files(analysis, written, tmp_path):
    forking = replace(analysis, study=replace(analysis.study, processes=3))
    assert write_figures(forking, tmp_path, [], False) == written[1]


def test_boxes_show_each_clusters_median(analysis):
    medians = analysis.labels["moisture"].groupby(analysis.samples["cluster"]).median()
    drawn = [line.get_ydata()[0] for line in analysis.plot.boxes("moisture").lines if line.get_linewidth() == 1.2]
    assert drawn == pytest.approx(medians.tolist())


def test_a_column_of_zeros_and_ones_is_drawn_as_shares(analysis):
    env = pd.DataFrame({"mown": [0, 1, 1, np.nan] * 6}, analysis.table.index)
    mown = analyze(analysis.som, analysis.table, env, 3, shuffles=0)
    shares = env["mown"].groupby(mown.samples["cluster"]).mean()
    assert [bar.get_height() for bar in mown.plot.boxes("mown").patches] == pytest.approx(shares.tolist())
    assert ["share of ones" in boxes_caption(each.differences, each.plot.boxed()) for each in (mown, analysis)] == [
        1,
        0,
    ]


@pytest.mark.parametrize("stem", ["umatrix", "ordination"])
def test_the_clusters_names_bring_no_second_key_of_colours(analysis, stem):
    (key,) = all_figures(analysis.named(["Wet", "", "Dry"]))[stem](greyscale=False).legends
    assert [text.get_text() for text in key.get_texts()] == ["1: Wet", "3: Dry"]
    assert not any(mark.get_visible() for mark in key.legend_handles)


def test_a_letter_that_the_default_font_lacks_is_taken_from_another():
    letter, rare = "\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}", "\N{CUNEIFORM SIGN A}"
    assert families_for(["Щука"]) == (pyplot.rcParams["font.family"], set())
    families, lacking = families_for([letter + rare])
    assert lacking <= {rare}
    figure = Figure()
    figure.text(0, 0, letter, family=families)
    with warnings.catch_warnings(action="error"):
        figure.draw_without_rendering()


def test_a_sample_is_drawn_at_its_row_and_column():
    ax = line_of_units().plot.samples(pd.DataFrame({"x": [7.0]}, index=["seven"]))
    (text,) = ax.texts
    assert (text.get_text(), text.get_position()) == ("seven", (2.5, pytest.approx(np.sqrt(0.75))))
    assert ax.yaxis_inverted()


@pytest.mark.parametrize("inches", [3, 9])
@pytest.mark.parametrize("grid", ["hex", "rect"])
def test_names_never_leave_their_unit(inches, grid):
    units = np.repeat(np.arange(10), [1, 1, 2, 3, 5, 8, 13, 21, 400, 0])
    stems = ["Évian-les-Bains, rivière en aval de la cascade ", "WWWWMMMM", "", "a\nb"]
    table = pd.DataFrame({"x": units}, index=[f"{stems[row % 4]}{row}" for row in range(len(units))])
    ax = line_of_units(grid=grid).plot.samples(table, ax=Figure((inches, inches), dpi=200).subplots())
    ax.figure.draw_without_rendering()
    assert len(ax.texts) == 9
    for text, cell in zip(ax.texts, ax.collections[0].get_paths(), strict=False):
        assert Path(ax.transData.transform(cell.vertices)).contains_points(text.get_window_extent().corners()).all()
    assert ax.texts[-1].get_text() == "n=400"


@pytest.mark.parametrize("grid", ["hex", "rect"])
def test_each_umatrix_cell_lies_between_its_units(grid):
    units = np.random.default_rng(0).random((12, 1))
    som = SOM.from_codebook(units, (4, 3), grid=grid)
    cells = som.plot.umatrix().collections[0]
    for pair in som.grid_.edges:
        (cell,) = np.flatnonzero(np.isclose(centres(cells), som.positions_[pair].mean(axis=0)).all(axis=1))
        assert cells.get_array()[cell] == pytest.approx(np.ptp(units[pair]))


def test_borders_follow_the_clusters_and_do_not_cross_a_torus():
    som = line_of_units(grid="rect", toroidal=True)
    som.metadata_["unit_clusters"] = [1, 1, 2, 2, 2] * 2
    np.testing.assert_allclose(som.plot.lattice.borders(), [[[1.5, -0.5], [1.5, 0.5]], [[1.5, 0.5], [1.5, 1.5]]])


def test_planes_are_in_original_units_and_overlays_are_joined_by_name():
    table = pd.DataFrame({"mass": [3000.0, 3000, 6000, 6000]}, index=list("abcd"))
    som = SOM((1, 2), scaling="standardize", algorithm="batch", radius=0).fit(table)
    assert sorted(som.plot.plane("mass").collections[0].get_array()) == pytest.approx([3000, 6000])
    assert [text.get_text() for text in som.plot.planes().texts] == ["In original units", "mass", "3000", "6000"]
    shown = som.plot.overlay(pd.Series([9, 7, 1, 3], index=list("dcba")), table).collections[0].get_array()
    assert shown[som.labels_].tolist() == [2, 2, 8, 8]


def test_planes_that_span_decades_are_shaded_on_the_maps_own_scale():
    ax = line_of_units(scaling="arcsinh").plot.planes()
    np.testing.assert_allclose(ax.collections[0].get_array(), np.arange(10) / 9)
    assert ax.texts[-1].get_text() == f"{np.sinh(9):.0f}"


def test_the_ends_of_a_scale_can_be_told_apart():
    assert scale_ends(1.7e9, 1.7e9 + 3) == ["1700000000", "1700000003"]
    assert [scale_ends(0.0117, 140, logarithmic)[0] for logarithmic in (False, True)] == ["0", "0.012"]
    assert scale_ends(-1e-19, 0.31234) == ["0", "0.312"]


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda plot: plot.hits(), "pass a table"),
        (lambda plot: plot.plane("y"), "no variable 'y'"),
        (lambda plot: plot.overlay([1, 2], [[1.0]]), "one value for each"),
        (lambda plot: plot.overlay(["a"], [[1.0]]), "plot.pies"),
    ],
)
def test_mistakes_are_explained(draw, cause):
    with pytest.raises(SomlabError, match=cause):
        draw(line_of_units().plot)


@pytest.mark.parametrize("kind", ["string", object, as_names])
def test_numbered_classes_are_keyed_in_the_order_of_their_numbers(kind):
    classes = pd.Series(["T10", "T8", None, "T8b", "T8"])
    rows = pd.DataFrame({"x": [0.0, 1, 2, 3, 1]})
    ax = line_of_units().plot.pies(kind(classes) if kind is as_names else classes.astype(kind), rows)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["T8", "T8b", "T10"]
    assert counts_by(np.arange(5), 5, classes).to_numpy().tolist()[:3] == [[0, 0, 1], [1, 0, 0], [0, 0, 0]]


def test_long_numbers_stay_out_of_the_next_panel(analysis):
    large = analysis.table.iloc[:, :2].set_axis(["a", "b"], axis=1) * 10.0 + 555_500
    ax = analyze(analysis.som, analysis.table, large, 3, shuffles=0).plot.boxes(["a", "b"])
    ax.figure.draw_without_rendering()
    left, right = ax.child_axes
    assert len({label.get_text() for label in right.get_yticklabels()}) == len(right.get_yticks())
    assert right.yaxis.get_tightbbox().x0 > left.bbox.x1
