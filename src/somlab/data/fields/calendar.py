"""Months, seasons and the annual cycle, in any of the calendars that climate models use."""

import re
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.data.fields.axes import holds_dates
from somlab.errors import SomlabError

HARMONICS = 3  # of the year, in the annual cycle of daily data
SEASONS = ("DJF", "MAM", "JJA", "SON")
_INITIALS = "JFMAMJJASOND"
_SHORTEST_MONTH = 28


def is_dated(time: Any) -> bool:
    return time is not None and holds_dates(time)


def require_dates(time: Any, need: str) -> None:
    if not is_dated(time):
        raise SomlabError(f"{need} needs dates, and the field has none: give it a time coordinate.")
    if time.isnull().any():
        raise SomlabError(f"Some of the field's {time.name!r} are missing: drop those steps.")


def elapsed(time: Any) -> Array:
    """Since the first step: in days if the steps are dated, and otherwise in the coordinate's own units."""
    values = time.values
    if values.dtype.kind in "iuf":
        return np.asarray(values - values[0], np.float64)
    return np.asarray((values - values[0]).astype("m8[s]") / np.timedelta64(1, "D"))


def usual_step(times: Array) -> float:
    """Between successive `times`. The lower quartile, since a record of one season has long gaps."""
    gaps = np.diff(np.unique(times))
    return float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else 1.0


def months_named(season: str) -> list[int]:
    """From initials such as DJF or JJAS, or numbers such as 12,1,2."""
    if re.fullmatch(r"(0?[1-9]|1[0-2])(,(0?[1-9]|1[0-2]))*", numbers := season.replace(" ", "")):
        return list(dict.fromkeys(map(int, numbers.split(","))))
    if not 2 <= len(season) <= 12 or (first := (2 * _INITIALS).find(season.upper())) < 0:
        raise SomlabError(f"--season cannot be {season!r}: give initials, such as DJF, or months, such as 12,1,2.")
    if (2 * _INITIALS).find(season.upper(), first + 1) in range(12):
        raise SomlabError(f"--season {season} fits two parts of the year: give the months' numbers, such as 3,4.")
    return [(first + step) % 12 + 1 for step in range(len(season))]


def season_years(time: Any) -> Array:
    """Each step's year. A record of one season that spans New Year is counted to the year in which it ends."""
    years, months = time.dt.year.values, time.dt.month.values
    absent = np.setdiff1d(np.arange(1, 13), months)
    seasonal = len(absent) and absent[0] > 1 and absent[-1] < 12 and np.ptp(absent) == len(absent) - 1
    return np.asarray(years + (months > absent[-1]) if seasonal else years)


def cycle_of(time: Any) -> dict[str, Any]:
    """How the annual cycle of such a record is modelled, and the months for which it is known."""
    require_dates(time, "An anomaly")
    months, years = np.unique([time.dt.month.values, time.dt.year.values], axis=1)
    present, counts = np.unique(months, return_counts=True)
    if counts.min() < 2:
        raise SomlabError(
            f"Anomalies need each month in two years or more, and month {present[counts.argmin()]} is only in "
            f"{years[months == present[counts.argmin()]][0]}: give a longer record, or map the field as it is."
        )
    return {"monthly": usual_step(elapsed(time)) >= _SHORTEST_MONTH, "months": present.tolist()}


def cycle_terms(cycle: dict[str, Any], time: Any) -> Array:
    """(steps, terms): one term a calendar month, or for shorter steps the mean and the year's first harmonics."""
    require_dates(time, "A map of anomalies")
    months = time.dt.month.values
    if len(unknown := np.setdiff1d(months, cycle["months"])):
        raise SomlabError(
            f"The map knows no climatology for month {unknown[0]}: keep to the months of its training, "
            f"as with --season {','.join(map(str, cycle['months']))}."
        )
    if cycle["monthly"]:
        return np.asarray(np.equal.outer(months, cycle["months"]), np.float64)
    phase = ((time.dt.dayofyear - 1 + time.dt.hour / 24) / time.dt.days_in_year).values
    angles = 2 * np.pi * np.outer(phase, np.arange(1, HARMONICS + 1))
    return np.column_stack([np.ones(len(phase)), np.cos(angles), np.sin(angles)])


def fit_cycle(terms: Array, rows: Any) -> Array:
    """(terms, cells): each cell's least-squares fit to the steps at which it has a value. `rows` may be lazy."""
    known, count = np.isfinite(rows), terms.shape[1]
    # Orthonormal terms, since over one season the harmonics are nearly collinear.
    basis, sizes, turn = np.linalg.svd(terms, full_matrices=False)
    rank = int(np.sum(sizes > 1e-9 * sizes[0]))
    basis, back = basis[:, :rank], turn[:rank].T / sizes[:rank]
    products = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
    sums = np.asarray(np.concatenate([basis.T @ np.where(known, rows, 0), products.T @ ~known]))
    fitted, lacking = sums[:rank], sums[rank:].T.reshape(-1, rank, rank)
    if (gappy := lacking.any(axis=(1, 2))).any():
        inverses = np.linalg.pinv(np.eye(rank) - lacking[gappy], rcond=1e-10, hermitian=True)
        fitted[:, gappy] = np.einsum("cij,jc->ic", inverses, fitted[:, gappy])
    return np.asarray(back @ fitted).reshape(count, -1)
