"""What is known of the samples besides their variables, and which samples are visits to one subject."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln

from somlab.analysis.times import as_times
from somlab.compute.compiler import Array
from somlab.errors import SomlabError, counted, listed, warn
from somlab.tables.apply import ASKED, GROUP_NUMBERS
from somlab.tables.guess.clues import are_serial
from somlab.tables.joining import as_names, join_by_name, share_named
from somlab.tables.vocabulary import names_samples

FEWEST_REPLICATES = 10  # fewer subjects are a study's design, such as three lakes, more than a sample of such places
MOST_CLASSES = 200
_MOST_CODES = 12  # of codes with gaps, such as 10, 20 and 35
_SUBJECT = re.compile(
    "(site|plot|station|quadrat|transect|stand|trap|well|locality|location|subject|individual|animal|mouse|donor"
    r"|patient|participant|file|standort|sitio|parcela|parcelle|placette)[\W_]*(id|no|nr|num|number|code|name)?\W*",
    re.IGNORECASE,
)
_TIME = re.compile(r"year|yr|month|day|week|season|date|time|visit|period|survey|jahr|ann[eé]e", re.IGNORECASE)
_SEPARATOR = r"[ _:./-]"
_NAME_PIECES = {
    "the start of the name": rf"^(.+?){_SEPARATOR}.",
    "all but the end of the name": rf"^(.+){_SEPARATOR}.",
    "all but the start of the name": rf"^.+?{_SEPARATOR}(.+)",
    "the end of the name": rf"^.+{_SEPARATOR}(.+)",
}


def is_measured(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column))


def has_classes(column: pd.Series) -> bool:
    """Whether a column sorts the rows into groups, as a treatment or a year does and a note or a weight does not."""
    classes, present = column.nunique(), column.count()
    if is_measured(column):
        if not 1 < classes <= min(50, present / 3):
            return False
        steps = np.diff(np.unique(column.dropna().to_numpy(dtype=float)))
        return bool((steps == 1).all() or (classes <= 5 and (steps == steps.round()).all()))
    return bool(1 < classes <= MOST_CLASSES and classes < present)


def with_codes_as_classes(labels: pd.DataFrame, reasons: Mapping[str, str]) -> pd.DataFrame:
    """A named label of a few whole numbers, such as 1, 2 and 3, holds classes, of which a mean says nothing.

    `reasons` says why the reader set each column aside.
    """
    named = [name for name in labels if reasons.get(name) in (ASKED, GROUP_NUMBERS)]
    return labels.assign(**{name: as_names(labels[name]) for name in named if _holds_codes(labels[name])})


def _holds_codes(column: pd.Series) -> bool:
    few = column.nunique() <= min(_MOST_CODES, column.count() / 2)
    return is_measured(column) and _could_name(column) and (few or has_classes(column))


@dataclass(frozen=True)
class Descriptors:
    labels: pd.DataFrame  # the environment and the table's own label columns, a row a sample
    # Each way in which rows repeat a unit, such as a plot or a year, as a number for each row. The subject comes first.
    subjects: dict[str, Array] = field(default_factory=dict)
    identifiers: tuple[str, ...] = ()  # the columns that only name something, and are not tested
    subject_names: pd.Series | None = None
    times: pd.Series | None = None  # numbers or dates, named for their column
    rare_species: pd.DataFrame | None = None  # left off the map, and still counted in diversity
    ion_units: str | None = None  # of the major ions whose names give none
    mapped: tuple[str, ...] = ()  # the categories that the map was made from, which are drawn but not tested

    @property
    def time(self) -> str | None:
        return None if self.times is None else str(self.times.name)

    @property
    def subject(self) -> str | None:
        return next(iter(self.subjects), None)

    @property
    def is_series(self) -> bool:
        """Whether the samples follow one another in time, and so are not independent."""
        return self.times is not None and not self.subjects

    def follows_series(self, name: str) -> bool:
        """Whether a column's values may run on from step to step. The time itself is tested as any other column."""
        return self.is_series and name != self.time

    def in_order_of_time(self, rows: Array) -> Array:
        """The places of these rows, the earliest first. Those with no time come last."""
        assert self.times is not None
        return np.asarray(self.times.iloc[rows].reset_index(drop=True).sort_values(kind="stable").index)

    @property
    def subject_noun(self) -> str | None:
        """For an axis or a phrase: the subject's column, since a piece of the names has no name of its own."""
        return self.subject if self.subject is None or self.subject in self.labels else "subject"

    @property
    def replicates(self) -> str | None:
        """The subject, if there are enough of them to stand for others of their kind."""
        return self.subject if self.subject and self.count(self.subject) >= FEWEST_REPLICATES else None

    @property
    def specimen(self) -> str | None:
        """The column that names what the rows were drawn from: their file, or else their subject."""
        return next((name for name in ("file", self.subject) if name in self.subjects and name in self.labels), None)

    def apart_from(self, table: pd.DataFrame, mapped: Collection[str]) -> Self:
        """A label that repeats one of the table's `mapped` columns cannot confirm clusters that it helped to make."""
        copies = {
            str(name): is_measured(column)
            for name, column in table.items()
            if str(name) in self.labels
            and str(name) in mapped
            and str(name) not in (*self.subjects, self.time)
            and _as_text(column.array) == _as_text(self.labels[str(name)].array)
        }
        numbers = [name for name in copies if copies[name]]  # these are described as variables
        return replace(self, labels=self.labels.drop(columns=numbers), mapped=tuple(sorted(copies.keys() - numbers)))

    def count(self, subject: str) -> int:
        return int(self.subjects[subject].max()) + 1

    def subject_for(self, name: str) -> str | None:
        """The coarsest of the units within which a column is constant, or else the subject."""
        within = [
            unit for unit, codes in self.subjects.items() if unit != name and is_constant(self.labels[name], codes)
        ]
        return min(within, key=self.count, default=self.subject)

    def least_p(self, name: str) -> float:
        """For a column with one value in each unit: 1 over the number of distinct ways to arrange those values."""
        if not (unit := self.subject_for(name)) or not is_constant(self.labels[name], self.subjects[unit]):
            return 0.0
        values = self.labels[name].groupby(self.subjects[unit]).first()
        sizes = np.bincount(pd.factorize(values.dropna(), sort=is_measured(values))[0])
        # Classes of one size may swap their names, and numbers their order, with no change in the statistic.
        alike = gammaln(np.unique(sizes, return_counts=True)[1] + 1).sum()
        alike = np.log(1 + np.array_equal(sizes, sizes[::-1])) if is_measured(values) else alike
        return round(float(np.exp(alike + gammaln(sizes + 1).sum() - gammaln(sizes.sum() + 1))), 12)


def is_constant(column: pd.Series, subjects: Array) -> bool:
    """Whether each subject has one value, and some have it more than once."""
    values = pd.factorize(column)[0]
    subjects, values = subjects[values >= 0], values[values >= 0]
    one_of_each = np.zeros(subjects.max(initial=0) + 1, int)
    one_of_each[subjects] = values
    return bool((one_of_each[subjects] == values).all() and (np.bincount(subjects) > 1).any())


def describe(
    own: pd.DataFrame, env: pd.DataFrame | None, subject: Any = None, parts: Sequence[str] = (), time: Any = None
) -> Descriptors:
    """`own` has the table's label columns, and its names as the index. `parts` are the columns joined in those names.

    `subject` is a column's name, "none", or None for what the names and the columns' headings tell. `time` is the name
    of a column, or of the index.
    """
    own = side_by_side([own, _name_parts(own.index, parts).loc[:, lambda frame: ~frame.columns.isin(own.columns)]])
    parts = (
        [part for part in own.index.names if part in own] if own.index.nlevels > 1 else [p for p in parts if p in own]
    )
    labels, joined_on = own, dict[str, pd.Series]()
    if env is not None:
        env, joined_on = _joined(env, own, parts)
        labels = side_by_side([env, own])
    times, columns = None if time is None else _times(labels, time), dict[str, pd.Series]()
    if subject is None:
        named = sorted(parts, key=lambda part: (not _SUBJECT.fullmatch(part), bool(_TIME.search(part))))
        named += [name for name in labels if _SUBJECT.fullmatch(name) and _could_name(labels[name])]
        columns = {name: labels[name] for name in named} | joined_on | _repeated_names(own.index)
        subjects = _apart_from(times, _repeating(columns)) or _apart_from(times, _evident_subjects(labels))
        if times is not None and not subjects:
            subjects = _revisited(labels.index, times)
    elif isinstance(subject, str) and subject in labels:
        named, subjects = [*parts, subject], {subject: codes_of(labels[subject])}
        subjects |= _repeating({"file": labels["file"]}) if "file" in labels else {}  # a donor's files are units too
    elif isinstance(subject, str) and subject == "none":
        named, subjects = parts, {}
    else:
        raise SomlabError(f"The subject {subject!r} is not among the environment and label columns ({listed(labels)}).")
    identifiers = [name for name in labels if name not in parts and _identifies(name, labels[name])]
    identifiers += [name for place, name in enumerate(subjects) if place == 0 or name == "file"]
    if "file" in subjects:  # a file that the design lacks is one subject, and not one for each of its rows
        for name in subjects.keys() & set(labels):
            merged = np.where(labels[name].isna(), -1 - subjects["file"], subjects[name])
            subjects[name] = pd.factorize(merged)[0]
    as_text = {name: as_names(labels[name]) for name in [*named, *identifiers] if name in labels and name != time}
    names = None
    if first := next(iter(subjects), None):
        given = columns.get(first, labels.get(first))
        names = as_names(dict(_name_pieces(labels.index))[first] if given is None else given)
    if times is not None and first:  # what all subjects share at one time, such as the rain, counts once a time
        subjects |= _repeating({time: times})
    elif times is not None and times.nunique() < times.count() / 2:
        raise SomlabError(
            f"Many samples share each {time!r}: say with --subject which column names what was revisited."
        )
    return Descriptors(labels.assign(**as_text), subjects, tuple(identifiers), names, times)


def _times(labels: pd.DataFrame, time: Any) -> pd.Series:
    if not isinstance(time, str) or (time not in labels and time != labels.index.name):
        raise SomlabError(f"The time {time!r} is not among the environment and label columns ({listed(labels)}).")
    times = as_times(labels[time] if time in labels else labels.index.to_series()).rename(time)
    if times.nunique() < 2:
        raise SomlabError(f"{time!r} has fewer than two different times: name another column with --time.")
    if lacking := times.isna().sum():
        warn(f"Left out of the paths, for lack of a {time!r}: {counted(lacking, 'sample')}.")
    return times


def _apart_from(times: pd.Series | None, subjects: dict[str, Array]) -> dict[str, Array]:
    """A year is no subject if it is the time, under whatever heading."""
    if times is None:
        return subjects
    return {name: codes for name, codes in subjects.items() if not np.array_equal(codes, codes_of(times))}


def _identifies(name: str, column: pd.Series) -> bool:
    """'Record no' may be a count too, but counts repeat."""
    numbered = is_measured(column) and re.search(r"(?i)[\W_](?:no|nr|number)\W*$", name)
    serial = numbered and column.count() and are_serial(column.dropna().to_numpy(float))
    return bool(serial or (names_samples(name) and _could_name(column)))


def _could_name(column: pd.Series) -> bool:
    return not is_measured(column) or bool((column.dropna() % 1 == 0).all())


def codes_of(column: Any) -> Array:
    """A row with no subject is a subject of its own."""
    codes = pd.factorize(column)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return np.asarray(codes)


def _repeating(columns: dict[str, pd.Series]) -> dict[str, Array]:
    coded = {name: codes_of(column) for name, column in columns.items()}
    return {name: codes for name, codes in coded.items() if 1 < codes.max() + 1 < len(codes)}


def _name_parts(index: pd.Index, parts: Sequence[str]) -> pd.DataFrame:
    if index.nlevels > 1:
        return index.to_frame().rename(columns=str)
    if len(parts) > 1 and (pieces := index.astype(str).str.split(" ", expand=True)).nlevels == len(parts):
        return pieces.to_frame(name=list(parts)).set_axis(index)
    return pd.DataFrame(index=index)


def _text_names(index: pd.Index) -> pd.Series | None:
    return pd.Series(index, index) if index.nlevels == 1 and pd.api.types.is_string_dtype(index) else None


def _repeated_names(index: pd.Index) -> dict[str, pd.Series]:
    """The reader keeps samples of one name apart as A, A (2) and so on."""
    names = _text_names(index)
    if names is not None:
        names = names.str.replace(r" \(\d+\)$", "", regex=True)
    elif index.nlevels == 1:
        names = pd.Series(index, index)
    return {} if names is None or names.is_unique else {"the name": names}


def _name_pieces(index: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """The ways to read a plot in a name such as p01_1977 or y77p01."""
    names = _text_names(index)
    if names is None or not all(any(map(str.isalnum, str(name))) for name in names.head(1000)):
        return
    if not names.head(1000).str.contains(_SEPARATOR).all():
        names = names.str.replace(r"([0-9])([A-Za-z])", r"\1 \2", regex=True)
    if names.head(1000).str.contains(_SEPARATOR).all():
        for piece, pattern in _NAME_PIECES.items():
            yield piece, names.str.extract(pattern, expand=False)


def _revisited(index: pd.Index, times: pd.Series) -> dict[str, Array]:
    """A piece of the names that recurs at most of the times, and never twice at one."""
    for piece, codes in _repeating(dict(_name_pieces(index))).items():
        once = not pd.MultiIndex.from_arrays([codes, times]).has_duplicates
        if once and np.bincount(codes).mean() > max(times.nunique() / 2, 1.5):
            warn(f"Took samples that share {piece} for visits to one subject (--subject to change).")
            return {piece: codes}
    return {}


def _evident_subjects(labels: pd.DataFrame) -> dict[str, Array]:
    """A text column or a piece of the names, by any heading, within which a measurement never changes."""
    measurements = [column for _, column in labels.items() if is_measured(column) and column.nunique() > 1]
    if not measurements:
        return {}
    texts = {name: column for name, column in labels.items() if not is_measured(column)}
    found: dict[str, Array] = {}
    for name, codes in _repeating(texts | dict(_name_pieces(labels.index))).items():
        replicated = FEWEST_REPLICATES <= codes.max() + 1 <= len(codes) / 2
        is_new = not any(np.array_equal(codes, other) for other in found.values())
        if replicated and is_new and any(is_constant(column, codes) for column in measurements):
            found[name] = codes
    return found


def _joined(env: pd.DataFrame, own: pd.DataFrame, parts: Sequence[str]) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The environment with a row a sample; and if it had a row a subject, the column that it was joined by."""
    if env.index.equals(own.index):
        return env, {}
    keys = {name: column for name, column in own.items() if _could_name(column) and not column.is_unique}
    headed_alike = [name for name in keys if name.casefold() == str(env.index.name).casefold()]
    by_name = share_named(env.index, pd.Series(own.index.to_flat_index()))
    if by_name == 1 and not headed_alike:
        return join_by_name(env, own.index), {}
    subjects = {name: keys[name] for name in keys if name in parts or _SUBJECT.fullmatch(name)}
    options = [*(({name: keys[name] for name in headed_alike}) or subjects).items()]
    options += [(name, key.map(lambda file: PurePosixPath(file).stem)) for name, key in options if name == "file"]
    options += [*_repeated_names(own.index).items(), *_name_pieces(own.index)]
    shares = [share_named(env.index, key) for _, key in options]
    if max(shares, default=0) <= (0 if headed_alike else by_name):
        return join_by_name(env, own.index), {}
    name, key = options[int(np.argmax(shares))]
    key = as_names(key)
    rows = join_by_name(env, pd.Index(key.dropna().unique().astype(str)))
    warn(f"The environment table has a row for each subject, so it was joined to the samples by {name}.")
    return rows.reindex(key.astype(object)).set_axis(own.index), {name: key}


def side_by_side(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Label columns of the same rows in one frame. A column that two share is kept once; a name, told apart."""
    columns: dict[str, Array] = {}
    for frame in frames:
        for name, column in frame.items():
            name = str(name)
            while name in columns and _as_text(columns[name]) != _as_text(column.array):
                name += " (2)"
            columns[name] = column.array
    return pd.DataFrame(columns, frames[0].index)


def _as_text(values: Any) -> list[str]:
    return list(map(str, as_names(pd.Series(values))))
