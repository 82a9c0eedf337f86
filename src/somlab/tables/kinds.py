"""What makes a table one of abundances."""

import numpy as np

from somlab.tables.cells import Floats


def is_sparse(values: Floats) -> bool:
    """Many zeros, spread over the columns. A few 0/1 columns among measurements do not qualify."""
    zeros = values == 0
    spread = values.shape[1] >= 3 and (zeros.mean(axis=0) > 0.01).mean() > 0.5
    return bool(spread and zeros.sum() >= 0.2 * np.isfinite(values).sum())
