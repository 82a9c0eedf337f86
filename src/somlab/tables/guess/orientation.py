"""Whether the variables head the columns, head the rows, or are named in each record."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from somlab.errors import AmbiguousTable, SomlabError, listed
from somlab.tables import vocabulary as words
from somlab.tables.cells import COVER, EMPTY, TEXT, TICK, Cells, Floats, Mask, is_whole
from somlab.tables.guess.clues import Clues, blanks_as_zero, distinct_share, is_numbered, text_columns, value_columns
from somlab.tables.guess.records import find_records
from somlab.tables.kinds import is_sparse
from somlab.tables.options import as_list
from somlab.tables.recipe import Area, Recipe
from somlab.tables.sheet import Sheet, first_cell
from somlab.tables.vocabulary import share, taxon_likeness, variable_likeness

# Weights of evidence that the variables are in rows. From the first on it is asked, and from the last on assumed.
_POSSIBLE, _UNPROVEN, _PROVEN = 0.3, 0.7, 0.75


def find_layout(sheet: Sheet, clues: Clues, recipe: Recipe) -> Sheet:
    options, like = clues.options, clues.like
    told = options.as_is or options.transpose or options.long
    if not told and (like.kind == "distances" if like else _holds_distances(sheet)):
        recipe.kind = "distances"
        clues.notes.append("Took the table for distances between samples (--as-is if its columns are variables).")
        return sheet
    if options.as_is or (not options.transpose and find_records(sheet, clues, recipe)):
        return sheet
    weight, example = (1, "") if options.transpose else _evidence_of_transposing(sheet, clues)
    if weight < _POSSIBLE:
        return sheet
    if weight < _PROVEN or (example and (options.columns or options.id)):  # those two would change their meaning
        question = f"The table looks transposed: rows such as {example!r} may be the variables, and not the samples."
        raise AmbiguousTable(question, [{"transpose": True}, {"as_is": True}])
    return _transposed(sheet, clues, recipe)


def _holds_distances(sheet: Sheet) -> bool:
    count, width = sheet.cells.values.shape
    if count < 4 or width - count not in (0, 1):
        return False
    values = sheet.cells.values[:, -count:]
    mirrored = np.isnan(values) | np.isnan(values.T) | (values == values.T)
    apart = (np.fmax(values, values.T) > 0).sum() > count * (count - 1) / 2
    return bool(apart and mirrored.all() and not np.nan_to_num(values.diagonal()).any())


def _numbers_a_sample(header: str) -> bool:
    return is_numbered(header) and not re.fullmatch("[0-9.,]+ ?[ckmnµ]?m", header)


class _Names:
    """What the names of a table's rows and of its columns of values suggest. `corners` stand above the rows' names."""

    def __init__(self, rows: list[str], headers: list[str], corners: list[str], lineage: bool) -> None:
        self.rows, self.headers, self.variable_rows = rows, headers, share(variable_likeness, rows)
        self.numbered_rows, self.numbered_headers = share(is_numbered, rows), share(_numbers_a_sample, headers)
        self.only_headers_numbered = self.numbered_headers >= max(0.9, self.numbered_rows + 0.2)
        steps = [float(found[0]) for header in headers if (found := re.search("[1-9][0-9]{2,}[.]?[0-9]*", header))]
        # Years and wavelengths are in order, and share one unit.
        self.in_series = len({*steps}) >= 0.9 * len(headers) and sorted(steps) in (steps, steps[::-1])
        self.corner_says_variables = said = any(map(words.names_variables, corners))
        says_samples = not said and self.variable_rows < 0.5 and any(map(words.names_samples, corners))
        variable_headers = max(share(variable_likeness, headers), share(words.names_measurement, headers))
        self.weight = self.variable_rows - 1.5 * variable_headers + 0.25 * lineage
        self.weight += 0.5 * (said - says_samples + self.numbered_headers - self.numbered_rows * (not said))


@np.errstate(all="ignore")
def _evidence_of_transposing(sheet: Sheet, clues: Clues) -> tuple[float, str]:
    """Its weight, and a row's name to quote."""
    cells = sheet.sample[len(sheet.sample) // 4 :]  # site data may lie above the species
    is_text, numeric = text_columns(cells), value_columns(cells)
    naming = [int(c) for c in np.flatnonzero(is_text)[:12] if distinct_share(cells[:, c]) > 0.5] or [0]
    labels = {column: list(filter(None, cells[:, column].strings())) for column in naming}
    column = max(naming, key=lambda c: share(clues.is_known, labels[c]) + share(variable_likeness, labels[c]))
    numeric[naming] = False
    rows, headers = labels[column], [sheet.names[c] for c in np.flatnonzero(numeric)]
    if not rows or any(map(clues.is_known, sheet.names)):
        return 0, ""
    if clues.known:
        return float(share(clues.is_known, rows) > 0.3), rows[0]
    if len(headers) < 2 or len(sheet.lines) < 3:
        return 0, ""
    above = clues.grid.cells[max(sheet.lines[0] - 2, 0), sheet.places[column] - 1].strings()  # a lower header row
    corners = list(filter(None, [*(sheet.names[c] for c in {*naming, 0}), *above]))
    names = _Names(rows, headers, corners, lineage=any(map(words.names_ranks, sheet.names)))
    recurring = len(set(rows)) < len(rows) / 4  # a variable is listed once, but a site or a specimen's species recurs
    if recurring and not names.corner_says_variables:
        return 0, ""
    weight = _weighed_with_values(names, cells[:, numeric], coded=cells.any(COVER))
    weight = min(weight, _UNPROVEN) if recurring else weight
    # In any language, samples are numbered more often than variables are, and seldom are fewer.
    numbered = names.only_headers_numbered and not names.in_series and len(headers) >= max(8, len(rows))
    described = any(map(words.names_parameters, corners)) or sum(map(words.names_peaks, sheet.names[:12])) >= 2
    return max(weight, _POSSIBLE * (numbered or described)), rows[0]


def _weighed_with_values(names: _Names, cells: Cells, coded: bool) -> float:
    weight, values = names.weight, blanks_as_zero(cells)
    of_rows, of_columns = _scatter(values.T), _scatter(values)
    if share(words.names_analytes, names.rows) >= 0.4 and names.variable_rows >= 0.3:
        return weight + 0.4 * (of_rows > 2 * of_columns)
    signed = (values < 0).mean() > 0.02
    if is_sparse(values) and not signed:
        weight += 0.2 * names.only_headers_numbered
        by_row, by_column = _unevenness(values > 0), _unevenness((values > 0).T)
        for_rows, for_columns = by_row > 2 * by_column + 0.01, by_column > 2 * by_row + 0.01
        weight += 0.3 * for_rows - 0.3 * (for_columns and names.variable_rows < 0.7)
        weight = max(weight, _POSSIBLE * (names.variable_rows >= 0.9 and len(names.rows) > len(names.headers)))
        unlike_sites = for_columns or (names.numbered_headers < 0.5 and not for_rows)
        scores_of_species = unlike_sites and np.nanmax(values) <= 5 and not coded
        sizes_with_gaps = of_rows < 0.25 and not is_whole(values)  # a sample's abundances differ more
        few_traits = len(names.headers) < min(8, len(names.rows) / 3) and names.numbered_headers < 0.5
        return min(weight, _UNPROVEN) if scores_of_species or few_traits or sizes_with_gaps else weight
    # Variables differ in magnitude more than samples do, in any language.
    flat = names.only_headers_numbered or len(names.headers) > len(names.rows)
    if not names.in_series and of_rows > (max(0.2, 1.5 * of_columns) if flat else max(0.7, 4 * of_columns)):
        most = _PROVEN if names.corner_says_variables and names.numbered_headers >= 0.9 else _UNPROVEN
        return 0 if weight <= -_PROVEN else float(np.clip(weight + 0.3, _POSSIBLE, most))
    # Without absences, a row for each species may as well hold its traits, each in its own unit, or its spectrum.
    traits = names.numbered_headers < 0.5 and not is_whole(values)
    if signed or traits or (names.variable_rows < 0.4 and not names.corner_says_variables):
        return 0
    return weight - 0.3 if is_whole(values) and names.numbered_headers >= 0.5 else min(weight - 0.3, _UNPROVEN)


def _unevenness(present: Mask) -> float:
    """How much more the rows differ in their share of presences than by chance. Species differ more than sites."""
    return float(present.mean(axis=1).var() - present.var() / present.shape[1])


def _scatter(values: Floats) -> float:
    """How many orders of magnitude the values of a typical row lie apart."""
    spreads = np.ma.log10(np.ma.masked_invalid(np.abs(values))).std(axis=1, ddof=1).compressed()
    return float(np.median(spreads)) if len(spreads) else 0.0


def _transposed(upright: Sheet, clues: Clues, recipe: Recipe) -> Sheet:
    """--id, --columns and --header speak of the file's columns and rows, and --drop may."""
    options, cells, names = clues.options, clues.grid.cells, upright.names
    body, naming = upright.sample[len(upright.sample) // 3 :], upright.select(options.id, "--id", "+")
    whole = {*names, *(item for item in as_list(options.drop) if "=" in item)}
    drop = [part for item in as_list(options.drop) for part in ([item] if item in whole else item.split(","))]
    dropped, text = [names.index(name) for name in drop if name in names], text_columns(body)
    ticked_samples = body[:, body.values.shape[1] // 2 :].has(TICK).any(axis=0).all()
    text |= body.all(TICK, axis=0) & ~ticked_samples  # such as chimera: N
    clues.options = replace(options, id=None, columns=None, drop=[name for name in drop if name not in names])
    clues.notes[:] = [note for note in clues.notes if "--header" not in note]  # that row now describes the samples
    clues.samples_chosen = bool(options.columns)
    # Whatever stands before the species' names describes the species too.
    leading = [c for c in range(min(8, len(names) // 2)) if text[c] and not any(map(is_numbered, names[1:c]))]
    unnamed = [c for c, name in enumerate(names) if not (words.names_layers(name) or words.names_variables(name))]
    samples = upright.select(options.columns, "--columns") or _results(upright)
    names_last = text.any() and not words.names_samples(names[0]) and distinct_share(body[:, 0]) < 0.9
    samples = samples or [c for c in unnamed if c > max(leading, default=-1 if names_last else 0)]
    samples = [column for column in samples if column not in naming + dropped and (options.columns or not text[column])]
    if not options.columns and not clues.like:
        _ask_of_quantities(upright, body, samples)
    describing = sorted(set(range(len(names))) - {*samples, *dropped})
    if not describing or not samples:
        raise SomlabError("--transpose needs a column of variable names beside the samples: name it with --id.")
    naming = naming or [max(describing, key=lambda column: _naming_power(body[:, column], clues))]
    layer = [column for column in describing if column not in naming and words.names_layers(names[column])][:1]
    area, place = Area.of(recipe.range), upright.places.tolist()
    if options.header is None:  # site data and sample names may lie above the fullest row
        top = Area.of(options.range or "A1").top
        head = cells[top : area.top + 1, upright.places[samples] - 1]
        filled = ~head.has(EMPTY)
        heading = (filled.mean(axis=1) >= 0.5) | (filled[:, 0] & (filled.sum(axis=1) > 1))
        area = area._replace(top=top + int(np.argmax([*heading[:-1], True])))
    recipe.layout, recipe.range, recipe.skip = "transposed", str(area), []
    recipe.header, recipe.layer = [place[column] for column in naming], place[layer[0]] if layer else 0
    others = [column for column in describing if column not in naming + layer]
    recipe.spare_headers = [place[column] for column in others if column < samples[0]]
    for column in dropped + [column for column in others if column > samples[0]]:
        first = first_cell(cells[area.top :, place[column] - 1])
        recipe.skip.append((place[column], first, "as asked" if column in dropped else "not a sample"))
    return Sheet.cut(cells, recipe)


def _ask_of_quantities(upright: Sheet, body: Cells, columns: list[int]) -> None:
    """An instrument may write 'A1: Area' and 'A1: Height'. Unlike those, replicates are of one size."""
    for pattern in ("(?P<kind>[^:]+):(?P<sample>.+)", r"(?P<sample>.+?)[\W_]+(?P<kind>[^\W\d_]+)\W*"):
        kinds = defaultdict[str, dict[str, int]](dict)
        for column in columns:
            if parts := re.fullmatch(pattern, upright.names[column]):
                kinds[parts["kind"]][parts["sample"]] = column
        samples = max(kinds.values(), key=len, default={}).keys()
        blocks = [list(kind.values()) for kind in kinds.values() if kind.keys() == samples]
        if len(samples) < 4 or len(blocks) < 2 or len(blocks) * len(samples) < 0.8 * len(columns):
            continue
        sizes = [np.nansum(np.abs(body.values[:, block])) for block in blocks]
        if max(sizes) > 4 * min(sizes):
            choices = [{"transpose": True, "columns": ",".join(upright.spans(each))} for each in (*blocks, columns)]
            examples = listed(upright.names[block[0]] for block in blocks)
            raise AmbiguousTable(f"Each sample may have several columns, such as {examples}.", choices)


def _results(upright: Sheet) -> list[int]:
    """A laboratory follows each sample's results with a column of qualifiers, which a column of limits lacks."""
    valued = np.flatnonzero(value_columns(upright.sample) & np.isfinite(upright.sample.numbers()).any(axis=0))
    paired = valued[~np.isin(upright.places[valued] + 1, upright.places[valued])]
    return paired.tolist() if len(paired) >= max(4, 0.7 * len(valued)) else []


def _naming_power(column: Cells, clues: Clues) -> float:
    """Taxa rather than codes, codes rather than numbers, and any of them rather than what repeats."""
    names = column.strings()
    quality = 2 * share(clues.is_known, names) + share(taxon_likeness, names) + column.has(TEXT).mean()
    return float((1 + quality / 4) * distinct_share(column))
