"""Opening the map that a user names: a model, a result's folder or its zip, or a SOM_PAK codebook."""

import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from somlab.errors import SomlabError
from somlab.estimators.loading import load
from somlab.estimators.som import SOM
from somlab.estimators.som_pak import read_cod
from somlab.tables.formats.paths import failure_explained

MODEL = "model.somlab"


def model_file(path: Path) -> Path:
    return path / MODEL if path.is_dir() else path


def open_map(path: Path) -> SOM:
    path = model_file(path)
    if not path.exists():
        raise SomlabError(f"{path} does not exist: give the folder or the {MODEL} that somlab map wrote.")
    if path.suffix.lower() == ".cod":
        return read_cod(path)
    model = _unzipped(path) if path.suffix.lower() == ".zip" else load(path)
    if not isinstance(model, SOM):
        raise SomlabError(f"{path} holds a {type(model).__name__}, which has no grid: give a self-organizing map.")
    return model


def result_in(archive: ZipFile, path: Path) -> PurePosixPath:
    """The result's folder within its zip."""
    folders = [name.parent for name in map(PurePosixPath, archive.namelist()) if name.name == MODEL]
    if len(folders) != 1:
        raise SomlabError(f"{path.name} is not one result of somlab: unzip it, and give the file that you mean.")
    return folders[0]


def _unzipped(path: Path) -> object:
    with TemporaryDirectory(prefix="somlab-") as folder:
        with (
            failure_explained(path),
            ZipFile(path) as archive,
            archive.open(str(result_in(archive, path) / MODEL)) as packed,
            (model := Path(folder, MODEL)).open("wb") as unpacked,
        ):
            shutil.copyfileobj(packed, unpacked)
        try:
            return load(model)
        except SomlabError as trouble:
            raise SomlabError(str(trouble).replace(str(model), str(path))) from None
