"""The major ions of water samples in meq/L, from the columns' names and units."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import is_measured
from somlab.analysis.environment import as_numbers
from somlab.analysis.group_statistics import ratio
from somlab.errors import SomlabError

CATIONS, ANIONS = ("Ca", "Mg", "Na", "K"), ("Cl", "SO4", "HCO3", "CO3", "NO3")
_NEEDED = ({"Ca"}, {"Mg"}, {"Na"}, {"Cl"}, {"SO4"}, {"HCO3", "alkalinity"})
_IONS = {  # the ways to write each, its molar mass and its charge
    "Ca": ("ca|calcium", 40.078, 2),
    "Mg": ("mg|magnesium", 24.305, 2),
    "Na": ("na|sodium", 22.990, 1),
    "K": ("k|potassium", 39.098, 1),
    "Cl": ("cl|chloride", 35.453, 1),
    "SO4": ("so4|sul(?:f|ph)ate", 96.06, 2),
    "HCO3": ("hco3|bicarbonate", 61.017, 1),
    "CO3": ("co3|carbonate", 60.009, 2),
    "NO3": ("no3|nitrate", 62.004, 1),  # it has no corner in the diagram, but counts in the balance
    "alkalinity": ("alk|alkalinity|anc", np.nan, 1),  # a mass of it means nothing until it is "as" something
}
_AS = {"caco3": 100.087 / 2, "hco3": 61.017, "s": 32.06 / 2, "n": 14.007}  # grams an equivalent
_UNIT = r"(?P<size>[mu])(?P<amount>g|eq|mol) ?(?:l|dm3|dm 3)(?: ?1)?|(?P<ppm>ppm)"
_BASIS = r"(?: (?:as )?(caco3|hco3|s|n))?"
_AFTER_NAME = rf"(?: ?[12])?(?: (?:dissolved|diss|total))?{_BASIS}(?: (?:{_UNIT}))?{_BASIS}"


def _words(text: str) -> str:
    return " ".join(
        re.findall(r"[^\W_]+", normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u"))
    )


def check_ion_units(units: str | None) -> None:
    if units is not None and not re.fullmatch(_UNIT, _words(str(units))):
        raise SomlabError(f"--ion-units cannot be {units!r}: give mg/L, meq/L or mmol/L, or their micro forms.")


def ion_columns(names: Iterable[object], units: str | None = None) -> dict[str, tuple[object, float]]:
    """Each ion's column and its factor to meq/L, which is NaN if the units are not clear. Empty unless all are there.

    `units` stands in where a name gives none.
    """
    found: dict[str, tuple[object, float]] = {}
    for name in names:
        words = _words(str(name))
        for ion, (spellings, _, _) in _IONS.items():
            if match := re.fullmatch(f"(?:(?:dissolved|total) )?(?:{spellings}){_AFTER_NAME}", words):
                if ion != "NO3" and "n" in (match[1], match[5]):  # a count of readings
                    continue
                unit = match if match["size"] or match["ppm"] else re.fullmatch(_UNIT, _words(units or ""))
                factor = _to_meq(ion, unit, match[1] or match[5]) if unit else np.nan
                found[ion] = (name, np.nan if ion in found else factor)  # of two columns, neither is the clear one
    if "NO3" in found and np.isnan(found["NO3"][1]):
        del found["NO3"]
    if "HCO3" in found and not np.isnan(found["HCO3"][1]):
        found.pop("alkalinity", None)
    elif "alkalinity" in found:  # which includes the carbonate
        found = {ion: column for ion, column in found.items() if ion not in ("HCO3", "CO3")}
    return found if all(either & found.keys() for either in _NEEDED) else {}


def lacks_units(names: Sequence[object]) -> bool:
    """Whether units are all that the names lack for a Piper diagram."""
    return _are_clear(ion_columns(names, "mg/L")) and not _are_clear(ion_columns(names))


def _are_clear(found: dict[str, tuple[object, float]]) -> bool:
    return bool(found) and not any(np.isnan(factor) for _, factor in found.values())


def _to_meq(ion: str, unit: re.Match[str], basis: str | None) -> float:
    _, mass, charge = _IONS[ion]
    if basis and basis not in {"SO4": ["s"], "NO3": ["n"]}.get(ion, ["caco3", "hco3"]):
        return np.nan
    factors = {"g": 1 / _AS[basis] if basis else charge / mass, "eq": 1, "mol": 2 if basis == "caco3" else charge}
    return factors[unit["amount"] or "g"] * (1e-3 if unit["size"] == "u" else 1)


def major_ions(frames: Iterable[pd.DataFrame], units: str | None) -> pd.DataFrame | None:
    """Each ion in meq/L, the `charge_balance` and the `water_type`; NaN for a sample that lacks an ion.

    Alkalinity counts as HCO3. Potassium, carbonate and nitrate may be absent as columns, and the last two as values.
    """
    columns = {name: column for frame in frames for name, column in frame.items() if is_measured(column)}
    found = ion_columns(columns, units)
    if not _are_clear(found):
        return None
    meq = {ion.replace("alkalinity", "HCO3"): as_numbers(columns[name]) * to for ion, (name, to) in found.items()}
    ions = pd.DataFrame(meq, next(iter(columns.values())).index).fillna({"CO3": 0, "NO3": 0})
    ions.update(ions.filter(["NO3"]).clip(lower=0))  # near its limit, an instrument may read a little below zero
    ions = ions[[ion for ion in (*CATIONS, *ANIONS) if ion in ions]]
    cations, anions = (ions.filter(side).sum(axis=1).to_numpy() for side in (CATIONS, ANIONS))
    whole = (ions >= 0).all(axis=1).to_numpy() & (cations > 0) & (anions > 0)
    if not whole.any():
        return None
    corners = piper_shares(ions)
    halves = [corners.iloc[:, side] for side in (slice(3), slice(3, 6))]
    kinds = [np.where(half.max(axis=1) > 0.5, half.columns[half.to_numpy().argmax(axis=1)], "mixed") for half in halves]
    water = ["mixed" if pair == ("mixed", "mixed") else "-".join(pair) for pair in zip(*kinds, strict=True)]
    ions = ions.assign(charge_balance=ratio(cations - anions, cations + anions), water_type=water)
    ions[~whole] = np.nan
    return ions


def piper_shares(ions: pd.DataFrame) -> pd.DataFrame:
    """The shares of Ca, Mg and Na (with K) among the cations, and of HCO3 (with CO3), SO4 and Cl among the anions."""
    corners = {"Ca": ["Ca"], "Mg": ["Mg"], "Na": ["Na", "K"], "HCO3": ["HCO3", "CO3"], "SO4": ["SO4"], "Cl": ["Cl"]}
    amounts = np.column_stack([ions.filter(parts).sum(axis=1) for parts in corners.values()]).reshape(-1, 2, 3)
    return pd.DataFrame(ratio(amounts, amounts.sum(axis=2, keepdims=True)).reshape(-1, 6), ions.index, list(corners))
