import os
import tempfile
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory import peak_memory
from simulated_rows import assert_same_map, awkward_rows
from sklearn.decomposition import PCA

import somlab
from somlab import SOM, Files, SomlabError, SomlabWarning
from somlab.backends.chunked import rows as chunked_rows
from somlab.backends.chunked import scratch, streamed
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.threads import spans
from somlab.core.metrics import metric_named
from somlab.core.sampling import Sample
from somlab.core.scalings import SCALINGS
from somlab.tables.formats import chunked

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
ROWS = awkward_rows()
FRAME = pd.DataFrame(ROWS, columns=list("abcde"))


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(streamed, "CHUNK_VALUES", 2500)
    monkeypatch.setattr(chunked_rows, "_HELD_VALUES", 5 * 5000)  # two early epochs at a time


def mapped(folder, rows):
    np.save(folder / "rows.npy", rows)
    return np.load(folder / "rows.npy", mmap_mode="r")


def parquet_folder(folder, frame=FRAME):
    """Uneven row groups, an empty file, columns in another order, a stored index and a writer's leftovers."""
    frame.iloc[:2501].to_parquet(folder / "1.parquet", row_group_size=1100)
    frame.iloc[:0].to_parquet(folder / "2.parquet")
    frame.iloc[2501:, ::-1].rename(index=float).to_parquet(folder / "3.pq", row_group_size=130)
    (folder / "_unfinished.parquet").write_text("half")
    return folder


@pytest.mark.parametrize("algorithm", ["batch", "auto"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("source", ["map", "npy", "parquet"])
def test_a_streamed_fit_equals_the_one_in_memory(tmp_path, source, weighted, algorithm):
    weights = np.random.default_rng(1).integers(4, size=len(ROWS)) / 3 if weighted else None
    given = {
        "map": lambda: mapped(tmp_path, ROWS),
        "npy": lambda: mapped(tmp_path, ROWS).filename,
        "parquet": lambda: parquet_folder(tmp_path),
    }[source]()
    som, expected = (
        SOM((5, 6), algorithm=algorithm, scaling="standardize").fit(table, sample_weight=weights)
        for table in (given, ROWS)
    )
    assert_same_map(som, expected)
    np.testing.assert_array_equal(som.predict(given), expected.labels_)
    np.testing.assert_allclose(som.transform(given), expected.transform(ROWS), rtol=1e-7)
    for measure in (SOM.quantization_error, SOM.topographic_error):
        assert measure(som, given, weights) == pytest.approx(measure(expected, ROWS, weights))


@pytest.mark.parametrize("scaling", [*SCALINGS, "log1p,range", "max,arcsinh:0.2,standardize", None])
def test_every_scaling_streams(tmp_path, monkeypatch, scaling):
    monkeypatch.setattr(chunked_rows, "_HELD_VALUES", 0)  # so each sample is drawn chunk by chunk
    rows = np.where(ROWS < 2, 0, ROWS)
    som, expected = (SOM((3, 4), scaling=scaling, epochs=3).fit(table) for table in (mapped(tmp_path, rows), rows))
    if scaling == "presence":  # its many exact ties are settled by rounding
        assert som.quantization_error(rows) == pytest.approx(expected.quantization_error(rows), rel=0.02)
    else:
        assert_same_map(som, expected)


def test_the_streamed_search_is_exact_and_threads_change_no_bit(tmp_path):
    table = mapped(tmp_path, ROWS[2:3000].astype(np.float32)).filename
    one, three = (SOM((4, 4), n_jobs=n_jobs, algorithm="batch", epochs=3).fit(table) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.codebook_, three.codebook_)
    found = one.match(table)
    oracle.assert_exact(np.load(table), one.codebook_, found.unit, found.second, "euclidean", np.ones(5))


def test_a_search_planned_on_one_chunk_is_exact_on_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(streamed, "CHUNK_VALUES", 3 * 625)
    rng = np.random.default_rng(0)
    codebook = rng.normal(size=(30, 3)).repeat(20, axis=0) * 9 + rng.normal(
        size=(600, 3)
    )  # in groups: a short cut pays
    rows = codebook[rng.integers(600, size=10_000)] + rng.normal(size=(10_000, 3))
    rows[2500:5000] *= 1e4
    rows[5000:7500:3, 1] = np.nan
    found = SOM.from_codebook(codebook, (20, 30), n_jobs=1).match(mapped(tmp_path, rows).filename)
    oracle.assert_exact(rows[::5], codebook, found.unit[::5], found.second[::5], "euclidean", np.ones(3))


@pytest.mark.parametrize("stored", [np.asfortranarray, np.uint8, np.float16, lambda rows: rows.astype(">f8")])
def test_any_layout_of_numbers_streams(tmp_path, stored):
    rows = stored(np.nan_to_num(ROWS) * 7)
    table, som = mapped(tmp_path, rows), SOM((3, 3), epochs=3).fit(ROWS)
    for source in (table, table.filename):
        np.testing.assert_array_equal(som.predict(source), som.predict(rows))


@given(st.integers(1, 300), st.integers(1, 400), st.integers(1, 70), st.sets(st.integers(0, 299)), st.booleans())
def test_the_parts_of_a_sample_make_up_the_whole(n_rows, count, size, blank, weighted):
    values = np.ones((n_rows + 1, 1))
    values[[row for row in blank if row < n_rows]] = np.nan
    weights = np.arange(1.0, n_rows + 2) if weighted else None
    sample = Sample(CpuRows(values, metric_named("euclidean", np.ones(1)), weights).population, count, (size, 3))
    parts = [sample.within(span)() + span.start for span in spans(len(values), size)]
    np.testing.assert_array_equal(np.concatenate(parts), sample.rows)
    assert not np.isnan(values[sample.rows]).any()


def test_no_copy_of_the_table_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(streamed, "CHUNK_VALUES", 2**14)
    rows = np.random.default_rng(0).random((300_000, 24))
    rows[7] = np.nan
    table, som = mapped(tmp_path, rows), SOM((4, 4), scaling="standardize", n_jobs=2)
    som.fit(rows[:60_000])  # loads the kernels
    peak = peak_memory(lambda: som.fit(table))
    assert peak < rows.nbytes / 6


def test_a_transformer_is_fitted_once_and_applied_to_each_chunk(tmp_path):
    frame = FRAME.fillna(1.0)
    som, expected = (SOM((3, 4), scaling=PCA(2)).fit(table) for table in (parquet_folder(tmp_path, frame), frame))
    assert_same_map(som, expected)


def test_parquet_columns_are_matched_by_name_and_labels_are_set_aside(tmp_path):
    frame = FRAME.assign(count=pd.array([None, 1, 2] * 2000, "Int64"), flag=ROWS[:, 0] > 3, site="north")
    with pytest.warns(SomlabWarning, match="no numbers take no part in training: 'site'"):
        som = SOM((3, 4), epochs=3).fit(parquet_folder(tmp_path, frame))
    assert_same_map(som, SOM((3, 4), epochs=3).fit(frame))
    som = SOM((3, 4), epochs=3).fit(Files(tmp_path, columns=["d", "a"]))
    som.save(tmp_path / "model.somlab")
    np.testing.assert_array_equal(somlab.load(tmp_path / "model.somlab").predict(tmp_path), som.predict(frame))


def test_a_species_that_the_files_lack_counts_as_zero(tmp_path):
    som = SOM((3, 4), scaling="hellinger", epochs=3).fit(FRAME)
    with pytest.warns(SomlabWarning, match="count as zero: 'b'"):
        units = som.predict(parquet_folder(tmp_path, FRAME.drop(columns="b")))
    np.testing.assert_array_equal(units, som.predict(FRAME.assign(b=0.0)))


def test_rows_are_named_by_their_place_in_the_whole_table(tmp_path):
    with pytest.warns(SomlabWarning, match="Rows 0, 1, 3000, 5999 have nothing"):
        SOM((2, 2), epochs=1).fit(parquet_folder(tmp_path))
    frame = FRAME.copy()
    frame.loc[4321, "d"] = np.inf
    for scaling in (None, "standardize"):
        with pytest.raises(SomlabError, match="Row 4321, column 'd' is infinite"):
            SOM(scaling=scaling).fit(parquet_folder(tmp_path, frame))
    with pytest.raises(SomlabError, match="Column 'b' has no values"):
        SOM().fit(parquet_folder(tmp_path, FRAME.assign(b=np.nan)))


def test_a_memory_map_still_serves_online_training_streams_and_imputing(tmp_path):
    table, settings = mapped(tmp_path, ROWS), {"shape": (3, 3), "algorithm": "online", "epochs": 1}
    som, expected = (SOM(**settings).fit(rows).partial_fit(rows) for rows in (table, ROWS))
    assert_same_map(som, expected)
    np.testing.assert_array_equal(som.impute(table), expected.impute(ROWS))


def test_unfit_files_are_refused_with_the_cause(tmp_path):
    FRAME.to_parquet(tmp_path / "good.parquet")
    FRAME.drop(columns="c").to_parquet(tmp_path / "narrow.parquet")
    FRAME.assign(c="x").to_parquet(tmp_path / "text.parquet")
    FRAME.iloc[:0].to_parquet(tmp_path / "empty.parquet")
    pq.write_table(pa.table([[1.0], [2.0]], names=["a", "a"]), tmp_path / "twins.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "good.parquet").read_bytes()[:999])
    pq.write_table(pa.table({"a": [1.0]}, metadata={"pandas": "{"}), tmp_path / "garbled.parquet")
    np.save(tmp_path / "flat.npy", ROWS[:, 0])
    np.save(tmp_path / "objects.npy", ROWS.astype(object))
    (tmp_path / "nothing").mkdir()
    causes = {
        "good.parquet narrow.parquet": "differs in the columns 'c'",
        "good.parquet text.parquet": "Column 'c' of .*text.parquet does not hold numbers",
        "text.parquet good.parquet": "Column 'c' of .*text.parquet does not hold numbers",
        "good.parquet flat.npy": "Only .npy, only Parquet or only FCS",
        "empty.parquet": "no rows",
        "twins.parquet": "repeats a column",
        "cut.parquet": "Cannot read",
        "garbled.parquet": "Cannot read",
        "flat.npy": "save a table of numbers",
        "objects.npy": "Cannot read",
        "absent.npy": "does not exist",
        "nothing": "holds no file",
    }
    for names, cause in causes.items():
        with pytest.raises(SomlabError, match=cause):
            SOM().fit([tmp_path / name for name in names.split()])
    with pytest.raises(SomlabError, match="has no column 'z': choose among 'a', 'b'"):
        Files(tmp_path / "good.parquet", columns=["a", "z"])
    with pytest.raises(SomlabError, match="Online training"):
        SOM(algorithm="online").fit(tmp_path / "good.parquet")
    with pytest.raises(SomlabError, match="Only device='cpu'"):
        SOM(device="cuda").fit(tmp_path / "good.parquet")


@pytest.mark.parametrize(
    "kinds", [("float32", "float64"), ("int16", "float32"), ("null", "Int8"), ("boolean", "Float32")], ids=str
)
def test_parquet_files_may_store_a_column_in_different_types(tmp_path, kinds):
    parts = [FRAME.iloc[2:1500].astype("float32"), FRAME.iloc[1500:2900, ::-1].astype("float32")]
    for number, (part, kind) in enumerate(zip(parts, kinds, strict=True)):
        part["c"] = None if kind == "null" else (part["a"] > 3).astype(kind)
        if kind[0] in "IFb":
            part.loc[part.index[::7], "c"] = pd.NA
        part.to_parquet(tmp_path / f"{number}.parquet", index=False)
    whole = pd.concat([part.astype("Float64") for part in parts])
    assert_same_map(SOM((3, 4), epochs=3).fit(tmp_path), SOM((3, 4), epochs=3).fit(whole))


@pytest.mark.parametrize("changed", [FRAME.iloc[:4000], FRAME.iloc[::-1]], ids=["shorter", "same size"])
@pytest.mark.parametrize("name", ["rows.npy", "rows.parquet"])
def test_a_file_that_changes_in_mid_fit_is_an_error(tmp_path, name, changed):
    def write(frame):
        np.save(path, frame) if path.suffix == ".npy" else frame.to_parquet(path, index=False)

    path = tmp_path / name
    write(FRAME)
    os.utime(path, (0, 0))  # whatever the grain of the file system's clock
    with pytest.raises(SomlabError, match=f"{name} changed while it was being read"):
        SOM((2, 2), algorithm="batch", callback=lambda _: write(changed)).fit(Files(path, scratch=False))


def test_a_damaged_page_is_found_where_the_file_has_checksums(tmp_path):
    path = tmp_path / "rows.parquet"
    FRAME.to_parquet(path, compression=None, use_dictionary=False, write_page_checksum=True)
    damaged = bytearray(path.read_bytes())
    damaged[20_000] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(SomlabError, match="Cannot read"):
        SOM((2, 2)).fit(path)


class TestScratch:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        (folder := tmp_path / "_temporary").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        return folder

    @pytest.fixture
    def passes(self, tmp_path, monkeypatch):
        """Fits a Parquet folder, holds the map to the one in memory, and says how often each row was decoded."""
        decoded, convert = [], chunked._columns_as_rows
        monkeypatch.setattr(
            chunked, "_columns_as_rows", lambda *given: decoded.append(len(given[-1])) or convert(*given)
        )

        def fit(callback=None, **options):
            som = SOM((3, 4), algorithm="batch", epochs=3, callback=callback)
            som.fit(Files(parquet_folder(tmp_path), **options))
            assert_same_map(som, SOM((3, 4), algorithm="batch", epochs=3).fit(FRAME))
            return sum(decoded) / len(FRAME)

        return fit

    def test_a_fit_decodes_once_unless_it_is_forbidden(self, passes):
        assert passes() == 1
        assert passes(scratch=False) > 5

    @pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
    def test_the_files_are_private_nameless_and_closed_with_the_fit(self, passes, folder):
        def modes():
            links = [link for link in Path("/proc/self/fd").iterdir() if link.resolve().is_relative_to(folder)]
            return {link.stat().st_mode & 0o777 for link in links}

        during = []
        passes(lambda _: during.append((modes(), list(folder.iterdir()))))
        assert (during[0], modes()) == (({0o600}, []), set())

    def test_predict_writes_nothing(self, tmp_path, monkeypatch):
        monkeypatch.setattr(scratch, "Scratch", None)
        SOM((3, 4), epochs=1).fit(FRAME).predict(parquet_folder(tmp_path))

    def test_it_takes_half_of_the_free_space_at_most(self, passes, monkeypatch, folder):
        usage = scratch.shutil.disk_usage(folder)._replace(free=2 * ROWS.nbytes - 1)
        monkeypatch.setattr(scratch.shutil, "disk_usage", lambda _: usage)
        assert passes() > 4

    @pytest.mark.parametrize(("writable", "expected"), [(True, "/var/tmp"), (False, "/tmp")])
    def test_the_usual_folder_is_avoided_since_it_may_be_in_memory(self, monkeypatch, folder, writable, expected):
        usage = scratch.shutil.disk_usage(folder)
        monkeypatch.setattr(tempfile, "tempdir", "/tmp")
        monkeypatch.setattr(scratch.os, "access", lambda *_: writable)
        monkeypatch.setattr(scratch.shutil, "disk_usage", lambda _: usage)
        monkeypatch.setattr(scratch, "Scratch", str)
        assert scratch.scratch_for(1) == expected

    def test_a_disk_that_fills_up_changes_nothing_but_the_passes(self, passes, monkeypatch):
        append = scratch._File.append

        def fill_up(file, number, rows):
            if number == 5:
                raise OSError(28, "No space left on device")
            append(file, number, rows)

        monkeypatch.setattr(scratch._File, "append", fill_up)
        assert passes() > 4
