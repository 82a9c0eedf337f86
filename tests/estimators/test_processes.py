"""Threads, processes, signals, memory and the cache of compiled kernels."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from memory import peak_memory
from new_process import python_command

from somlab import SOM

PRELUDE = "import os, sys, numpy as np; from somlab import SOM; rows = np.random.default_rng(0).random((40_000, 20))\n"
ROWS = np.random.default_rng(0).random((40_000, 20))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def start(script, **environment):
    command = python_command(script)
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.strip()


@pytest.mark.parametrize(
    ("n_rows", "params"),
    [
        (60, {}),
        (40_000, {"scaling": "standardize"}),
        (40_000, {"algorithm": "batch", "epochs": 3, "metric": "braycurtis", "scaling": "wisconsin"}),
        (40_000, {"algorithm": "online", "epochs": 1}),
    ],
)
@pytest.mark.parametrize("gaps", [False, True])
def test_the_same_bits_on_any_number_of_threads(n_rows, params, gaps):
    rows = np.where(gaps & (ROWS < 0.05), np.nan, ROWS)[:n_rows]
    first, *others = (SOM((9, 11), n_jobs=n_jobs, **params).fit(rows) for n_jobs in (1, 2, 5))
    for other in others:
        assert other.codebook_.tobytes() == first.codebook_.tobytes()
        assert other.labels_.tobytes() == first.labels_.tobytes()
        assert other.quantization_error(rows) == first.quantization_error(rows)


def test_the_seed_decides_and_the_global_generator_is_untouched():
    before = np.random.get_state()  # noqa: NPY002
    seeds = (1, 1, 2, None, np.random.default_rng(1), np.random.RandomState(1))
    maps = [SOM((3, 3), algorithm="online", random_state=seed).fit(ROWS[:50]).codebook_.tobytes() for seed in seeds]
    assert maps[0] == maps[1] != maps[2] != maps[3]
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def test_a_new_process_gives_the_same_bits():
    script = "for part in rows, rows[:50]: print(SOM((3, 4)).fit(part).codebook_.tobytes().hex())"
    expected = [SOM((3, 4)).fit(part).codebook_.tobytes().hex() for part in (ROWS, ROWS[:50])]
    assert output_of(start(PRELUDE + script, OPENBLAS_NUM_THREADS="1")).split() == expected


def test_fits_in_several_threads_at_once():
    def fit(n_rows):
        return SOM((9, 11), n_jobs=2).fit(ROWS[:n_rows]).codebook_.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, [40_000, 50] * 2)) == [fit(40_000), fit(50)] * 2


@posix_only
def test_fit_fork_fit():
    script = """
def fit(): return SOM((9, 11), n_jobs=2).fit(rows).codebook_.tobytes()
before = fit()
if os.fork() == 0:
    os._exit(fit() != before)
print(os.wait()[1], fit() == before)
"""
    assert output_of(start(PRELUDE + script)) == "0 True"


@posix_only
@pytest.mark.parametrize(("algorithm", "n_rows"), [("auto", 500), ("online", 40_000), ("batch", 40_000)])
def test_ctrl_c_ends_a_fit_that_would_take_hours(algorithm, n_rows):
    script = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
som = SOM((20, 20), algorithm={algorithm!r}, epochs=1, n_jobs=2).fit(rows[:{n_rows}])
try:
    print("ready", flush=True)
    som.set_params(epochs=1_000_000).fit(rows[:{n_rows}])
except KeyboardInterrupt:
    print("interrupted")
"""
    with start(PRELUDE + script) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == "interrupted\n"
        finally:
            process.kill()


def test_importing_and_help_load_no_compiler():
    script = """
import sys, somlab
from somlab.cli.main import app
app(["--help"], standalone_mode=False)
print(sorted({"numba", "sklearn", "pandas", "matplotlib"} & set(sys.modules)))
"""
    assert output_of(start(script)).endswith("[]")


def test_cold_starts_on_one_cache_and_with_nowhere_to_write(tmp_path):
    script = PRELUDE + "print(SOM((2, 2), algorithm='online').fit(rows[:20]).codebook_.tobytes().hex())"
    # Permissions do not bind the superuser, so writing is refused at the call with which Numba probes a folder.
    read_only = """
import tempfile
def refuse(*arguments, **options): raise PermissionError
tempfile.TemporaryFile = refuse
"""
    shared, locked = tmp_path / "shared", tmp_path / "locked"
    processes = [start(script, NUMBA_CACHE_DIR=str(shared)) for _ in range(2)]
    processes.append(start(read_only + script, NUMBA_CACHE_DIR=str(locked)))
    outputs = {output_of(process) for process in processes}
    written = {file: file.stat().st_mtime_ns for file in shared.rglob("*.nbc")}
    outputs.add(output_of(start(script, NUMBA_CACHE_DIR=str(shared))))
    assert outputs == {SOM((2, 2), algorithm="online").fit(ROWS[:20]).codebook_.tobytes().hex()}
    assert written
    assert written == {file: file.stat().st_mtime_ns for file in shared.rglob("*.nbc")}, "compiled again"
    assert not list(locked.rglob("*.nbc"))


def peak_once_warm(work):
    work()
    return peak_memory(work)


@pytest.mark.parametrize("method", ["predict", "quantization_error", "topographic_error", "impute"])
def test_scratch_memory_does_not_grow_with_rows_times_units(method):
    som, rows = SOM.from_codebook(ROWS[:2500, :4], (50, 50), n_jobs=2), ROWS.reshape(-1, 4)
    assert peak_once_warm(lambda: getattr(som, method)(rows)) < len(rows) * 2500 / 10  # a tenth of a byte a pair


@pytest.mark.parametrize("shape", [(150, 150), (1, 12_000)])
def test_a_large_map_needs_no_matrix_of_units_by_units(shape):
    som = SOM(shape, algorithm="batch", epochs=1, n_jobs=2)
    assert peak_once_warm(lambda: som.fit(ROWS[:200, :2]).umatrix()) < np.prod(shape) ** 2  # a byte a pair
