"""Self-organizing maps and their kin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from somlab.errors import SomlabError as SomlabError
    from somlab.errors import SomlabWarning as SomlabWarning
    from somlab.networks.saving import load as load
    from somlab.networks.som import SOM as SOM
    from somlab.tables.reading import read_table as read_table

__version__ = "0.1.0"

# Each name is imported on first use, so that `import somlab` and `somlab --help` answer at once.
_HOMES = {
    "SOM": "somlab.networks.som",
    "SomlabError": "somlab.errors",
    "SomlabWarning": "somlab.errors",
    "load": "somlab.networks.saving",
    "read_table": "somlab.tables.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'somlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
