"""The data layouts. All are simulated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from somlab.compute.compiler import Array
from somlab.lab.events import Data
from somlab.lab.layers.kohonen import KohonenLayer
from somlab.lab.layouts.shapes import cut_ball, discs, polar, triples, two_classes
from somlab.lab.scenario import Scenario
from somlab.lab.stream import Stream

FOUR_CENTRES = [(0.22, 0.8), (0.68, 0.8), (0.22, 0.2), (0.68, 0.2)]
# The two classes' discs mirror each other in a line through the origin.
CLASS_CENTRE, CLASS_RADIUS = (0.44, 0.22), 0.46
_CORNERS = 0.5 * np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
_XOR = np.array([-1, 1, 1, -1])


@dataclass(frozen=True)
class DataLayout:
    title: str
    make: Callable[[Stream], Data]
    labelled: bool = False  # its samples have classes, as a perceptron needs
    features: int = 2
    window: float = 1.0  # the share of the samples on offer at one time; it slides from the first to the last


def _filled_ring(stream: Stream) -> Data:
    area, turn = stream.draw(600, 2).T
    return Data(polar(np.sqrt(0.55**2 + area * (0.85**2 - 0.55**2)), 360 * turn))


def _spiral(stream: Stream) -> Data:
    along = np.sqrt(np.linspace(0.02, 1, 700))
    return Data(polar(0.9 * along, 720 * along) + 0.035 * stream.ball(700))


def _moving_cloud(stream: Stream) -> Data:
    return Data(polar(0.65, np.linspace(210, -30, 900)) + 0.18 * stream.ball(900))


def _ring_and_islands(stream: Stream) -> Data:
    ring = 0.62 * _filled_ring(stream).samples[:400] - (0.4, 0)
    islands = discs(stream, [(0.68, 0.52), (0.68, -0.52)], 0.22, 120).samples
    return Data(np.vstack([ring, islands]), groups=np.repeat([0, 1, 2], [400, 120, 120]))


def _few_points(_: Stream) -> Data:
    samples = [[0.2, 0.9], [-0.6, 0.5], [0.3, -0.8], [-0.25, -0.8], [0.8, 0.3], [-0.7, -0.1]]
    return Data(np.array(samples), classes=np.array([1, -1] * 3))


def _bowl(stream: Stream) -> Data:
    plan = 0.85 * stream.ball(120)
    return Data(np.column_stack([plan, 1.6 * (plan**2).sum(axis=1) - 0.6]))


def _folded_map(stream: Stream) -> Data:
    """The codebook of a map that was trained with too small a radius, on a tilted square in space."""
    plan = 1.4 * stream.draw(400, 2) - 0.7
    data = Data(np.column_stack([plan, 0.8 * plan[:, 0] - 0.4 * plan[:, 1] ** 2]))
    layer = KohonenLayer("kohonen", Scenario(steps=3000, rows=8, cols=8, grid="rect", radius=0.8, rate=0.2))
    picks = (len(plan) * stream.draw(3000)[:, 0]).astype(np.intp)
    trained = layer.advance(layer.begin(data.samples[:64]), data, picks, 0)
    return Data(trained.weights, links=trained.edges)


def _moons(stream: Stream) -> Data:
    groups = np.arange(200) % 2
    classes = 1 - 2 * groups
    arcs = classes[:, None] * (polar(0.56, 180 * stream.draw(200)[:, 0]) - (0.28, 0.1))
    return Data(arcs + 0.12 * stream.ball(200), classes=classes, groups=groups)


def _noisy_curve(stream: Stream) -> Data:
    x = np.append(np.linspace(-0.85, 0.85, 10), 1.5 * stream.draw(150)[:, 0] - 0.75)
    points = np.column_stack([x, 0.35 - 0.7 * (x / 0.85) ** 2]) + stream.ball(len(x)) * (0.03, 0.3)
    return Data(points[:10], unseen=points[10:])


def _fish(stream: Stream, places: Array) -> Data:
    """Relative abundances of five species, each with a bell-shaped response, at sites in three reaches of a stream."""
    response, each = np.exp(-((places[:, None] - np.linspace(0, 1, 5)) ** 2) / 0.06), len(places) // 3
    counts = np.round(20 * response * (0.6 + 0.8 * stream.draw(len(places), 5)))
    return Data(
        counts / counts.sum(axis=1, keepdims=True),
        groups=np.arange(len(places)) // each,
        names=[f"{reach} {number}" for reach in ("upper", "middle", "lower") for number in range(1, each + 1)],
        features=["trout", "minnow", "grayling", "barbel", "bream"],
    )


DATA_LAYOUTS = {
    "pair": DataLayout("Two samples", lambda _: Data(np.array([[0.9, 0.2], [0.3, 0.85]]))),
    "two-discs": DataLayout("Two discs", lambda stream: discs(stream, [(-0.6, 0), (0.6, 0)], 0.15, 150)),
    "ring": DataLayout("A ring of 36 points", lambda _: Data(polar(0.6, np.arange(0, 360, 10)))),
    "four-discs": DataLayout("Four discs", lambda stream: discs(stream, FOUR_CENTRES, 0.1, 120)),
    "two-triples": DataLayout(
        "Three discs in two directions", lambda stream: discs(stream, triples(20, 155), 0.06, 40)
    ),
    "square": DataLayout("A filled square", lambda stream: Data(1.7 * stream.draw(800, 2) - 0.85)),
    "filled-ring": DataLayout("A filled ring", _filled_ring),
    "spiral": DataLayout("A spiral", _spiral),
    "unequal": DataLayout(
        "A dense disc and a sparse one", lambda stream: discs(stream, [(-0.5, 0), (0.5, 0)], 0.38, [540, 60])
    ),
    "moving-cloud": DataLayout("A moving cloud", _moving_cloud, window=0.08),
    "ring-and-islands": DataLayout("A ring and two islands", _ring_and_islands),
    "three-discs": DataLayout(
        "Three discs", lambda stream: discs(stream, [(-0.6, -0.4), (0.6, -0.4), (0, 0.6)], 0.22, 100)
    ),
    "noisy-curve": DataLayout("A few samples along a curve", _noisy_curve),
    "six-points": DataLayout("Six points in two classes", _few_points, labelled=True),
    "two-classes": DataLayout("Two classes", lambda stream: cut_ball(stream, 30, (-0.6, 0.8), 0.06), labelled=True),
    "off-centre": DataLayout(
        "Two classes on one side of the origin",
        lambda stream: two_classes(stream, (0.75, 0.7), (0.3, 0.27), 0.2, 12),
        labelled=True,
    ),
    "re-centred": DataLayout(
        "The same two classes, around the origin",
        lambda stream: two_classes(stream, (0.225, 0.215), (-0.225, -0.215), 0.2, 12),
        labelled=True,
    ),
    "mirrored-discs": DataLayout(
        "Two equal discs, equally far from a line",
        lambda stream: two_classes(stream, CLASS_CENTRE, [-value for value in CLASS_CENTRE], CLASS_RADIUS, 100),
        labelled=True,
    ),
    "moons": DataLayout("Two classes that curl round each other", _moons, labelled=True),
    "xor": DataLayout("Exclusive or", lambda _: Data(_CORNERS, classes=_XOR), labelled=True),
    "xor-lifted": DataLayout(
        "Exclusive or, with x1 x2 as a third axis",
        lambda _: Data(np.column_stack([_CORNERS, _CORNERS.prod(axis=1)]), classes=_XOR),
        labelled=True,
        features=3,
    ),
    "cut-ball": DataLayout(
        "Two classes in space",
        lambda stream: cut_ball(stream, 50, (-0.4, 0.4, 0.8), 0.09),
        labelled=True,
        features=3,
    ),
    "bowl": DataLayout("A bowl in space", _bowl, features=3),
    "folded-map": DataLayout("The codebook of a folded map", _folded_map, features=3),
    "community": DataLayout(
        "Simulated fish at twelve sites", lambda stream: _fish(stream, np.linspace(0, 1, 12)), features=5
    ),
    "habitats": DataLayout(
        "Simulated fish in three habitats", lambda stream: _fish(stream, np.repeat([0.05, 0.5, 0.95], 20)), features=5
    ),
}
