"""An earlier result: its model.somlab, or the zip of its folder."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from somlab.errors import SomlabError
from somlab.estimators.som import SOM
from somlab.figures.names import MOST_NAMED_SAMPLES
from somlab.storage.safe_csv import as_typed
from somlab.tables.formats.paths import failure_explained
from somlab.workbench.store import MOST_FILE_BYTES, too_large
from somlab.workflow.saved_maps import MODEL, open_map, result_in

SAVED_SUFFIXES, PARTS = (".somlab", ".zip"), (MODEL, "methods.txt", "samples.csv")


@dataclass(frozen=True, eq=False)
class Saved:
    som: SOM
    title: str
    on_disk: str  # as `somlab place` is to be given it
    methods: str = ""
    units: pd.Series | None = None  # of its own samples, by name, if they are few enough to be drawn

    @property
    def cluster_names(self) -> list[str]:
        return self.som.metadata_.get("cluster_names", [])


def open_saved(path: Path) -> Saved:
    if path.suffix.lower() != ".zip":
        return Saved(som := _map_of_a_table(path), _title(som), path.name)
    with failure_explained(path), ZipFile(path) as archive:
        folder = result_in(archive, path)
        small = {member.filename for member in archive.infolist() if member.file_size <= MOST_FILE_BYTES}
        if str(folder / MODEL) not in small:
            raise too_large()
        parts = {name: archive.read(str(folder / name)) for name in PARTS[1:] if str(folder / name) in small}
    som, methods = _map_of_a_table(path), parts.get("methods.txt", b"").decode(errors="replace")
    return Saved(som, _title(som), folder.name or path.stem, methods, _units(parts.get("samples.csv"), som))


def _map_of_a_table(path: Path) -> SOM:
    som = open_map(path)
    if "layout" in som.metadata_:
        raise SomlabError(f"{path.name} is a map of gridded fields, and the workbench takes tables: use somlab place.")
    return som


def _title(som: SOM) -> str:
    return str(som.metadata_.get("reading", {}).get("source", "map"))


def _units(content: bytes | None, som: SOM) -> pd.Series | None:
    """The model is all that placing needs, so a table that was edited since is done without."""
    try:
        samples = pd.read_csv(BytesIO(content or b""), dtype=str, keep_default_na=False, nrows=MOST_NAMED_SAMPLES + 1)
    except ValueError:
        return None
    if (
        len(samples) != len(som.labels_)
        or samples.empty
        or list(samples.get("unit", ())) != list(map(str, som.labels_))
    ):
        return None
    return pd.Series(som.labels_, samples.iloc[:, 0].map(as_typed))
