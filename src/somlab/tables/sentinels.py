"""Numbers that may stand for a missing value, such as -999, and would be trained on as extreme ones."""

import numpy as np
from numpy.typing import NDArray

_LOW = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)
_HIGH = (999, 999.9, 9999, 9999.9, 99999, 1e20, 1e30, 9.96921e36)  # the last three are the fill values of NetCDF files
_HIGH_IF_OFTEN = (99, 99.9, 99.99)  # an astronomer's non-detection, but also an ordinary percentage


def _among(values: NDArray[np.floating], codes: tuple[float, ...]) -> NDArray[np.bool_]:
    """float32 holds few of them exactly."""
    return np.asarray(np.isclose(values[:, None], codes, rtol=1e-6, atol=0).any(axis=1))


def sentinels(values: NDArray[np.floating], of_species: bool = False) -> dict[int, float]:
    """The columns whose least or greatest value is a usual code and lies far from the others, each with that value."""
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    negative = values[values < 0] if of_species else least[:0]
    stray = len(set(negative)) == 1 and len(negative) <= max(1, (values > 0).sum() / 100)
    low_code, high_code, common = _among(least, _LOW), _among(most, _HIGH), _among(most, _HIGH_IF_OFTEN)
    found = {}
    for column in np.flatnonzero(low_code | high_code | common | (least == -9) | ((least < 0) & stray)).tolist():
        own, low, high = values[:, column], least[column], most[column]
        peers = np.abs(values if of_species else own)  # a species may well bloom in one sample, if others do too
        above = own[own > low].min(initial=np.inf)
        often = np.count_nonzero(own == high) >= 5 and len(np.unique(own[own < high])) > 1
        apart = not ((peers > high / (2 if often else 5)) & (peers != high)).any()
        if (stray and low < 0) or (low_code[column] and above >= low / 2) or (low == -9 and 0 < above < np.inf):
            found[column] = float(low)
        elif low < high and apart and (high_code[column] or (common[column] and often)):
            found[column] = float(high)
    return found
