"""The text format of SOM_PAK and the SOM Toolbox, for data (.dat) and codebooks (.cod)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from somlab.errors import SomlabError

_GRIDS = {"hexa": "hex", "rect": "rect"}


@dataclass
class SomPak:
    vectors: NDArray[np.float64]
    labels: list[list[str]]  # of each vector
    names: list[str] | None = None
    # Codebooks only. Unit y * xdim + x is our row * cols + col, so the vectors need no reordering.
    shape: tuple[int, int] | None = None
    grid: str = "hex"
    neighborhood: str = "gaussian"


def is_som_pak(text: str) -> bool:
    """Whether the first line that is no comment is a SOM_PAK header."""
    words = next((words for _, words in _lines(text) if not words[0].startswith("#")), [""])
    return _is_count(words[0]) and (len(words) == 1 or words[1].lower() in (*_GRIDS, "lvq"))


def parse_som_pak(text: str) -> SomPak:
    if not is_som_pak(text):
        raise SomlabError("The file is not in SOM_PAK's format: its first line must give the number of columns.")
    lines = list(_lines(text))
    names = next((words[1:] for _, words in lines if words[0] == "#n"), None)
    (_, header), *body = (line for line in lines if not line[1][0].startswith("#"))
    width = int(header[0])
    if not body or not width:
        raise SomlabError("The SOM_PAK file holds no vectors: check that it was saved whole.")
    if names is not None and len(names) != width:
        raise SomlabError(f"The #n line has {len(names)} names for {width} columns: give one word a column.")
    vectors = np.array([_vector(number, words, width) for number, words in body])
    content = SomPak(vectors, [words[width:] for _, words in body], names)
    if len(header) >= 4 and header[1].lower() in _GRIDS and all(map(_is_count, header[2:4])):
        content.shape = int(header[3]), int(header[2])
        content.grid = _GRIDS[header[1].lower()]
        content.neighborhood = "bubble" if "bubble" in map(str.lower, header[4:]) else "gaussian"
    return content


def format_som_pak(content: SomPak) -> str:
    header = [str(content.vectors.shape[1])]
    if content.shape:
        rows, cols = content.shape
        header += ["hexa" if content.grid == "hex" else "rect", str(cols), str(rows), content.neighborhood]
    lines = [header]
    if content.names:
        lines.append(["#n", *map(one_word, content.names)])
    for vector, labels in zip(content.vectors.tolist(), content.labels, strict=True):
        lines.append([*("x" if np.isnan(value) else repr(value) for value in vector), *map(one_word, labels)])
    return "".join(" ".join(words) + "\n" for words in lines)


def one_word(name: str) -> str:
    """The format separates names by spaces, and has no way to quote them."""
    return "_".join(name.split()) or "_"


def _is_count(word: str) -> bool:
    return word.isdecimal() and len(word) < 10


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    return ((number, words) for number, line in enumerate(text.splitlines(), 1) if (words := line.split()))


def _vector(number: int, words: list[str], width: int) -> list[float]:
    try:
        values = [np.nan if word == "x" else float(word) for word in words[:width]]
    except ValueError:
        values = []
    if len(values) != width:
        raise SomlabError(f"Line {number} does not begin with the {width} numbers that the header promises: mend it.")
    return values
