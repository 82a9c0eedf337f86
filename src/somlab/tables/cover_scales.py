"""The numbers that codes of cover or abundance stand for."""

import re

from somlab.errors import SomlabError, listed
from somlab.tables.vocabulary import BLANKS, MISSING

# Percentages are the middles of the classes; the classes without a range of cover get customary small values.
COVER_SCALES: dict[str, dict[str, float]] = {
    "braun-blanquet": {"r": 0.1, "+": 0.5, "1": 2.5, "2m": 4, "2a": 8.75, "2b": 18.75, "2": 15,
                       "3": 37.5, "4": 62.5, "5": 87.5},
    "van-der-maarel": {"r": 1, "+": 2, "1": 3, "2m": 4, "2a": 5, "2": 5, "2b": 6, "3": 7, "4": 8, "5": 9},
    "domin": {"+": 0.1, "1": 0.5, "2": 1.5, "3": 3, "4": 7, "5": 18, "6": 29.5, "7": 42, "8": 63, "9": 83, "10": 95.5},
    "dafor": {"r": 1, "o": 2, "f": 3, "a": 4, "d": 5},
}  # fmt: skip
_TITLES = {
    "braun-blanquet": "Braun-Blanquet",
    "van-der-maarel": "van der Maarel",
    "domin": "Domin",
    "dafor": "DAFOR (5 to 1)",
}
_OWN_CODE = re.compile(r"\s*(\S.*?)\s*=\s*([0-9]{0,15}\.?[0-9]{1,15})\s*")
_MOST_CODES = 100


def codes_of(scale: str) -> dict[str, float]:
    """Of a scale by its name, or of the user's own, such as 'R=1,C=5'. The codes are in small letters."""
    if scale in COVER_SCALES:
        return COVER_SCALES[scale]
    pairs = [_OWN_CODE.fullmatch(part) for part in scale.split(",")[:_MOST_CODES] if len(part) < 100]
    codes = {pair[1].lower(): float(pair[2]) for pair in pairs if pair}
    if len(codes) <= scale.count(","):
        raise SomlabError(
            f"--cover-scale cannot be {scale[:80]!r}: choose from {listed(COVER_SCALES)}, "
            f"or give up to {_MOST_CODES} different codes their numbers, as in 'R=1,C=5,A=20'."
        )
    if marks := [code for code in codes if code in BLANKS + MISSING]:
        raise SomlabError(f"--cover-scale cannot take {listed(marks)}, a mark for no value: use --zero or --blank.")
    return codes


def title_of(scale: str) -> str:
    return _TITLES.get(scale) or ", ".join(map(str.strip, scale.split(",")))
