import io
import shutil

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from simulated_rows import awkward_rows

from somlab import SOM, load
from somlab.backends.chunked import streamed
from somlab.tables import sampling
from somlab.workflow import streamed as large

QUICK = (
    "--shuffles=0",
    "--figures=none",
    "--shape=3x4",
    "--algorithm=batch",
    "--epochs=4",
    "--clusters=3",
    "-o",
    "out",
)
FRAME = pd.DataFrame(awkward_rows(900)[2:-1], columns=["depth", "salt", "silt", "sand", "heat"]).dropna(how="all")
FRAME = FRAME.set_axis(pd.Index([f"s{number}" for number in range(len(FRAME))], name="site"))
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture
def somlab(command, tmp_path):
    (tmp_path / "data" / "late").mkdir(parents=True)
    return command


@pytest.fixture
def too_large(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_LOADED_VALUES", 1000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 120)
    monkeypatch.setattr(streamed, "CHUNK_VALUES", 500)


def expected_map(frame=FRAME):
    return SOM((3, 4), algorithm="batch", epochs=4, scaling="standardize").fit(frame)


def result(name):
    return pd.read_csv(f"out/{name}.csv", index_col=0)


def write_parquet_files():
    frame = FRAME.rename({"s7": "=1+1"}).assign(year=2020 + np.arange(len(FRAME)) % 3, coast="north")
    frame.iloc[:300].to_parquet("data/a.parquet", row_group_size=170)
    frame.iloc[300:].to_parquet("data/late/a.parquet")
    return ["a.parquet"] * 300 + ["late/a.parquet"] * (len(frame) - 300)


@pytest.mark.usefixtures("blank_pictures")
def test_a_folder_is_one_table_whose_files_are_groups(somlab):
    FRAME.iloc[:170].to_csv("data/a.csv", na_rep="NA")  # in which silt is all missing
    FRAME.iloc[170:, ::-1].to_parquet("data/b.parquet")
    FRAME[[]].assign(cover=np.arange(len(FRAME)) * 0.5).to_csv("data/env.csv")
    somlab("map", "data", "--env=data/env.csv", *QUICK)
    samples = result("samples")
    assert samples.index.tolist() == FRAME.index.tolist()
    assert samples["unit"].tolist() == expected_map().labels_.tolist()
    assert samples["file"].value_counts().to_dict() == {"a.csv": 170, "b.parquet": len(FRAME) - 170}
    assert set(result("environment").index) == {"file", "cover"}
    placed = pd.read_csv(io.StringIO(somlab("place", "out", "data/a.csv", "data/b.parquet")[0]), index_col=0)
    pd.testing.assert_frame_equal(placed[["file", "unit", "cluster"]], samples[["file", "unit", "cluster"]])


@pytest.mark.usefixtures("blank_pictures")
def test_species_lists_are_united_and_earlier_results_are_not_read(somlab, tmp_path):
    counts = np.random.default_rng(0).poisson(0.9, (30, 6))
    frame = pd.DataFrame(counts, pd.Index([f"p{row % 15}" for row in range(30)], name="plot"), list("ABCDEF"))
    frame.iloc[:15, :5].to_csv("data/a.csv")
    frame.iloc[15:, 1:].to_csv("data/b.csv")
    for _ in range(2):
        messages = somlab("map", "data", *QUICK, "-o", "data/out")[1]
    assert "Species absent from a.csv count as zero there: 'F'" in messages
    frame.iloc[:15, 5] = frame.iloc[15:, 0] = 0
    samples = pd.read_csv("data/out/samples.csv", index_col=0)
    assert samples.index[[0, 15]].tolist() == ["a.csv:p0", "b.csv:p0"]
    assert samples["unit"].tolist() == load("data/out/model.somlab").predict(frame).tolist()


def test_files_that_do_not_go_together_are_refused(somlab):
    FRAME.iloc[300:].to_csv("data/a.csv")
    FRAME.iloc[200:300, 1:].to_csv("data/b.csv")
    FRAME.iloc[200:300].astype(object).replace({FRAME.iloc[250, 0]: "5 g"}).to_csv("data/c.csv")
    assert "b.csv lacks 'depth'" in somlab("map", "data/a.csv", "data/b.csv", status=2)[1]
    assert "In data/c.csv" in somlab("map", "data/a.csv", "data/c.csv", status=2)[1]
    assert "given twice" in somlab("map", "data", "data/a.csv", status=2)[1]
    assert "holds no file" in somlab("map", "data/late", status=2)[1]


def test_large_files_are_streamed_and_every_row_is_counted(somlab, too_large, tmp_path):
    files, expected = write_parquet_files(), expected_map()
    for _ in range(2):
        output, messages = somlab("map", "data", "--checkpoint=fit", *QUICK)
    assert "Resuming after epoch 4" in messages
    note = f"the whole table of {len(FRAME)} rows; the analysis describes a random 120"
    assert note in output
    assert note in (tmp_path / "out" / "report.html").read_text()
    np.testing.assert_allclose(load("out/model.somlab").codebook_, expected.codebook_, atol=1e-10)
    samples, analysed = result("samples"), result("analysed_samples")
    assert samples.index.tolist() == FRAME.rename({"s7": "'=1+1"}).index.tolist()
    assert (samples["file"].tolist(), samples["unit"].tolist()) == (files, expected.labels_.tolist())
    pd.testing.assert_frame_equal(samples.loc[analysed.index].iloc[:, :-1], analysed.iloc[:, :-1])
    assert result("units")["hits"].tolist() == np.bincount(expected.labels_, minlength=12).tolist()
    by_file = pd.crosstab(samples["file"], samples["cluster"])
    np.testing.assert_array_equal(result("counts_by_cluster").iloc[:, 1:], by_file)
    for _ in range(2):
        assert f"Placed {len(FRAME)} of" in somlab("place", "out", "data", "-o", "data/placed.csv")[1]
    placed = pd.read_csv("data/placed.csv", index_col=0)
    pd.testing.assert_frame_equal(placed.iloc[:, :6], samples.iloc[:, :6])


@pytest.mark.usefixtures("blank_pictures")
def test_rows_without_a_unit_are_counted_once_not_named_part_by_part(somlab, too_large):
    FRAME.to_parquet("rows.parquet")
    somlab("map", "rows.parquet", *QUICK)
    blank = FRAME.assign(coast="north")
    blank.iloc[::50, :5] = np.nan
    blank.to_parquet("rows.parquet")
    output, messages = somlab("place", "out", "rows.parquet")
    assert f"Placed {len(FRAME) - len(blank[::50])} of" in messages
    assert "nothing to match on" not in messages
    assert (pd.read_csv(io.StringIO(output))["unit"][::50] == -1).all()


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.usefixtures("blank_pictures")
def test_an_npy_file_is_mapped(somlab, request, streams):
    if streams:
        request.getfixturevalue("too_large")
    np.save("rows.npy", FRAME.to_numpy())
    somlab("map", "rows.npy", "--drop=x1", *QUICK)
    assert result("samples").index.tolist() == list(range(1, len(FRAME) + 1))
    assert result("samples")["unit"].tolist() == expected_map(FRAME.drop(columns="salt")).labels_.tolist()


@pytest.mark.usefixtures("blank_pictures")
def test_the_command_trains_on_a_cluster(somlab, too_large, monkeypatch):
    write_parquet_files()
    FRAME.to_csv("table.csv", na_rep="NA")
    monkeypatch.setattr(large, "_CONNECT_SECONDS", 1)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        scheduler = f"--scheduler={cluster.scheduler_address}"
        for source in ("data", "table.csv"):
            before = cluster.scheduler.n_tasks
            somlab("map", source, scheduler, *QUICK)
            assert cluster.scheduler.n_tasks > before
            assert result("samples")["unit"].tolist() == expected_map().labels_.tolist()
            shutil.rmtree("out")
    assert "No Dask scheduler answers" in somlab("map", "table.csv", scheduler, *QUICK, status=2)[1]
