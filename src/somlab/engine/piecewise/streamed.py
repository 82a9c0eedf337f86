"""Pieces read in order by one thread, and worked on by all. Only a few are in memory at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from somlab.engine.compiler import Array
from somlab.engine.piecewise.pieces import Picks, Pieces, Task
from somlab.engine.threads import in_order
from somlab.errors import SomlabError

PIECE_VALUES = 2**20


def piece_rows(n_features: int) -> int:
    return max(PIECE_VALUES // n_features, 64)


@dataclass(frozen=True)
class Stretch:
    """Pieces that can only be read from the first onwards, such as those of a Parquet row group."""

    sizes: Sequence[int]
    read: Callable[[], Iterable[Any]]


class StreamedPieces(Pieces):
    def __init__(
        self, stretches: Sequence[Stretch], n_features: int, convert: Callable[[Any], Array], threads: int
    ) -> None:
        super().__init__([size for stretch in stretches for size in stretch.sizes], n_features, [convert])
        self.stretches, self.threads = stretches, threads

    def _each(self, task: Task, picks: Picks) -> Iterator[Any]:
        def run(numbered: tuple[int, Any]) -> Any:
            number, piece = numbered
            return task(piece, self._weights_of(number), picks[number])

        return in_order(run, _Counted(self._read(picks), len(picks)), self.threads)  # type: ignore[arg-type]

    def _total(self, task: Task, add: Callable[[Any, Any], Any], picks: Picks) -> Any:
        return reduce(add, self._each(task, picks))

    def _read(self, picks: Picks) -> Iterator[tuple[int, Any]]:
        first = 0
        for stretch in self.stretches:
            wanted = [number for number in range(first, first + len(stretch.sizes)) if number in picks]
            if wanted:
                pieces = iter(stretch.read())
                for number in range(first, wanted[-1] + 1):
                    piece = next(pieces, ())
                    if len(piece) != stretch.sizes[number - first]:
                        raise SomlabError("A file changed while it was being read: run again once it is complete.")
                    if number in picks:
                        yield number, piece
            first += len(stretch.sizes)


@dataclass(frozen=True)
class _Counted:
    """All that `in_order` asks of its tasks, without holding them."""

    items: Iterator[Any]
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        return self.items
