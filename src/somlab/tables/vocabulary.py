"""What a name suggests about its row or column, and when two names are the same."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from somlab.errors import listed, warn

BLANKS = ("", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}", '""')
_NOT_AVAILABLE = ("NA", "na", "N/A", "n/a", "n.a.", "N.A.", "#N/A", "#NV", "#N/D", "<NA>")
MISSING = (*_NOT_AVAILABLE, "NaN", "nan", "NAN", "NULL", "null", "?")

_NUMBERED = "(?: ?(?:no|nr|num|number|nummer|code|name|id))?"
_UNITS = "(?:meq|[munμ](?:g|mol|eq|s) ?(?:l|kg|g|cm)|g kg|ppm|ppb)"
_QUALIFIERS = re.compile(
    r"(?<=\w) (?:c|f|m|cm|m2|ha|dd|deg|[0-9]+)\b|\b(?:mean|avg|min|max|sampling|survey|decimal|gps|percent|pct|perc) "
)
# Alone, these are as often other words. Beside other elements they are not.
_RARE_ELEMENTS = re.findall("[A-Z][a-z]?", "ScGaGeYZrNbPdInTeICsLaCePrNdSmEuGdTbDyHoErTmYbLuHfTaWPtAuBiTh")
_FATTY_ACID = re.compile(  # as 16:0, C18.1 or 20_5n3
    r"(?i)(?<![0-9:.])[0-9]{1,2}:[0-6](?![0-9:])|(?<![a-z])c[12][0-9][._][0-6](?![0-9])"
    r"|[12][0-9][._][1-6] ?[nwω][-._]?[1-9]"
)
_CHEMICAL = re.compile(  # an isotope, as Na23 or d13C, or the share of a substance
    r"^(?:Na|Mg|Al|Si|Ca|Ti|Cr|Mn|Fe|Ni|Cu|Zn|As|Se|Rb|Sr|Mo|Cd|Ba|Pb|Th)(?:2[3-9]|[3-9][0-9]|[12][0-9]{2})(?![0-9])"
    r"|^[dδ](?:13C|15N|18O|2H|34S)|^[A-Z][a-z]?(?:[0-9]?O[0-9]?)?[ ._(]*(?:pct|wt|%)|(?i:[(\[] ?(?:wt\.? ?%|pp[mb]))"
)
_LATIN = "(?:a|ae|i|us|um|is|es|[ae]ns|or|[aeio]x|on|ense|ale|are|er|o)"
_TAXON = re.compile(
    rf"^[A-Z](?:[a-z]{{2,}}|\.)[ ._]+[a-z]{{2,}}{_LATIN}(?![a-z])"
    "|[a-zA-Z][ ._](?i:spp?|cf|indet|agg)(?![a-z])|[a-z]__[A-Z]|(?i:^(?:z?otu|asv|spp?|taxon)[ ._]?[0-9])"
    r"|(?i:[a-z]{2}(?:idae|inae|aceae|ptera|oidea|poda|phyta|formes|chaetae?|zoa)(?![a-z]))|^[0-9a-f]{32}$|^[ACGT]{40}"
)


@lru_cache(maxsize=32_768)
def _words(name: str) -> str:
    """'waterTemp (°C)' as 'water temp'."""
    bare = normalize("NFKD", re.sub(r"[(\[].*", "", name))
    bare = re.sub("(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=ID|[A-Z][a-z]{3})", " ", re.sub("[\u0300-\u036f]", "", bare))
    return " ".join(re.findall(r"[^\W_]+", bare.casefold()))


@lru_cache(maxsize=32_768)
def _stem(name: str) -> str:
    return _QUALIFIERS.sub("", _words(name)).strip()


def _test(pattern: str, spelling: Callable[[str], str] = _words) -> Callable[[str], bool]:
    compiled = cache(lambda: re.compile(pattern))
    return lru_cache(maxsize=4096)(lambda name: bool(compiled().fullmatch(spelling(name))))


_names_samples = _test(
    "(?:(?:id|code?) ?)?(?:site|(?:sub ?)?plot|(?:sub ?)?sample|station|quadrate?|transect|releve|stand|trap|core"
    "|specimen|individual|subject|patient|record|row|column|obs|observation|case|locality|location|standort|probe"
    "|aufnahme|sitio|ponto|punto|muestra|amostra|parcela|parcelle|placette|echantillon|estacion|parc|transecto"
    "|point|image|photo|tow|haul|event|bag|vial|tray|pot|cage)"
    f"{_NUMBERED}|(?:.* )?(?:u?u|gu)?id|id .*|codigo"
    "|name|code|unnamed 0.*|row labels|(?:lake|pond|well|point|tank|tree|field) (?:no|nr|number|code|name)"
)
names_serial_numbers = _test("no|nr|n o|num|number|index|x|(?:running|serial|s|lfd|laufende) (?:no|nr|number|nummer)")
names_taxa = _test(
    "(?:(?:[a-z]+ ){0,2}(?:species|taxon|taxa)|spp?|spec|(?:z?otu|asv|feature)s?|especes?|especies?|arte?n?|soort"
    f"|scientific|(?:nom )?sci|nom(?:bre|e)? s?cientifi.*|latin|binomial|common|vernacular|alpha(?= ?code)){_NUMBERED}"
)
names_parameters = _test(
    "(?:variables?|param(?:eters?|etros?|etres?)?|analytes?|characteristic|determinand|compounds?|chemical|element|cas"
    f"|traits?|indicator|metabolite|(?:lipid )?molecule|lipid|peptide|fatty acid|fame){_NUMBERED}"
    "|wl|wave ?(?:length|number)s?(?: nm)?|raman shift"
)
names_sizes = _test("(?:.* )?(?:dbh|dap|cap|gbh|diameter|girth|length|height|size)(?: .*)?")
names_stages = _test("(?:life )?stage|lifestage|instar|sexo?|caste|(?:age|size) class|estadio")
names_notes = _test("notes?|remarks?|comments?|observa(?:tions|ciones|coes)|bemerkung(?:en)?")
names_edits = _test("(?:.* )?(?:created?|updated?|modified|entered|edited|determiner|comments?|remarks?)(?: .*)?")
names_side_sheet = _test(
    ".*(?:env|trait|meta|read ?me|coord|site|taxonom|header|legend|note|remark|descr|expl|design|list).*"
)
names_ranks = _test(f"(?:genus|genero|famil[iy][ae]?|order|orden|phylum|taxonomy|lineage){_NUMBERED}")
names_peaks = _test("(?:row |average )?(?:m ?z|retention time|rt)(?: min)?")  # what describes a chromatogram's peak
names_absence = _test("(?:ab|au)s(?:en.*)?|n|no|non|none|nein|false")
names_layers = _test("layer|stratum|strata|storey|schicht|strate")
_names_amounts = _test(
    r".*(?:count|ab[ou]nd|cover|value|densi|biomas|qty|quantit|individu|result|concentr|anzahl|catch|cpue).*"
    r"|(?:(?:n|no|nb|num) ?(?:ind)?|number|numero|total|(?:rel )?freq[a-z]*|abu|amount|reads|conc|cantidad"
    r"|conteo|contagem|cobertura|effectif|valor|wert|aa?ntal|jumlah|dafor|s?acfor)(?: .*)?"
)
names_dates = _test(
    "(?:.* )?(?:year|yr|date)|date .*|month|day|doy|julian.*|week|season|datetime|timestamp"
    "|jahr|monat|annee|mois|ano|mes|datum|fecha|hora",
    _stem,
)
names_event = _test("(?!julian|ordinal|sampl|collect).+ date", _stem)
names_coordinates = _test(
    "(?:(?:site|station|plot|start|end) )?(?:lat|latitud|lon|long|lng)"
    "(?: (?:[nsewxy]|wgs.*|gis|gps|point|min|sec|dec|start|end)\\b.*)?"
    "|(?:.* )?(?:lat|long)itude[0-9]?(?: .*)?|longitud"
    "|(?:easting|northing|utm).*|[xy] ?(?:coord|utm).*|coord(?:inates?|[sxy])?(?: .*)?",
    _stem,
)
names_groups = _test(
    "(?:class|label|target|cluster|group|treatment|treat|trt|block|replicate|rep|batch|visit|occasion|round|campaign"
    "|period|zon[ae]|region|species|layer|bloque|bloco|trat|tratami?ento|repeti.*|replica|grupo|groupe|gruppe|genotype|trial"
    f"|type|tipo|category|categoria|facies){_NUMBERED}",
    _stem,
)
_names_analytes = _test(
    "(?:(?:water|soil|total|dissolved) )?(?:ph|ec|do|[dt]o[cn]|tds|tss|[bc]od|t[np]|orp|sio2|h?co3|[sp]o4|no[23x]"
    "|nh[34]|chl ?a?|li|be|na|mg|al|si|cl|ca|ti|cr|mn|fe|co|ni|cu|zn|as|se|br|rb|sr|mo|ag|cd|sn|sb|ba|hg|tl|pb"
    "|[bcfknpsuv]|o2|temp|temperatur[ea]?|cond|conductivity|salinity|turbidity|alkalinity|hardness|oxygen"
    "|(?:mg|ca|mn|fe)o|tio2|(?:al|fe)2o3|(?:na|k)2o|p2o5|nitrogen|nitr[ai]te|ammoni(?:a|um)|phosphorus|phosphate|sul(?:f|ph)ate"
    "|chloride|fluoride|calcium|magnesium|sodium|potassium|chlorophyll|iron|manganese|copper|zinc|lead|nickel|cobalt"
    "|cadmium|chromium|mercury|arsenic|alumini?um|(?:nitr[ai]|sulfa|fosfa|(?:bi)?carbona)t[eo]s?|clor[ue]r?[ot]o?s?"
    "|calcio|magnesio|sodio|potass?io|turbidez|(?:alcalini|condu[c]?tivi|salini)dade?|dureza)"
    "(?: (?:[acnps]|tot|total|h2o|kcl|cacl2|conc|sat|err(?:or)?|value|water|soil))*"
    f"|.* {_UNITS}(?: .*)?",
    _stem,
)
names_situation = _test(
    "(?:.* )?(?:elev|elevation|alt|altitude|depth|level|distance|dist|slope|aspect|inclination|exposition"
    "|thickness)(?: .*)?",
    _stem,
)
_names_habitat = _test(
    "[xyz]|time|hour|light|shade|use|water|rocks?|stones?|dead|.* dead|(?:tree|shrub|herb|moss|.* layer) cover"
    "|cover(?: .* layer)?|(?:.* )?(?:area|height|width|litter|bare|bareground|moisture|humidity|rainfall|precipitation"
    "|velocity|canopy|manure|fertili[sz]er|grazing|mowing|management|disturbance|effort|volume|temperature|salinity"
    "|conductivity|oxygen|age|edad|idade)(?: .*)?",
    _stem,
)
names_quantity = _test(
    r"(?:total|dry|wet|fresh|[\W_])*(?:biomass|mass|weight)|.+[ ._(\[](?:[cmk]?m2?|[mk]?g|ml|ha|°c)[.)\]]?",
    str.casefold,
)
names_summary = _test(
    "(?:.* )?(?:tot|totale?s?|sum|summe|suma|soma|somme|gesamt|subtotal|mean|average|richness|abundance|diversity"
    "|shannon|simpson|evenness|riqueza|(?:species|taxa) count"
    "|(?:no|number) (?:of )?(?:species|taxa|individuals))(?: .*)?"
)
names_total = _test(
    r"(?:grand |sub ?|row |column )?(?:totale?s?|sum|summe|suma|soma|somme|gesamt|mean|average)\W*", str.casefold
)
names_pool = _test("(?:.* )?(?:total|richness)(?: .*)?")
names_limits = _test(
    "(?:.* )?(?:lod|loq|ld|lq|[mp]?[dq]l|(?:detection|reporting|quantification) limits?|limits? of .*)"
)
names_non_sample = _test(  # a statistic, a property of the variables, or a legal limit
    "(?:s ?[de]|std|st ?dev.*|standard (?:dev|err).*|sem|cv|n|count|range|variance|mode|rel|relative"
    "|(?:min|max)(?:im(?:um|o|a))?|median?a?|mean|average|avg|promedio|moyenne|mittelwert|desv.*|ecart|freq.*)"
    "(?: [^0-9]*)?|(?:who|epa)(?: .*)?"  # SD-3 is a site
    "|(?:.* )?(?:score|tolerance|constancy|frequency|occurrences?|code|id|tsn|rank|confidence|units?|method|totale?s?"
    "|limite?s?|guidelines?|threshold)"
)
names_scores = _test("(?:pc|pca|pcoa|nmds|mds|[dc]ca|ca|rda|axis|dim|umap|t ?sne|prin.*comp.*) ?[1-9]")
names_transform = _test("(?:.* )?(?:log|lg|ln|sqrt)(?:10|2)?(?: .*)?")
names_uncertainty = _test(r"err(?:or)?|[12]?(?:s[de]|\u03c3|sigma)|st?d? ?dev|std|rsd|unc\w*|lo[dq]|m?[dr]l|flag|qc")


def names_samples(name: str) -> bool:
    """With a unit, as in 'Sample (g)', it is a measurement."""
    return not name or (_names_samples(name) and not re.search(r"[(\[](?:[mµk]?[glm]|cm|m2|ml|%)[)\]]", name, re.I))


def names_fatty_acids(name: str) -> bool:
    return bool(_FATTY_ACID.search(name))


def names_analytes(name: str) -> bool:
    return _names_analytes(name) or names_fatty_acids(name) or bool(_CHEMICAL.search(name))


def may_name_analytes(name: str) -> bool:
    return names_analytes(name) or name in _RARE_ELEMENTS


def names_amounts(name: str) -> bool:
    """A total length is none."""
    return _names_amounts(name) and not (names_sizes(name) and _words(name).startswith("total"))


def names_variables(name: str) -> bool:
    return (names_taxa(name) and not names_summary(name)) or names_parameters(name)


def names_measurement(name: str) -> bool:
    """Something that is measured at a site, and is no species."""
    return _words(name).count(" ") < 6 and (names_analytes(name) or names_situation(name) or _names_habitat(name))


@lru_cache(maxsize=32_768)
def taxon_likeness(name: str) -> float:
    """1 for a binomial, a family or an OTU; 0.5 for one word that ends as a genus does, or 'Others'; otherwise 0."""
    if _TAXON.search(name):
        english = re.search(r"(?i)[ ._](?:number|cover|layer|water|river|order|code|area|data|ratio)(?![a-z])", name)
        return float(not (english or names_measurement(name) or names_summary(name)))
    genus = "[A-Z][a-z]{2,}(?:us|a|um|is|es|ops|on|x)|(?i:others?|unknown|unidentified|unassigned|unclassified)"
    return 0.5 * bool(re.fullmatch(genus, name) and not names_measurement(name))


def variable_likeness(name: str) -> float:
    """P1 and CO.01 are samples, although P and Co are elements."""
    ends_in_counter = re.search("(?:^.|[ ._-])[0-9]+$", name)
    return taxon_likeness(name) or float(len(name) > 1 and names_analytes(name) and not ends_in_counter)


def families(name: str) -> list[str]:
    """What a name may have in common with its neighbours: its subject, or its first or last word or symbol."""
    parts = re.findall(r"[^\W\d_]+|%", name) or [""]
    analyte = any(map(may_name_analytes, (name, parts[0], parts[-1] * (len(parts[-1]) > 2))))
    subject = "a taxon" if taxon_likeness(name) else "an analyte" * analyte
    return [*filter(None, [subject]), f"{parts[0].casefold()} ...", f"... {parts[-1].casefold()}"]


def share(test: Callable[[str], float], names: Sequence[str]) -> float:
    some = names[:: 1 + len(names) // 200]
    return sum(map(test, some)) / max(len(some), 1)


def starts_note(text: str) -> bool:
    return bool(re.match(r"[*#†`]|(?:notes?|source|legend|key|remarks?)\b", text, re.IGNORECASE))


def plainly(name: str) -> str:
    """A name in ordinary letters, with spaces for dots and underscores."""
    return re.sub(r"[\s._]+", " ", normalize("NFKC", name)).strip()


def loosely(name: str) -> str:
    """A name without what programs do to names, changes of case among them."""
    return plainly(name).casefold()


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
