"""What becomes of a damaged file in the libraries that open binary formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from somlab.errors import SomlabError


@contextmanager
def refusing_damage(path: Path, kind: str, mend: str) -> Iterator[None]:
    """They let through whatever error the damage happens to cause; a panic in Rust is not even an `Exception`."""
    try:
        yield
    except (SomlabError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise SomlabError(f"{path.name} cannot be opened as {kind} ({cause}): {mend}.") from None
