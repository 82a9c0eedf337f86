"""One data set of an FCS file. FlowIO parses its keywords, and NumPy maps its events."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from somlab.errors import SomlabError, counted, missing_extra, warn
from somlab.tables.formats.paths import failure_explained

FCS_SUFFIXES = (".fcs", ".lmd")
_BYTE_ORDERS = {"1,2,3,4": "<", "1,2": "<", "4,3,2,1": ">", "2,1": ">"}
_FLOAT_BYTES = {"F": 4, "D": 8}


def is_fcs(path: Path) -> bool:
    return path.suffix.lower() in FCS_SUFFIXES


class Channel(NamedTuple):
    detector: str  # $PnN
    label: str  # $PnS
    range: float  # $PnR
    gain: float  # $PnG
    decades: float  # $PnE: 0 for a linear amplifier
    at_zero: float  # $PnE: what a logarithmic amplifier's channel 0 stands for

    def linear(self, stored: Any) -> Any:
        """By the FCS 3.1 standard, in which a logarithmic amplifier has no gain."""
        if self.decades:
            return self.at_zero * 10 ** (stored * (self.decades / self.range))
        return stored / self.gain


class DataSet:
    """`keywords` are in lower case, without their dollar signs. `offset` is where its header lies in the file."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        try:
            import flowio
        except ImportError:
            raise missing_extra("Reading FCS files needs FlowIO", "fcs") from None
        with path.open("rb") as file:
            parsed = flowio.FlowData(file, ignore_offset_discrepancy=True, only_text=True, nextdata_offset=offset)
        self.path, self.offset, self.n_events = path.absolute(), offset, int(parsed.event_count)
        self.header: dict[str, Any] = parsed.header
        self.keywords: dict[str, str] = {name: value.strip() for name, value in parsed.text.items()}
        self.channels = [
            Channel(each["pnn"].strip(), each["pns"].strip(), each["pnr"], each["png"] or 1.0, *each["pne"])
            for each in (parsed.channels[number + 1] for number in range(parsed.channel_count))
        ]
        kind, order = self.keywords["datatype"].upper(), self.keywords["byteord"].replace(" ", "")
        if kind not in ("I", *_FLOAT_BYTES) or order not in _BYTE_ORDERS or self.keywords["mode"].upper() != "L":
            raise ValueError(f"unsupported mode {self.keywords['mode']}, data type {kind} or byte order {order}")
        self.is_float, self.byte_order = kind != "I", _BYTE_ORDERS[order]
        bits = (int(self.keywords[f"p{number + 1}b"]) for number in range(len(self.channels)))
        self.widths = [_FLOAT_BYTES[kind]] * len(self.channels) if self.is_float else [each / 8 for each in bits]
        if not self.widths or not set(self.widths) <= set(range(1, 9)):
            raise ValueError("its channels are not stored in whole bytes")
        self._starts = np.cumsum([0, *self.widths], dtype=int)
        self._start = offset + self._data_start(parsed.file_size - offset)

    def _data_start(self, room: int) -> int:
        """The header and the keywords may disagree, and many writers' last byte is off by one."""
        size, (text_start, text_stop) = self.n_events * int(self._starts[-1]), self.text_span
        stated = [(self.header["data_start"], self.header["data_stop"])]
        stated += [(int(self.keywords.get("begindata") or 0), int(self.keywords.get("enddata") or 0))]
        possible = [
            (start, stop)
            for start, stop in stated
            if 0 < start <= room - size
            and (start >= text_stop or start + size <= text_start)
            and stop >= start + size - 2
        ]
        if self.n_events < 0 or (size and not possible):
            raise ValueError(f"it is too short for its {self.n_events:,} events")
        return int(min(possible, key=lambda span: abs(span[1] - span[0] + 1 - size) > 1, default=[0])[0])

    @property
    def text_span(self) -> tuple[int, int]:
        return self.header["text_start"], self.header["text_stop"]

    def records(self, rows: slice = slice(None)) -> NDArray[Any]:
        """(events, bytes). Mapped anew each time, so that the pages leave the process with the array."""
        shape = self.n_events, int(self._starts[-1])
        if not self.n_events:
            return np.empty(shape, np.uint8)
        return np.asarray(np.memmap(self.path, np.uint8, "r", self._start, shape))[rows]

    def stored(self, records: NDArray[Any], channels: list[int], dtype: type = np.float32) -> NDArray[Any]:
        """(events, channels): the numbers in some of the `records`, with no scale applied."""
        if self.is_float:
            return records.view(f"{self.byte_order}f{self.widths[0]}").take(channels, axis=1).astype(dtype, copy=False)
        values: NDArray[Any] = np.empty((len(records), len(channels)), dtype)
        for column, channel in zip(values.T, channels, strict=True):
            cells = records[:, self._starts[channel] : self._starts[channel + 1]]
            padded = np.zeros((len(records), 8), np.uint8)
            padded[:, : cells.shape[1]] = cells if self.byte_order == "<" else cells[:, ::-1]
            # The bits above the range may hold anything.
            used_bits = min((int(self.channels[channel].range) - 1).bit_length(), 64)
            column[:] = padded.view("<u8")[:, 0] & np.uint64(2**used_bits - 1)
        return values


def open_data_set(path: Path, number: str | int = "") -> DataSet:
    """That of this number from 1, or else the largest. In a Coulter file that is the first, which the operator saw."""
    with failure_explained(path):
        found = list(_data_sets(path))
    if number != "":
        if not re.fullmatch("[0-9]+", str(number)) or not 1 <= int(number) <= len(found):
            raise SomlabError(f"{path.name} holds {counted(len(found), 'data set')}: --sheet takes a number from 1.")
        return found[int(number) - 1]
    largest = max(found, key=lambda data: data.n_events)
    if len(found) > 1:
        warn(f"Read data set {found.index(largest) + 1} of the file's {len(found)} (--sheet N for another).")
    return largest


def _data_sets(path: Path) -> Iterator[DataSet]:
    yield (data := DataSet(path))
    while (step := int(data.keywords.get("nextdata") or 0)) > 0:
        yield (data := DataSet(path, data.offset + step))
