"""Figures of tables with typos, many columns of notes, skewed values and long names."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from somlab import SOM, analyze
from somlab.analysis.targets import Target
from somlab.figures.charts import draw_profiles
from somlab.figures.export import pie_files
from somlab.figures.overview import overview_caption
from somlab.figures.style import Palette, without_pyplot
from somlab.report.captions import captions


@pytest.fixture(autouse=True)
def _no_windows():
    with without_pyplot():
        yield


def two_groups(count, env=None, names="S{}", shape=(4, 8), **options):
    """The odd rows are one group."""
    rows = np.random.default_rng(0).normal(size=(count, 3)) + 8 * (np.arange(count) % 2)[:, None]
    table = pd.DataFrame(rows, [names.format(row) for row in range(count)], list("xyz"))
    env = None if env is None else pd.DataFrame(env, table.index)
    return analyze(SOM(shape).fit(table), table, env, 2, shuffles=0, **options)


@pytest.mark.parametrize(("size", "limit", "arrow"), [(2, 2, "max"), (500, 35, "neither")])
def test_a_tiny_extreme_cluster_does_not_pale_the_profiles(size, limit, arrow):
    ax = draw_profiles(pd.DataFrame([[-2, 1, 35.0]]), [False], [900, 900, size], "", 20, None, Palette())
    assert ax.collections[0].get_clim() == (-limit, limit)
    assert ax.collections[0].colorbar.extend == arrow


def test_narrow_cells_are_not_covered_by_their_edges():
    ax = draw_profiles(pd.DataFrame(np.ones((1, 61))), [False], [9] * 61, "", 20, Figure((2, 2)).subplots(), Palette())
    assert not len(ax.collections[0].get_edgecolor())


def test_only_cells_have_markers():
    described = captions(two_groups(200, clustering="populations"))
    assert all("variable's" in described[stem] and "marker" not in described[stem] for stem in ("heatmap", "stars"))


def test_pies_go_to_the_columns_that_differ_and_to_the_predicted_one():
    rng, rows = np.random.default_rng(1), np.arange(120)
    env = {f"note{number}": rng.choice(list("abc"), 120) for number in range(9)}
    env |= {"barcode": [f"b{row // 4}" for row in rows], "disease": np.where(rows % 2, "case", "control")}
    analysis = two_groups(120, env)
    assert len(pie_files(analysis)) == 8
    assert pie_files(analysis)["disease"] == "classes-8-disease"
    assert "barcode" not in pie_files(analysis)
    predicting = replace(analysis, target=Target("classes", analysis.labels[["barcode"]]))
    assert list(pie_files(predicting))[-2:] == ["barcode", "disease"]


def test_the_overview_boxes_only_the_columns_that_differ():
    rows = np.arange(60)
    analysis = two_groups(60, {"age": np.sqrt(rows // 2), "depth": rows % 2 * 9 + np.sqrt(rows)})
    titles = [ax.get_title("left") for ax in analysis.plot.overview().axes]
    assert [title.split()[0] for title in titles if title] == ["depth"]
    assert "the one that differs most" in overview_caption(analysis)


def test_large_groups_show_their_extremes():
    rng = np.random.default_rng(2)
    rain = rng.exponential(size=5000) * (rng.random(5000) < 0.15)
    analysis = two_groups(5000, {"rain": rain})
    circles = [line.get_ydata() for line in analysis.plot.boxes("rain").lines if line.get_marker() == "o"]
    assert list(map(len, circles)) == [60, 60]
    for cluster, drawn in enumerate(circles, 1):
        np.testing.assert_allclose(drawn[-10:], np.sort(rain[analysis.samples["cluster"] == cluster])[-10:])
    assert "thinned" in captions(analysis)["variables"]


@pytest.mark.parametrize(("names", "named"), [("S{}", True), ("Northern.Mariana.Islands.{}", False)])
def test_the_overview_counts_names_that_it_would_cut(names, named):
    analysis = two_groups(40, names=names)
    texts = [text.get_text() for text in analysis.plot.overview().axes[0].texts]
    assert not any("…" in text for text in texts)
    assert any("S1" in text for text in texts) == ("their names" in overview_caption(analysis)) == named


@pytest.mark.parametrize("shape", [(6, 12), (12, 4), (2, 20)])
def test_the_overviews_umatrix_is_large_and_its_key_stays_on_the_page(shape):
    figure = two_groups(40, shape=shape).plot.overview()
    figure.draw_without_rendering()
    profiles, umatrix = figure.axes[1:3]
    bar = umatrix.collections[0].colorbar.ax.get_tightbbox()
    assert max(umatrix.bbox.size / figure.dpi / [3.2, 2.5]) > 1
    assert all(figure.bbox.contains(*corner) for corner in bar.corners())
    assert not any(bar.overlaps(ax.get_tightbbox()) for ax in (profiles, umatrix))
    assert not umatrix.get_tightbbox().overlaps(profiles.get_tightbbox())
