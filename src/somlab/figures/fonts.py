"""Fonts for names in scripts that Matplotlib's own font lacks."""

from collections.abc import Iterable
from contextlib import suppress

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font


def families_for(names: Iterable[object]) -> tuple[list[str], set[str]]:
    """A value for `font.family` that adds the installed fonts which the names need, and the letters that none has."""
    families = list(rcParams["font.family"])
    lacking = {letter for letter in "".join(map(str, names)) if letter.isprintable()}
    lacking -= _letters_in(findfont(FontProperties()), lacking)
    plain = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    for font in sorted(plain, key=lambda font: ("Sans" not in font.name, font.name, font.fname)):
        if lacking and "Last Resort" not in font.name and (found := _letters_in(font.fname, lacking)):
            families.append(font.name)
            lacking -= found
    return families, lacking


def _letters_in(file: str, letters: set[str]) -> set[str]:
    with suppress(OSError, RuntimeError):  # Matplotlib's list outlives a font that has been removed
        font = FT2Font(file)
        return {letter for letter in letters if font.get_char_index(ord(letter))}
    return set()
