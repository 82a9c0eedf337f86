"""Lists of names within a sentence."""

from collections.abc import Iterable

from somlab.analysis.descriptors import Descriptors
from somlab.figures.style import shortened


def in_prose(names: Iterable[object], most: int = 5, total: int | None = None, letters: int = 60) -> str:
    """'a, b and c', with a count of any beyond `most`."""
    names = list(names)
    shown = [shortened(name, letters) for name in names[: most + (len(names) == most + 1)]]  # never "and 1 more"
    if rest := (total or len(names)) - len(shown):
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def samples_sharing(descriptors: Descriptors, subject: str) -> str:
    """A subject that is only a piece of the samples' names is shown by example."""
    if subject in descriptors.labels or descriptors.subject_names is None:
        return f"Samples that share {in_prose([subject])}"
    return f"Samples named for the same subject (such as {shortened(descriptors.subject_names.dropna().iloc[0], 30)})"


def cluster_in_prose(number: int, names: tuple[str, ...], size: str) -> str:
    """Such as "Cluster 2 (Wet meadows; 17 samples)"."""
    name = "".join(f"{name}; " for name in names[number - 1 : number] if name)
    return f"Cluster {number} ({name}{size})"
