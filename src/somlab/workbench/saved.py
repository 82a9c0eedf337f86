"""An earlier result: its model.somlab, or the zip of its folder."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd

from somlab.errors import SomlabError
from somlab.estimators.loading import load
from somlab.estimators.som import SOM
from somlab.figures.names import MOST_NAMED_SAMPLES
from somlab.storage.safe_csv import as_typed
from somlab.tables.formats.paths import failure_explained
from somlab.workbench.store import MOST_FILE_BYTES, too_large

MODEL, SAVED_SUFFIXES = "model.somlab", (".somlab", ".zip")
PARTS = (MODEL, "methods.txt", "units.csv", "samples.csv")


@dataclass(frozen=True, eq=False)
class Saved:
    som: SOM
    title: str
    on_disk: str  # as `somlab place` is to be given it
    methods: str = ""
    cluster_names: tuple[str, ...] = ()
    units: pd.Series | None = None  # of its own samples, by name, if they are few enough to be drawn


def open_saved(path: Path) -> Saved:
    if path.suffix.lower() != ".zip":
        return Saved(som := _as_map(path, path.name), _title(som), path.name)
    with failure_explained(path), ZipFile(path) as archive:
        members = {PurePosixPath(member.filename): member for member in archive.infolist()}
        folders = [name.parent for name in members if name.name == MODEL]
        if len(folders) != 1:
            raise SomlabError(f"{path.name} is not one result of somlab: give a table, or a result's {MODEL}.")
        found = {name: members[folders[0] / name] for name in PARTS if folders[0] / name in members}
        if found[MODEL].file_size > MOST_FILE_BYTES:
            raise too_large()
        parts = {name: archive.read(member) for name, member in found.items() if member.file_size <= MOST_FILE_BYTES}
    with TemporaryDirectory(dir=path.parent) as folder:
        (model := Path(folder, MODEL)).write_bytes(parts[MODEL])
        som = _as_map(model, path.name)
    methods = parts.get("methods.txt", b"").decode(errors="replace")
    names, units = _cluster_names(parts.get("units.csv")), _units(parts.get("samples.csv"), som)
    return Saved(som, _title(som), folders[0].name or path.stem, methods, names, units)


def _as_map(path: Path, name: str) -> SOM:
    try:
        model = load(path)
    except SomlabError as trouble:
        raise SomlabError(str(trouble).replace(str(path), name)) from None
    if not isinstance(model, SOM):
        raise SomlabError(f"{name} holds a {type(model).__name__}, which has no grid: give a self-organizing map.")
    if "layout" in model.metadata_:
        raise SomlabError(f"{name} is a map of gridded fields, and the workbench takes tables: use somlab place.")
    return model


def _title(som: SOM) -> str:
    return str(som.metadata_.get("reading", {}).get("source", "map"))


def _rows(content: bytes | None, most: int | None = None) -> pd.DataFrame:
    """The model is all that placing needs, so a table that was edited since is done without."""
    try:
        return pd.read_csv(BytesIO(content or b""), dtype=str, keep_default_na=False, nrows=most)
    except ValueError:
        return pd.DataFrame()


def _cluster_names(content: bytes | None) -> tuple[str, ...]:
    units = _rows(content)
    names = dict(zip(units.get("cluster", ()), units.get("cluster_name", ()), strict=False))
    return tuple(as_typed(names.get(str(number + 1), "")) for number in range(len(names)))


def _units(content: bytes | None, som: SOM) -> pd.Series | None:
    samples = _rows(content, MOST_NAMED_SAMPLES + 1)
    if (
        len(samples) != len(som.labels_)
        or samples.empty
        or list(samples.get("unit", ())) != list(map(str, som.labels_))
    ):
        return None
    return pd.Series(som.labels_, samples.iloc[:, 0].map(as_typed))
