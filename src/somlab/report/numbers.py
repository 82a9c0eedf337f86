"""Numbers as the page writes them."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import is_measured
from somlab.analysis.environment import as_numbers

FIGURES, _MOST_FIGURES = 3, 12


def as_text(value: Any, form: str = "", figures: int = FIGURES) -> str:
    """A table's cell: a dash for nothing, and by default so many figures or the whole number."""
    if pd.isna(value):
        return "\N{EN DASH}"
    if not isinstance(value, Real):
        return str(value)
    if form in ("", f"#.{figures}g") and 10 ** (figures - 1) - 0.05 <= abs(value) < 1e12:  # type: ignore[operator]
        form = ".0f"
    return format(value, form or f".{figures}g")


def p_value(value: float) -> str:
    return "<0.001" if value < 0.00095 else as_text(value, ".3f")


def figures_for(column: pd.Series) -> int:
    """Enough to tell a column's means apart, even if like a latitude it varies little for its size."""
    values = as_numbers(column) if is_measured(column) else np.zeros(1)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high:
        return FIGURES
    return int(np.clip(2 + np.log10(max(-low, high) / (high - low)), FIGURES - 1, _MOST_FIGURES - 1)) + 1
