"""Text whose size is a length on the map, so that what fits in a unit fits at any figure size."""

from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from somlab.figures.style import INK


class FittedText(Text):
    def __init__(self, ax: Axes, centre: Any, text: str, height: float, **style: Any) -> None:
        defaults: dict[str, Any] = {"ha": "center", "va": "center", "color": INK, "linespacing": 1.1}
        super().__init__(
            centre[0], centre[1], text, parse_math=False, clip_on=False, in_layout=False, **defaults | style
        )
        self._host, self._height = ax, height
        ax.add_artist(self)

    def _rescale(self) -> None:
        size = max(1.0, round(self._height * points_per_unit(self._host), 2))
        if size != self.get_fontsize():
            self.set_fontsize(size)

    def draw(self, renderer: Any) -> None:
        self._rescale()
        super().draw(renderer)

    def get_window_extent(self, renderer: Any = None, dpi: float | None = None) -> Any:
        self._rescale()
        return super().get_window_extent(renderer, dpi)


def points_per_unit(ax: Axes) -> float:
    """The length of one data unit in printer's points."""
    return float(abs(ax.bbox.width / ax.viewLim.width) * 72 / ax.figure.dpi)


def text_width(text: str) -> float:
    """The width of a line, as a multiple of its font size."""
    return sum(map(_letter_width, text))


@lru_cache(maxsize=4096)
def _letter_width(letter: str) -> float:
    def between_bars(text: str) -> float:
        return text_to_path.get_text_width_height_descent(f"|{text}|", FontProperties(size=100), ismath=False)[0]

    return (between_bars(letter) - between_bars("")) / 100
