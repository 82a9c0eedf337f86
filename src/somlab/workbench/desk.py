"""The stages of `map_table`, each kept for a while, so that a changed setting repeats only what it touches."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

from somlab.analysis.analyze import check_request
from somlab.analysis.result import Analysis
from somlab.errors import SomlabError, warn
from somlab.lab.replay import Replays
from somlab.workbench.store import Store
from somlab.workbench.work import Work, read_options
from somlab.workflow.events import Watcher
from somlab.workflow.mapping import Loaded, Trained, analysis_stage, load_stage, train_stage
from somlab.workflow.result import MapResult, repeating_line
from somlab.workflow.sources import Sources

Value = TypeVar("Value")

# The options that first matter after each stage. One that is not listed repeats every stage, which is always right.
_AFTER_ANALYSIS = ("cluster_names", "greyscale")
_AFTER_TRAINING = (*_AFTER_ANALYSIS, "clusters", "clustering")
_AFTER_LOADING = (*_AFTER_TRAINING, "scaling", "metric", "shape", "min_occurrences", "grid", "seed")
_MOST_KEPT, _SMALL_FILE_BYTES = 12, 3_000_000  # of a larger file, only the last of each stage is kept


@dataclass
class _Slot:
    lock: Lock = field(default_factory=Lock)
    value: Any = None
    decisions: list[str] = field(default_factory=list)


@dataclass
class Desk:
    """Any number of threads may use it. Two that need the same thing work it out once."""

    store: Store
    latest: Work = field(default_factory=Work)  # what a newly opened page starts from
    replays: Replays = field(default_factory=Replays)
    _stages: dict[str, dict[str, _Slot]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def kept(self, stage: str, key: object, file: Path, watcher: Watcher, make: Callable[[], Value]) -> Value:
        """What `make` gave before, with its decisions told again; or else what it gives now."""
        most = _MOST_KEPT if file.stat().st_size <= _SMALL_FILE_BYTES else 1
        with self._lock:
            slots, name = self._stages.get(stage, {}), repr((file, key))
            slot = slots.pop(name, None) or _Slot()
            self._stages[stage] = dict([*slots.items(), (name, slot)][-most:])
        while not slot.lock.acquire(timeout=0.2):
            watcher.progress("Waiting for the map" if stage != "sheet" else "Reading")
        try:
            if slot.value is None:
                told = len(watcher.decisions)
                slot.value, slot.decisions = make(), watcher.decisions[told:]
            for decision in slot.decisions:
                warn(decision)
            return cast("Value", slot.value)
        finally:
            slot.lock.release()

    def table_path(self, work: Work) -> Path:
        if work.table is None:
            raise SomlabError("There is no table yet: open one.")
        return self.store.path(work.table.key)

    def sources(self, work: Work) -> Sources:
        env = work.env and self.store.path(work.env.key)
        return Sources([self.table_path(work)], read_options(work.reading), env, work.env_sheet)

    def result(
        self, work: Work, watcher: Watcher, on_clusters: Callable[[Analysis], object] | None = None
    ) -> MapResult:
        """`on_clusters` is called with the map if its statistics are still to be worked out."""
        sources, options, file = self.sources(work), work.map_options, self.table_path(work)
        check_request(options.sides, options.clusters, options.clustering, options.shuffles)

        def load() -> Loaded:
            return load_stage(sources, options, watcher)

        def train() -> Trained:
            loaded = self.kept("load", work.without(*_AFTER_LOADING), file, watcher, load)
            watcher.progress("Preparing to train")
            return train_stage(loaded, options, watcher)

        def analyse() -> MapResult:
            trained = self.kept("train", work.without(*_AFTER_TRAINING), file, watcher, train)
            watcher.progress("Clustering")
            result = analysis_stage(trained, sources, options, watcher, on_clusters=on_clusters)
            watcher.progress("Comparing with the ordinations")
            for part in result.analysis.suited:  # now, or each request's named copy would work them out again
                getattr(result.analysis, part)
            return result

        result = self.kept("analyse", work.without(*_AFTER_ANALYSIS), file, watcher, analyse)
        command = repeating_line(beside_the_user(sources), options)
        return replace(result, analysis=result.analysis.named(options.cluster_names), options=options, command=command)


def beside_the_user(sources: Sources) -> Sources:
    """As a command names the files when it is run in their folder."""
    return replace(sources, tables=[sources.paths[0].name], env=sources.env and sources.env.name)
