"""Colours, text and axes that all figures share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from somlab.figures.colours import CLUSTER_COLOURS, GREY_TINTS
from somlab.tables.vocabulary import share, taxon_likeness

INK, MUTED, FAINT = "#222222", "#666666", "#d7d7d7"
# Classes must not pass for clusters, so they have another set, in another order.
_CLASS_COLOURS = (
    *("#332288", "#d55e00", "#44aa99", "#f0e442", "#882255", "#999933"),
    *("#56b4e9", "#cc79a7", "#009e73", "#e69f00", "#0072b2", "#777777"),
)
_GREYS = ("0.15", "0.98", "0.62", "0.98", "0.98", "0.62", "0.98", "0.62", "0.98", "0.62", "0.98", "0.98")
_HATCHES = ("", "", "", "////", "....", "\\" * 4, "xxxx", "....", "----", "||||", "oo", "++++")
MARKERS = "os^Dv<>Ph*Xp"
_BINOMIAL = re.compile(r"[A-Z](?:[a-z]+|\.)[ ._]+[a-z]{2}")
_for_files = ContextVar("for_files", default=False)


@dataclass(frozen=True)
class Palette:
    """The colours of one figure. Every ramp runs from light to dark, so it survives a photocopier."""

    greyscale: bool = False
    clusters: tuple[str, ...] = ()  # from `cluster_colours`; without them a fixed set repeats
    italics: frozenset[str] = frozenset()  # the names that are set in italics

    def ramp(self, name: str = "YlGnBu") -> Colormap:
        name, ends = ("Greys", (0.12, 0.78)) if self.greyscale else (name, (0.04, 0.88))
        shades = colormaps[name](np.linspace(*ends, 256))
        return ListedColormap(shades).with_extremes(bad="white")

    def diverging(self) -> Colormap:
        """White in the middle. Without colour both arms darken, so the figure must show the sign in another way."""
        below, above = (colormaps["Greys" if self.greyscale else name] for name in ("Blues", "Reds"))
        steps = np.linspace(0, 0.8, 129)[1:]
        return ListedColormap(np.vstack([below(steps[::-1]), np.ones(4), above(steps)])).with_extremes(bad="white")

    def colour(self, index: int) -> str:
        choices = _GREYS if self.greyscale else self.clusters or CLUSTER_COLOURS
        return choices[index % len(choices)]

    def marker(self, index: int) -> str:
        return MARKERS[sum(divmod(index, len(MARKERS))) % len(MARKERS)]  # shifts as the greys repeat

    def abridged(self, name: object, most: int) -> str:
        """A variable's name in so many letters. A scientific name first gives up its genus."""
        too_long = name in self.italics and len(str(name)) > most
        return shortened(re.sub("^([A-Z])[a-z]+[ ._]+", r"\1. ", str(name)) if too_long else name, most)

    def slant(self, name: object) -> Literal["italic", "normal"]:
        return "italic" if name in self.italics else "normal"

    def class_colour(self, index: int) -> str:
        return self.colour(index) if self.greyscale else _CLASS_COLOURS[index % len(_CLASS_COLOURS)]

    def tint(self, index: int) -> tuple[float, ...]:
        """A cluster's colour, pale enough to carry text."""
        if self.greyscale:
            greys = self.clusters or GREY_TINTS
            return to_rgb(greys[index % len(greys)])
        strength = 0.28 if len(self.clusters) <= len(CLUSTER_COLOURS) else 0.45  # many pale tints look alike
        return tuple(1 - strength + strength * channel for channel in to_rgb(self.colour(index)))

    def hatch(self, index: int) -> str:
        return _HATCHES[index % len(_HATCHES)] if self.greyscale else ""


def latin_names(species: Iterable[object]) -> frozenset[str]:
    """The binomials, in a list that is mostly scientific names. Codes and common names stay upright."""
    names = list(map(str, species))
    return frozenset(filter(_BINOMIAL.match, names) if share(taxon_likeness, names) >= 0.5 else ())


@contextmanager
def without_pyplot() -> Iterator[None]:
    """For figures that only go to files. pyplot would keep them, and could open a window from any thread."""
    token = _for_files.set(True)
    try:
        yield
    finally:
        _for_files.reset(token)


def new_figure(width: float, height: float) -> Figure:
    """Of that size in inches."""
    if _for_files.get():
        return FigureCanvasAgg(Figure((width, height))).figure
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height))


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """The caller's axes, or those of a new figure."""
    return new_figure(width, height).subplots() if ax is None else ax


def add_note(ax: Axes, text: str, points_below: float) -> None:
    """A line of small print under the axes, for what a legend cannot show."""
    note = ax.annotate(text, (0.5, 0), (0, -points_below), "axes fraction", "offset points", parse_math=False)
    note.set(ha="center", va="top", fontsize=7.5, color=MUTED)


def name_axes(ax: Axes, across: str, down: str = "") -> None:
    ax.set_xlabel(across, fontsize=9, parse_math=False)
    ax.set_ylabel(down, fontsize=9, parse_math=False)


def lighten_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelsize=8)


def turn_long_numbers(ax: Axes, least: float) -> None:
    """A panel's margin has room for numbers below `least`. Greater ones run along the y axis, and are fewer."""
    if max(map(abs, ax.get_ylim())) >= least:
        ax.yaxis.set_tick_params(labelrotation=90)
        for label in ax.get_yticklabels():
            label.set_verticalalignment("center")
        if ax.get_yscale() == "linear":
            ax.locator_params(axis="y", nbins=2 if ax.bbox.height > 1.3 * ax.figure.dpi else 1, min_n_ticks=1)


def add_colorbar(
    ax: Axes, colours: ScalarMappable, label: str, name: str = "", slant: str = "normal", **style: Any
) -> None:
    """`name` is that of a variable, and `label` then gives its units. The bar is beside `ax`, or in `cax`."""
    width = 0.11 * ax.figure.dpi / ax.bbox.width  # in inches, however narrow the axes
    cax = style.pop("cax", None) or ax.inset_axes((1 + width, 0.15, width, 0.7))
    bar = ax.figure.colorbar(colours, cax=cax, **style)
    bar.set_label(shortened(label, 50), fontsize=9, parse_math=False)
    if name:
        heading = bar.ax.text(0, 1.04, shortened(name, 30), transform=bar.ax.transAxes, parse_math=False)
        heading.set(fontsize=9, fontstyle=slant)
    bar.ax.spines["outline"].set_visible(False)
    bar.ax.tick_params(labelsize=8, length=2)


def shortened(name: object, most: int) -> str:
    """A name on one line, cut in the middle because names of a series often differ only at the end."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in str(name)).split())
    if len(text) <= most:
        return text
    return text[: most // 2] + "…" + text[len(text) - (most - 1) // 2 :]


def swatch(**style: Any) -> Patch:
    return Patch(edgecolor=MUTED, linewidth=0.5, **style)


def cluster_names(clusters: Sequence[int], sizes: Sequence[int]) -> list[str]:
    return [f"{cluster} (n = {size:,})" for cluster, size in zip(clusters, sizes, strict=True)]


def add_legend(ax: Axes, entries: Mapping[str, Artist], title: str = "", **place: Any) -> None:
    """Each name with its mark: by default beside the axes, in columns of 20."""
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": -(-len(entries) // 20)}
    beside |= {"handlelength": 1.2, "handletextpad": 0.5, "columnspacing": 1.2, "alignment": "left"}
    # Named afterwards, because Matplotlib drops a label that starts with an underscore.
    legend = ax.legend(entries.values(), ["-"] * len(entries), frameon=False, fontsize=8, **beside | place)
    legend.set_title(shortened(title, 40))
    legend.get_title().set(parse_math=False, fontsize=9)
    for text, name in zip(legend.get_texts(), entries, strict=True):
        text.set(text=shortened(name, 40), parse_math=False)


def add_empty_key(ax: Axes, label: str = "No samples", **place: Any) -> None:
    foot: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (1, 0), "borderaxespad": 0.2}
    add_legend(ax, {label: swatch(facecolor="white")}, **foot | place)
