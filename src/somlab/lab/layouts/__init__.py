"""Named arrangements of samples and of starting neurons."""

from somlab.lab.layouts.data import DATA_LAYOUTS
from somlab.lab.layouts.starts import STARTS

__all__ = ["DATA_LAYOUTS", "STARTS"]
