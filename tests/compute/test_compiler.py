import os
import pickle
import subprocess
from pathlib import Path

import numba
import numpy as np
import pytest
from new_process import python_command

from somlab import SOM
from somlab.compute import cache, compiler, inlining


def doubled(value):
    return 2 * value


def test_the_index_of_another_release_is_not_unpickled(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert compiler.kernel(doubled)(2) == 4
    [index] = tmp_path.rglob("*.nbi")
    version = pickle.loads(index.read_bytes())
    index.write_bytes(pickle.dumps(version) + b"csomlab.core.moved_away\nRule\n.")
    monkeypatch.setattr(cache, "_engine_stamp", lambda: "a later release")
    assert compiler.kernel(doubled)(3) == 6


def test_every_kernel_lies_where_the_stamp_covers_it():
    package = Path(compiler.__file__).parents[1]
    homes = {path.parent for path in package.rglob("*.py") if "\n@kernel\n" in path.read_text(encoding="utf-8")}
    assert homes <= {path.parent for path in cache._stamped_sources()}


def test_a_kernel_is_loaded_from_the_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    compiler.kernel(doubled)(2)
    again = compiler.kernel(doubled)
    assert again(3) == 6
    assert (len(again.stats.cache_hits), len(again.stats.cache_misses)) == (1, 0)


@pytest.mark.parametrize(
    "name",
    ["IndexDataCacheFile.load", "IndexDataCacheFile.save", "CompileResultCacheImpl.rebuild", "CacheImpl.locator"],
)
def test_a_numba_whose_cache_has_other_methods_compiles_again(name, monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(f"numba.core.caching.{name}", None)
    assert [compiler.kernel(doubled)(value) for value in (2, 3)] == [4, 6]


WITHOUT_PRIVATE_NAMES = """
import numba.core.caching, numba.core.cpu, numpy, somlab
del numba.core.caching.IndexDataCacheFile
options = numba.core.cpu.CPUTargetOptions
private = {name: getattr(options, name) for name in ("_nrt", "no_cfunc_wrapper", "no_cpython_wrapper")}
for name in private:
    delattr(next(kind for kind in options.__mro__ if name in vars(kind)), name)
from somlab.compute import compiler
assert not private.keys() & compiler.INLINE_OPTIONS.keys()
for name, option in private.items():  # Numba's own library still uses them
    setattr(options, name, option)
print(somlab.SOM((2, 2)).fit(numpy.eye(5)).codebook_.tobytes().hex())
"""


def test_a_numba_without_the_private_names_fits_the_same_map_uncached(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    run = subprocess.run(python_command(WITHOUT_PRIVATE_NAMES), env=environment, capture_output=True, text=True)
    assert run.stdout.strip() == SOM((2, 2)).fit(np.eye(5)).codebook_.tobytes().hex(), run.stderr
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize("names_known", [True, False])
def test_an_inline_function_gets_no_machine_code_of_its_own(names_known, monkeypatch):
    if not names_known:
        monkeypatch.setattr(inlining, "_PRIVATE_NAMES", ("_renamed",))
    twice = compiler.inline(doubled)
    assert numba.njit(lambda value: twice(value) + 1)(3) == 7
    [compiled] = twice.overloads.values()
    assert bool(compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)) != names_known
