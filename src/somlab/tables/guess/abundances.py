"""Whether a table holds abundances or measurements, and what follows for its blanks and its scaling."""

import numpy as np
import pandas as pd

from somlab.errors import AmbiguousTable
from somlab.tables import vocabulary as words
from somlab.tables.cells import BELOW, BLANK, COVER, NA
from somlab.tables.guess.columns import Columns
from somlab.tables.kinds import is_sparse
from somlab.tables.vocabulary import taxon_likeness


def are_abundances(table: Columns, columns: list[int]) -> bool | None:
    """Whether zeros and blanks are absences: a penguin of no recorded mass weighs something. None if unclear."""
    columns = [column for column in columns if not np.isnan(table.least[column])] or columns
    cells, taxa, least, most = table.cells[:, columns], table.share(taxon_likeness, columns), table.least, table.most
    blank, zeros = cells.has(BLANK).mean(), (cells.values == 0).mean()
    counts = table.whole[columns].mean() >= 0.9 and np.median(least[columns]) <= 5
    analytes = table.share(words.may_name_analytes, columns) >= 0.4 and not counts  # species may be called B, C and F
    if table.recipe.ticks or (not analytes and (table.recipe.cover_scale or cells.has(COVER).any(axis=0).sum() > 1)):
        return True
    chemical = analytes or cells.has(BELOW).any(axis=0).mean() > 0.1
    if table.signed[columns].any() or (taxa >= 0.3 and blank + zeros > 0.05 and not are_sizes(table, columns)):
        return not table.signed[columns].any()
    if listing := table.recipe.long_variable:
        return True if counts or words.names_taxa(listing[-1]) else False if chemical or zeros or blank < 0.2 else None
    if table.summed >= set(columns) and table.whole[columns].all() and blank and not zeros:
        return True  # a tally with a total, in which nothing is written for none
    if chemical or blank <= zeros / 4:
        return not chemical and not is_mixed(table, columns) and is_sparse(table.values[:, columns])
    if counts and blank >= 0.05:
        return None if blank < 0.3 and most[columns].max() <= 10 and not zeros else True  # or skipped answers
    towards_zero = np.mean((least <= 0.15 * most)[columns]) >= 0.5
    if blank >= 0.4 and (towards_zero or len(cells) < 8):
        return True
    return None if blank >= (0.25 if towards_zero else 0.4) else False


def are_sizes(table: Columns, columns: list[int]) -> bool:
    """Whatever their names: fractions that keep far from zero in many samples, as abundances do not."""
    recorded = np.count_nonzero(table.values[:, columns] > 0, axis=0) >= 10
    steady = (table.least > 0.1 * table.most)[columns] & ~table.whole[columns] & recorded
    return bool(steady.mean() > 0.5 and not (table.cells.values[:, columns] == 0).any())


def is_mixed(table: Columns, columns: list[int]) -> bool:
    """Yes or no, beside ages and incomes: the zeros are answers, and no absences."""
    flags = table.binary[columns].sum() >= max(2, 0.2 * len(columns))
    return bool(flags and (table.most * table.dense)[columns].max() > 10 and table.binary[columns].sum() < 10)


def choose_kind(table: Columns) -> None:
    """Fill in the kind of table, the scaling that suits it and the meaning of blanks."""
    recipe, like, given, columns = table.recipe, table.clues.like, table.clues.options.blank, table.variables
    cells, scaling = table.cells[:, columns], table.clues.grid.scaling or "none" * (recipe.kind == "distances")
    if like:
        vars(recipe).update(kind=like.kind, scaling=like.scaling, blank=given or like.blank, repeats=like.repeats)
        return
    blanks, zeros = cells.has(BLANK).sum(), (cells.values == 0).sum()
    unknown, size = cells.has(NA).sum(), cells.values.size
    if not scaling and unknown >= np.clip(4 * (blanks + zeros), 0.3 * size, 0.5 * size) and "NA" not in recipe.missing:
        least = table.least[columns]
        counts = table.whole[columns].all() and (least <= 5).sum() > (least > 5).sum()
        if counts or table.share(taxon_likeness, columns) >= 0.3:
            marks = sorted(set(cells[cells.has(NA)].strings()))
            question = f"The table has {'few' if zeros else 'no'} zeros, so {marks[0]} may mark an absence."
            raise AmbiguousTable(question, [{"zero": marks}, {"missing": sorted({*marks, "NA"})}])
    abundances = not scaling and are_abundances(table, columns)
    if abundances is None and not given:
        question = "The blank cells may be absences, or values that were not recorded."
        raise AmbiguousTable(question, [{"blank": "missing"}, {"blank": "zero"}])
    # Whoever types twenty zeros for each blank means something else by it, or has skipped a rare species' zero.
    gaps = 0 < 20 * blanks < zeros and np.average(table.absent[columns], weights=cells.has(BLANK).sum(axis=0)) < 2 / 3
    blank = given or ("zero" if abundances and not gaps else "missing")
    vars(recipe).update(blank=blank, scaling=scaling or "standardize")
    if recipe.long_value and not abundances and blank == "missing":
        recipe.repeats = "mean"
    values = table.values[:, columns] if blank == "zero" else cells.values
    if abundances is not False and is_sparse(values) and not (table.sheet.cells.values < 0)[:, columns].any():
        recipe.kind, recipe.scaling = "community", "hellinger"
    elif not scaling and are_skewed(values):
        recipe.scaling = "log,standardize"


def are_skewed(values: np.ndarray) -> bool:
    """Concentrations that span decades: merely standardised, a few extreme samples would decide the map."""
    some = pd.DataFrame(values[:: 1 + len(values) // 5000])
    return len(some) >= 30 and bool(((some.skew() > 2) & (some.min() >= 0)).mean() >= 0.5)
