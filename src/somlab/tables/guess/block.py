"""Where the table lies in a file: its sheet, its header, and what is above and beside it."""

import numpy as np

from somlab.errors import AmbiguousTable, SomlabError, listed
from somlab.tables.cells import BELOW, BLANK, COVER, DASH, EMPTY, FLAW, TEXT, TICK, Cells, Mask, is_whole
from somlab.tables.cover_scales import codes_of
from somlab.tables.formats.grid import Dialect
from somlab.tables.formats.opening import TableFile
from somlab.tables.guess.clues import Clues, is_numbered, text_columns, value_columns
from somlab.tables.guess.codes import recurring_words
from somlab.tables.options import ReadOptions
from somlab.tables.recipe import Area, Recipe, column_letters
from somlab.tables.sheet import AROUND, Sheet
from somlab.tables.vocabulary import names_limits, names_samples, names_side_sheet, names_variables

HEAD_ROWS = 200


def find_sheet(file: TableFile, options: ReadOptions, like: Recipe | None, notes: list[str]) -> str | int:
    names = file.visible_sheets() if options.sheet is None else [str(options.sheet)]
    if len(names) < 2:
        return options.sheet or "".join(names)
    if like and like.sheet in names:
        notes.append(f"Read sheet {like.sheet!r}, as for the map's own table (--sheet).")
        return like.sheet
    sizes, sparse = {}, {}
    for name in names:
        cells = file.grid(Dialect(name)).cells
        values = np.where(cells.has(TEXT) & cells.spelling(recurring_words(cells, 5)), 1, cells.values)
        valued = ~np.isnan(values)
        sizes[name] = max(valued.any(axis=1).sum() - 1, 0) * valued.any(axis=0).sum()
        sparse[name] = (values > 0).sum() < 0.6 * sizes[name] and valued.any(axis=0).sum() > 2
    tables = [name for name in names if sizes[name] >= min(30, max(2, max(sizes.values()) / 10))]
    if not tables:
        raise SomlabError(f"No sheet holds a table of numbers: choose with --sheet from {listed(names, most=40)}.")
    # What is far smaller than the first table, or is named for the sites or traits that go with species, is no rival.
    main = next((name for name in tables if sparse[name] and not names_side_sheet(name)), tables[0])
    most = sizes[main] * (3 if sparse[main] else not names_side_sheet(main))
    beside = [name for name in tables if names_side_sheet(name) and sizes[name] < most]
    rivals = [name for name in tables if name != main and name not in beside]
    if all(sizes[name] < sizes[main] / 5 and tables.index(name) > tables.index(main) for name in rivals):
        notes.append(f"Read sheet {main!r} of {len(names)}, as the others hold no table like it (--sheet).")
        return main
    likeliest = sorted(tables, key=lambda name: -sizes[name] * (5 if name == main else 1))
    question = f"Several sheets hold a table: choose with --sheet from {listed(tables, most=40)}."
    raise AmbiguousTable(question, [{"sheet": name} for name in likeliest])


def find_block(clues: Clues, recipe: Recipe) -> Sheet:
    """Fill in the range and the header, for a table that stands as it is."""
    cells, given, area = clues.grid.cells, clues.options.header, _area(clues)
    block = cells[area.top : area.bottom, area.left : area.right][: 100 * HEAD_ROWS]
    filled = ~block[: HEAD_ROWS + (given or 0)].has(EMPTY)
    if not filled.any():
        where = f"The range {clues.options.range}" if clues.options.range else "The table"
        raise SomlabError(f"{where} is empty: check that it is the right file, and that it was saved whole.")
    # Empty columns may separate tables that start in different rows. The header is sought in the first large one.
    parts = np.split(np.arange(filled.shape[1]), np.flatnonzero(~filled.any(axis=0)))
    sizes = [filled[:, part].sum() * (len(part) > 2) for part in parts]
    width = next((part[-1] + 1 for part, size in zip(parts, sizes, strict=True) if size > max(sizes) / 2), None)
    if clues.grid.columnar:
        given = 1
    if given is None:
        header, start = _header(block[:HEAD_ROWS, :width], area.top, clues)
    elif 0 <= given <= len(cells):
        header, start = given - 1 - area.top if given else None, max(given - area.top, 0)
    else:
        raise SomlabError(f"--header {given} is not a row of the table: count from 1, or give 0 for none.")
    top = start if header is None else max(header, 0)
    recipe.header = [] if header is None else [area.top + header + 1]
    recipe.skip = [(area.top + row + 1, "", AROUND) for row in range(top + 1, start) if filled[row].any()]
    if header is not None and not clues.options.range and not clues.grid.columnar:
        # Where a header has two rows, the columns that describe the samples may be named in the other one.
        unnamed = (~filled[header] & filled[start:].any(axis=0))[:width]
        beside = [row for row in (header - 1, header + 1) if 0 <= row < start]
        recipe.spare_headers = [area.top + r + 1 for r in beside if block[r, :width].has(TEXT)[unnamed].sum() >= 2]
        # 'Mn Mn Fe Fe' above 'value limit value limit': it takes both rows to tell the columns apart.
        names = block[header].strings()
        for row in (row for row in beside if len({*names}) < 0.7 * len(names) and filled[row].mean() > 0.7):
            if len({*zip(names, block[row].strings(), strict=True)}) == len(names):
                recipe.header, top = sorted([recipe.header[0], area.top + row + 1]), min(top, row)
        area = _without_neighbours(block[top:], area._replace(top=area.top + top), start - top)
    else:
        area = area._replace(top=area.top + top)
    recipe.range = str(area)
    return Sheet.cut(cells, recipe)


def _area(clues: Clues) -> Area:
    """As asked; or the earlier table's, with any number of samples, if its variables are named in the same place."""
    like = clues.like
    if clues.options.range or not like or not like.header or not clues.known:
        return Area.of(clues.options.range or "A1")
    turned = like.layout == "transposed"
    cells, area = clues.grid.cells.transposed() if turned else clues.grid.cells, Area.of(like.range).turned(turned)
    names = cells[like.header[0] - 1 : like.header[0], area.left : area.right].strings()
    same = sum(map(clues.is_known, names)) >= len(clues.known)
    return Area(*((0, 0) if turned else area[:2]), None, area.right).turned(turned) if same else Area()


def _header(head: Cells, top: int, clues: Clues) -> tuple[int | None, int]:
    """The header's position, if there is one, and that of the first sample."""
    filled = ~head.has(EMPTY)
    counts, corner = filled.sum(axis=1), filled[:, filled.any(axis=0).argmax()]
    is_full = (counts > 0) & (counts + ~corner >= 0.7 * np.percentile(counts[counts > 0], 90))
    first = header = int(is_full.argmax())
    numeric = value_columns(head[first + 1 :])
    # In a header, '400 nm' is no value, and nor are x, n or Nd unless their columns hold more of their kind.
    letters = head.has(TICK | COVER | BELOW)
    is_word = head.has(TEXT | FLAW) | (letters & (letters.sum(axis=0) == 1) & ~letters[first + 1 :].any(axis=0))
    words, values = (is_word & numeric).sum(axis=1), (~is_word & ~head.has(BLANK) & numeric).sum(axis=1)
    samples_above = np.cumsum(is_full & (values > words))

    def distinct(row: int, where: Mask) -> int:
        return len({*head[row][where].strings()} - {""})

    # Titles, group names and units are words too, but they are few, or repeat.
    rows = [row for row in range(min(first + 12, len(head) - 1)) if counts[row] and samples_above[row] <= 3]
    rows = [row for row in rows if words[row] > values[row]]
    rows = [row for row in rows if distinct(row, numeric) >= (0.9 if samples_above[row] else 0.3) * numeric.sum()]
    if names := {row: distinct(row, filled[row]) for row in rows if samples_above[row] == samples_above[rows[0]]}:
        header = next(row for row in names if names[row] >= 0.9 * max(names.values()))
    elif values[first] and (number := top + first + 1):
        if (clues.like and not clues.like.header) or not _numbers_are_names(head[first:], numeric, clues):
            clues.notes.append(f"Row {number} holds numbers, so it is a sample (--header {number} if they are names).")
            return None, first
        clues.notes.append(f"The numbers in row {number} are the column names (--header 0 if they are a sample).")
    start, scale = header + 1, clues.options.cover_scale or (clues.like and clues.like.cover_scale)
    if scale:  # below the header, its codes are values
        words = (is_word & numeric & ~head.spelling(codes_of(scale))).sum(axis=1)
    for row in range(start, min(header + 8, len(head) - 1)):
        cells, unnamed = list(filter(None, head[row].strings())), not filled[row, : max(numeric.argmax(), 1)].any()
        dashes = not values[row] and head[row].any(DASH) and not head[row + 1 :].any(DASH)
        numbering = len(cells) >= 5 and cells == [str(number + 1) for number in range(len(cells))]
        limits = head[row].has(FLAW).sum() > head[row].has(TEXT).sum() or any(map(names_limits, cells[:1]))
        units = words[row] > 2 * values[row] and (unnamed or words[row] > 1) and not limits
        if units or (unnamed and (numbering or dashes)):
            start = row + 1
        elif cells:
            break
    return header, start


@np.errstate(all="ignore")
def _numbers_are_names(rows: Cells, numeric: Mask, clues: Clues) -> bool:
    """Years, wavelengths or plot numbers across the top, as opposed to a first sample."""
    first, valued = int((~rows.has(EMPTY)).any(axis=0).argmax()), numeric & ~np.isnan(rows.values[0])
    names, numbers, below = rows[0].strings(), rows.values[0, valued], rows.values[1:, valued]
    if (corner := names[first]) and (names_samples(corner) or names_variables(corner)):
        return True
    if len(set(numbers)) < 0.9 * len(numbers) or not below.size:
        return False
    if sum(map(clues.is_known, names)) > len(numbers) / 2 or (rows[0].has(TEXT | FLAW) & numeric).any():
        return True
    numbered_below = all(map(is_numbered, rows[1:6, first].strings()))
    if text_columns(rows[1:6])[first] and (not corner or (numbered_below and not is_numbered(corner))):
        return True
    steps = np.diff(numbers)
    counting = np.array_equal(numbers, np.arange(len(numbers))) or (len(steps) >= 3 and np.allclose(steps, steps[0]))
    rising = len(steps) >= 7 and (steps > 0).all() and not (np.diff(below[0]) > 0).all()
    recent = abs(rows.values[:, valued] - 1975) < 125
    years = len(steps) and is_whole(numbers) and recent[0].all() and not recent[1:].any()
    mirrored = len(below) > 2 and np.array_equal(rows.values[0, 1 : len(rows)], rows.values[1:, 0])  # as distances are
    return bool(counting or rising or years or mirrored)


def _without_neighbours(block: Cells, area: Area, start: int) -> Area:
    """Another table beside this one or below it has an empty line between them, and a header of its own."""
    filled = ~block[: 5 * HEAD_ROWS].has(EMPTY)
    depth = np.where(filled.any(axis=0), len(filled) - filled[::-1].argmax(axis=0), 0)
    for gap in np.flatnonzero((depth[:-1] == 0) & (depth[1:] > 0)):
        named = filled[0, gap:][depth[gap:] > 0].mean() > 0.5
        if filled[0, :gap].sum() >= 3 and (not named or 1 < depth[gap:].max() < depth[:gap].max() / 2):
            area, block = area._replace(right=area.left + int(gap)), block[:, :gap]
            break
        head, end = block[0, gap + 1].strings(), gap + 1 + np.argmax([*(depth[gap + 1 :] == 0), True])
        left, right = block[start:HEAD_ROWS, :gap], block[start:HEAD_ROWS, gap + 1 : end]
        names_own = text_columns(right)[0] or head[0] in block[0, :gap].strings()
        if names_own and min(value_columns(left).sum(), value_columns(right).sum()) >= 2:
            tables = area._replace(right=area.left + int(gap)), area._replace(left=area.left + int(gap) + 1), area
            question = f"A second table starts in column {column_letters(tables[1].left + 1)}."
            raise AmbiguousTable(question, [{"range": str(table)} for table in tables])
    numeric, empty = value_columns(block[start : start + HEAD_ROWS]), block.all(EMPTY, axis=1)
    for row in np.flatnonzero(block.has(TEXT)[:, numeric].sum(axis=1) >= max(2, numeric.sum() / 2)).tolist():
        gaps = [gap for gap in range(max(start + 2, row - 3), row) if empty[gap]]
        if gaps and block[row].strings() != block[0].strings() and (count := (~empty[row + 1 :]).sum()) >= 2:
            upper, lower = area._replace(bottom=area.top + gaps[0]), area._replace(top=area.top + row)
            if count < gaps[0] / 3:
                return upper
            question = f"A second table starts in row {lower.top + 1}."
            raise AmbiguousTable(question, [{"range": str(upper)}, {"range": str(lower)}])
    return area
