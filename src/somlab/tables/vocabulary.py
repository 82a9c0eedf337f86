"""What a column's name says about its role, and when two names are the same."""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from somlab.errors import listed, warn

_NUMBERED = "(?: ?(?:no|nr|num|number|code|name|id))?"
_SAMPLE = (
    "(?:site|plot|sample|station|quadrat|transect|releve|stand|trap|specimen|individual|subject|patient|record|row"
    "|obs|observation|case|locality|location|standort|probe|sitio|muestra|parcela|parcelle|placette|echantillon)"
    f"{_NUMBERED}|(?:.* )?id|name|code|unnamed 0.*|row labels"
)
_VARIABLE = (
    "(?:species|sp|spp|taxon|taxa|genus|otu|asv|gene|variable|parameter|analyte|espece|especie|art|scientific|latin)"
    f"{_NUMBERED}"
)
_QUALIFIERS = re.compile(r"\b(?:mean|avg|min|max|water|air|soil|sampling|survey|decimal|gps|deg|dd|c|f|m|cm|m2)\b")

# (reason, pattern). These are never measurements of the sample itself.
_BOOKKEEPING = (
    ("a date", "year|yr|month|day|week|season|date(?: .*)?|.* date|datetime|timestamp|jahr|annee|ano|datum|fecha"),
    ("a coordinate", "lat|latitude|lon|long|lng|longitude|easting|northing|utm.*|[xy] ?coord.*|coord.*"),
)
_GROUPING = (
    f"(?:class|label|target|cluster|group|treatment|block|replicate|rep|batch|visit|occasion|species|layer){_NUMBERED}"
)
NOT_A_SPECIES = "not a species, by its name"
# These are fine variables in a table of measurements, but they are not species.
_NOT_SPECIES = (
    ("a coordinate", "[xyz]"),
    (
        NOT_A_SPECIES,
        "temp|ph|elev|alt|area|time|hour|light|shade|use|(?:total|tree|shrub|.* layer) cover|cover (?:total|.* layer)"
        # No species has one of these words in its name.
        "|(?:.* )?(?:temperature?|elevation|altitude|depth|height|distance|slope|aspect|salinity|conductivity|moisture"
        "|humidity|rainfall|precipitation|oxygen|nitrogen|nitrate|phosphorus|phosphate|turbidity|velocity|canopy|manure"
        "|fertili[sz]er|grazing|mowing|management|disturbance|effort|richness|diversity|shannon)(?: .*)?",
    ),
)


@lru_cache(maxsize=32_768)
def _words(name: str) -> str:
    """'waterTemp (°C)' as 'water temp'."""
    bare = normalize("NFKD", re.sub(r"[(\[].*", "", name))
    bare = re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", re.sub("[\u0300-\u036f]", "", bare))
    return " ".join(re.findall(r"[^\W_]+", bare.casefold()))


def loosely(name: str) -> str:
    """A name without what programs do to names: changes of case, and dots or underscores for spaces."""
    return re.sub(r"[\s._]+", " ", name).strip().casefold()


def respelled(table: Any, wanted: Collection[str]) -> Any:
    """'Poa.annua' and 'poa_annua' are 'Poa annua', rather than one absent and one unseen species."""
    given = [str(name) for name in table.columns]
    absent, unseen = set(wanted) - set(given), sorted(set(given) - set(wanted))
    listings = Counter(map(loosely, [*absent, *unseen]))
    spelling = {loosely(name): name for name in absent if listings[loosely(name)] == 2}
    renamed = {name: spelling[loosely(name)] for name in unseen if loosely(name) in spelling}
    if renamed:
        warn(f"Matched by name, although capitals or punctuation differ: {listed(renamed)}.")
    return table.set_axis([renamed.get(name, name) for name in given], axis=1)


def names_samples(name: str) -> bool:
    return not name or bool(re.fullmatch(_SAMPLE, _words(name)))


def names_serial_numbers(name: str) -> bool:
    """Only a hint: NO is also a gas."""
    return _words(name) in ("no", "nr", "number", "index")


def names_variables(name: str) -> bool:
    return bool(re.fullmatch(_VARIABLE, _words(name)))


def names_layers(name: str) -> bool:
    return _words(name) in ("layer", "stratum", "strata", "storey", "schicht", "strate")


def names_groups(name: str) -> bool:
    return bool(re.fullmatch(_GROUPING, _words(name)))


def names_summary(name: str) -> bool:
    return bool(re.fullmatch("(?:grand |sub ?|row |column )?(?:totals?|sum|summe|mean|average)", _words(name)))


def names_limits(name: str) -> bool:
    return bool(re.fullmatch("lod|loq|mdl|(?:detection|reporting) limits?|limits? of detection", _words(name)))


def names_statistic(name: str) -> bool:
    """Only a hint: Max and SE may be samples."""
    return bool(re.fullmatch("s ?[de]|std|st ?dev|sem|min(?:imum)?|max(?:imum)?|median|n|count|freq.*", _words(name)))


def bookkeeping_reason(name: str, among_species: bool) -> str | None:
    """Why a column of this name is not a variable, if it is not."""
    words = " ".join(_QUALIFIERS.sub("", _words(name)).split())
    kinds = _BOOKKEEPING + _NOT_SPECIES if among_species else _BOOKKEEPING
    return next((reason for reason, pattern in kinds if re.fullmatch(pattern, words)), None)
