"""Everything that decides a run, as plain values: the same scenario always gives the same run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from somlab.errors import SomlabError, listed

Points = list[list[float]]

# Each network, and the layers that it trains on one stream of samples.
NETWORKS = {
    "hcl": ("hcl",),
    "dot": ("dot",),
    "both": ("hcl", "dot"),
    "kohonen": ("kohonen",),
    "batch-map": ("batch-map",),
    "neural-gas": ("neural-gas",),
    "growing-gas": ("growing-gas",),
    "perceptron": ("perceptron",),
    "batch-perceptron": ("batch-perceptron",),
    "both-perceptrons": ("perceptron", "batch-perceptron"),
    "two-layers": ("or", "nand", "output"),
    "lvq": ("lvq",),
    "sammon": ("sammon",),
}
ORDERS = ("random", "sequential")
DEFAULT_SEED = 2001


@dataclass(frozen=True)
class Edit:
    """A change made in mid-run. The run is as it was up to iteration `after`, and goes on from the changed state."""

    after: int
    samples: Points | None = None  # all of them, from here on
    classes: list[int] | None = None
    neurons: dict[str, Points] = field(default_factory=dict)  # by layer: all of its neurons, from here on
    # By layer: each neuron's number before the edit, or -1 if it is new. Wins and edges follow their neuron.
    origins: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scenario:
    """None leaves a setting at the network's usual value. A network ignores the settings that it has no use for."""

    network: str = "hcl"
    data: str = "pair"  # a data layout
    start: str = "auto"  # a starting layout
    dot_start: str = "auto"  # the dot-product layer's, where both networks run
    steps: int = 200
    seed: int = DEFAULT_SEED
    order: str = "random"
    units: int = 6  # how many neurons a generated start has, and the most that a growing gas reaches
    rate: float | None = None  # the first rate
    dot_rate: float | None = None  # the dot-product layer's, where both networks run
    last_rate: float | None = None
    radius: float | None = None  # the map's first radius, or the neural gas's first lambda
    last_radius: float | None = None
    rows: int = 6  # of the Kohonen map
    cols: int = 6
    grid: str = "hex"
    neighborhood: str = "gaussian"
    metric: str = "euclidean"
    bias: bool = True
    train: int | None = None  # a perceptron sees only the first so many samples of each class
    samples: Points | None = None  # in place of the data layout
    classes: list[int] | None = None  # +1 or -1 for each of `samples`
    neurons: dict[str, Points] = field(default_factory=dict)  # by layer, in place of the starting layout
    edits: list[Edit] = field(default_factory=list)
    features: list[str] | None = None  # a name for each coordinate of `samples`
    toroidal: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Settings that are left out keep their defaults. The values are checked when a run is made of them."""
        settings = _known(cls, values)
        edits = settings.get("edits", [])
        if not isinstance(edits, list) or not all(isinstance(edit, Mapping) and "after" in edit for edit in edits):
            raise SomlabError("edits must be a list of changes, each with the iteration it comes `after`.")
        return cls(**{**settings, "edits": [Edit(**_known(Edit, edit)) for edit in edits]})


def _known(kind: type, values: Any) -> dict[str, Any]:
    names = [setting.name for setting in fields(kind)]
    if not isinstance(values, Mapping):
        raise SomlabError(f"Settings must come by name, such as {listed(names)}.")
    unknown = [name for name in values if name not in names]
    if unknown:
        raise SomlabError(f"There is no setting {listed(unknown)}: use {listed(names, most=len(names))}.")
    return dict(values)
