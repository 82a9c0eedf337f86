"""FCS files as one table of markers. Each file has its own scales and spillover, and they are matched by marker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, serial_blas, thread_count
from somlab.errors import SomlabError, decisions_to, listed, warn
from somlab.storage.results import at_home
from somlab.tables.apply import ASKED, report_set_aside
from somlab.tables.cytometry.panel import Panel
from somlab.tables.cytometry.spillover import read_matrix
from somlab.tables.formats.events import EventFile
from somlab.tables.formats.paths import failure_explained
from somlab.tables.options import ReadOptions, as_list, flag_for
from somlab.tables.provenance import decisions_by_file, file_of_rows, naming_file, short_names
from somlab.tables.recipe import Recipe
from somlab.tables.table import Table

_CHOICES = ("columns", "drop", "label", "keep")
_OPTIONS = {*_CHOICES, "sheet", "marker_names", "compensate", "cofactor", "recipe", "as_is"}
_COMPENSATION = {
    "own": "Compensated with the file's own spillover matrix (--compensate none if not).",
    "given": "Compensated with the given spillover matrix.",
    "before": "The values are compensated already, so no matrix is applied (--compensate FILE applies one).",
    "no matrix": "Not compensated: the file records no spillover (--compensate FILE gives a matrix).",
    "none": "",
}


class Experiment:
    """With a `recipe`, the files are read as its own were. Without, one is drawn from the best annotated file."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions, recipe: Recipe | None = None) -> None:
        options.refuse_all_but(_OPTIONS, "the events of an FCS file")
        self.paths, self.options, self.compensation = list(paths), options, Counter[str]()
        self.recipe = _with_options(recipe or Recipe(scaling="arcsinh"), options)
        names, notes, shared = short_names(paths), [list[str]() for _ in paths], list[str]()
        matrix = self.recipe.spillover or ({} if self.recipe.compensate == "none" else None)
        panels = []
        for path, own in zip(paths, notes, strict=True):
            with naming_file(path), decisions_to(own.append):
                panels.append(Panel(path, self.recipe.sheet, matrix, self.recipe.marker_names))
        if not any(panel.data.n_events for panel in panels):
            raise SomlabError(f"There are no events in {listed(names)}: give files that hold some.")
        with decisions_to(shared.append):
            if recipe is None:
                self._propose(panels)
            elif options.cofactor and not options.recipe:
                warn("--cofactor was not used: a map keeps the scaling that it was trained with.")
        self.files = []
        for panel, path, own in zip(panels, paths, notes, strict=True):
            with naming_file(path), decisions_to(own.append):
                self.files.append(self._event_file(panel))
        self.decisions = [*decisions_by_file(names, notes), *shared]

    def _propose(self, panels: list[Panel]) -> None:
        model = max(panels, key=lambda panel: (panel.names_markers, panel.data.n_events))
        recipe, options, names = self.recipe, self.options, model.names
        choices = {name: as_list(getattr(options, name)) for name in _CHOICES}
        sheet, others = model.as_sheet(), {name for panel in panels for name in panel.names} - set(names)
        choices["drop"] = [name for name in choices["drop"] if name not in others or sheet.lookup(name) is not None]
        chosen, drop, label, keep = (sheet.select(choices[name], flag_for(name)) for name in _CHOICES)
        aside = dict.fromkeys(range(len(names)), "not among --columns") if chosen else model.aside
        aside = {number: aside[number] for number in sorted(aside) if number not in (*chosen, *keep)}
        aside |= dict.fromkeys([*drop, *label], ASKED)
        recipe.detectors = {name: each.detector for name, each in zip(names, model.data.channels, strict=True)}
        if not chosen:
            aside |= self._unshared(model, panels, [n for n in model.markers if n not in aside and n not in keep])
        recipe.columns = {
            name: "label" if number in label else "unused" if number in aside else "variable"
            for number, name in enumerate(names)
        }
        recipe.reasons = {names[number]: reason for number, reason in aside.items()}
        recipe.detectors = {name: each for name, each in recipe.detectors.items() if name != each}
        if not recipe.variables:
            raise SomlabError(f"No channel is left to train on, of {listed(names)}: choose some with --columns.")
        report_set_aside(recipe.reasons)
        recipe.events = "transformed" if model.transformed else "linear"
        if (
            recipe.events == "linear"
            and any(p.compensated for p in panels)
            and False not in (p.compensated for p in panels)
        ):
            recipe.events = "compensated"
        if model.transformed and not options.cofactor:
            recipe.scaling = "none"
            warn("The values are transformed already, so they need no scaling (--cofactor N if they are linear).")
        elif not options.cofactor:
            recipe.cofactor = model.cofactor
            warn(f"The scaling {recipe.full_scaling!r} suits {model.instrument} (--cofactor to change).")

    def _unshared(self, model: Panel, panels: list[Panel], markers: list[int]) -> dict[int, str]:
        """The markers that some file lacks. Files that share no more than half of them are of another panel."""
        lacking, extra = dict[int, str](), list[str]()
        for panel in panels:
            found = {
                number: panel.find(model.names[number], model.data.channels[number].detector) for number in markers
            }
            absent = [number for number in markers if found[number] is None]
            lacking = dict.fromkeys(absent, f"not in {panel.data.path.name}") | lacking
            if 2 * len(lacking) >= len(markers) > 0:
                raise SomlabError(
                    f"{panel.data.path.name} lacks {listed(model.names[number] for number in absent)}, which "
                    f"{model.data.path.name} has: map each panel by itself, or name the shared markers with --columns."
                )
            own = ((panel.names[number], panel.data.channels[number].detector) for number in panel.markers)
            extra += [name for name, detector in own if panel.names_markers and model.find(name, detector) is None]
        if extra:
            warn(f"Left out {listed(dict.fromkeys(extra))}, which {model.data.path.name} lacks.")
        return lacking

    def _event_file(self, panel: Panel) -> EventFile:
        recipe, name = self.recipe, panel.data.path.name
        wanted = [*recipe.variables, *(each for each, role in recipe.columns.items() if role in ("label", "category"))]
        found = {each: panel.find(each, recipe.detectors.get(each, each)) for each in wanted}
        columns = {each: number for each, number in found.items() if number is not None}
        if absent := [each for each in wanted if each not in columns]:
            markers = listed(panel.names[number] for number in panel.markers)
            raise SomlabError(f"{name} lacks {listed(absent)}, and has {markers}: give files of the same panel.")
        if not panel.names_markers and any(each in recipe.detectors for each in recipe.variables):
            warn("The file names no markers, so its channels were matched by detector.")
        if (
            panel.data.n_events
            and panel.transformed != (recipe.events == "transformed")
            and not (recipe.cofactor and (self.options.cofactor or recipe.events == "transformed"))
        ):
            scales = ("transformed", "linear") if panel.transformed else ("linear", "transformed")
            raise SomlabError(f"{name} holds {scales[0]} values, and the others {scales[1]} ones: export them alike.")
        if recipe.spillover and panel.transformed and recipe.scaling == "none":
            raise SomlabError(f"{name} holds transformed values, which cannot be compensated: leave out --compensate.")
        before = recipe.events != "linear" if panel.compensated is None else panel.compensated
        if recipe.spillover or recipe.compensate == "none":
            how = "given" if recipe.spillover else "none"
        else:
            how = "before" if before else "no matrix" if panel.spillover.is_identity else "own"
        self.compensation[how] += 1
        if _COMPENSATION[how] and not (how == "no matrix" and panel.instrument == "mass cytometry"):
            warn(_COMPENSATION[how])
        as_stored = panel.transformed and recipe.scaling == "none"
        if not as_stored and any(panel.data.channels[number].decades for number in columns.values()):
            warn("Converted the channels of logarithmic amplifiers to a linear scale.")
        return EventFile(panel.data, columns, panel.spillover if how in ("own", "given") else None, as_stored)

    def table(self, rows: Array | None = None) -> Table:
        """Of all events, or of these `rows`, which rise and count on from file to file."""
        ends = np.cumsum([0, *(file.n_rows for file in self.files)])
        bounds = ends if rows is None else np.searchsorted(rows, ends)
        values = np.empty((bounds[-1], len(self.files[0].types)), np.float32)

        def fill(number: int) -> None:
            file, part = self.files[number], slice(*bounds[number : number + 2])
            with failure_explained(file.path):
                records = file.data.records()
                file.decode(records if rows is None else records[rows[part] - ends[number]], values[part])

        with serial_blas():
            for_each(fill, range(len(self.files)), thread_count(None))
        index = pd.RangeIndex(1, len(values) + 1, name="sample") if rows is None else pd.Index(rows + 1, name="sample")
        recipe, names, several = self.recipe, list(self.files[0].types), len(self.files) > 1
        count = len(recipe.variables)
        variables = pd.DataFrame(np.ascontiguousarray(values[:, :count]), index, names[:count], copy=False)
        labels = pd.DataFrame(values[:, count:], index, names[count:], float)
        aside = {
            name: recipe.reasons.get(name, "as the recipe says") for name in recipe.columns if name not in variables
        }
        table = Table(variables, labels, [], aside, self.decisions, False, recipe.full_scaling, None, self.options)
        table.source = f"{len(self.files):,} files" if several else self.paths[0].name
        table.recipe, table.compensation, table.event_files = recipe, dict(self.compensation), self.files
        if several:
            table.files = file_of_rows(self.paths, np.repeat(np.arange(len(self.files)), np.diff(bounds)), index)
        return table


def _with_options(recipe: Recipe, options: ReadOptions) -> Recipe:
    """A copy. A given matrix goes into it, so that a map needs no other file to place new events."""
    recipe = replace(recipe, marker_names=recipe.marker_names or options.marker_names)
    recipe.sheet = recipe.sheet if options.sheet is None else str(options.sheet)
    if options.cofactor:
        recipe.scaling, recipe.cofactor = "arcsinh", float(options.cofactor)
    if options.compensate in ("auto", "none"):
        recipe.compensate, recipe.spillover = "auto" if options.compensate == "auto" else "none", {}
    elif options.compensate:
        recipe.compensate, recipe.spillover = "auto", read_matrix(at_home(options.compensate))
    if any(len(row) != len(recipe.spillover) for row in recipe.spillover.values()):
        raise SomlabError("The recipe's spillover matrix is not square: give each row a number for each detector.")
    return recipe
