"""The model file: a zip archive of one JSON document and its arrays. docs/architecture.md has the format."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from somlab.errors import SomlabError, UnknownChoice
from somlab.storage.results import at_home, replacing_file
from somlab.storage.values import Decoder, Encoder
from somlab.version import __version__

FORMAT_VERSION = 2  # it only adds to 1, so both are read alike
_FORMAT, _DOCUMENT = "somlab model", "model.json"


def write_model(path: str | PathLike[str], model: dict[str, Any], records: Mapping[str, type]) -> None:
    encoder = Encoder(records)
    document = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": __version__, "model": encoder.encode(model)}
    with replacing_file(at_home(path), is_ours=_is_model) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has a fixed date, so one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, indent=1, allow_nan=False))
        for name, array in encoder.arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _is_model(path: Path) -> bool:
    """By its name, which lets a damaged model be replaced, or else by what it holds."""
    if path.suffix == ".somlab" or not zipfile.is_zipfile(path):
        return path.suffix == ".somlab"
    with zipfile.ZipFile(path) as archive:
        return _DOCUMENT in archive.namelist()


@contextmanager
def damage_explained(path: str | PathLike[str]) -> Iterator[None]:
    """Whatever goes wrong in making sense of a file's bytes is damage to the user, unless it is an unknown name."""
    try:
        yield
    except UnknownChoice as error:
        raise SomlabError(
            f"{path} needs the {error.setting} {error.value!r}, which is not defined here: "
            "upgrade somlab or, if it is your own, define it before loading."
        ) from error
    except Exception as error:
        raise SomlabError(
            f"{path} is damaged, or is not a somlab model: use a copy, or train the map again."
        ) from error


def read_model(path: str | PathLike[str], records: Mapping[str, type]) -> Any:
    with at_home(path).open("rb") as file:
        with damage_explained(path):
            archive = zipfile.ZipFile(file)
            unread = {member.filename: member for member in archive.infolist()}

            def read(name: str) -> bytes:
                """Uncompressed and once each, so that what is loaded cannot outgrow the file."""
                if unread.pop(name).compress_type != zipfile.ZIP_STORED:
                    raise ValueError(name)
                return archive.read(name)

            document = json.loads(read(_DOCUMENT))
            if document["format"] != _FORMAT or document["version"] < 1:
                raise ValueError(document["format"])
            if document["version"] <= FORMAT_VERSION:
                decoder = Decoder(records, lambda name: np.load(io.BytesIO(read(name)), allow_pickle=False))
                return decoder.decode(document["model"])
        raise SomlabError(
            f"{path} was saved by a newer somlab (format {document['version']}; this one reads up to "
            f"{FORMAT_VERSION}): upgrade somlab to open it."
        )
