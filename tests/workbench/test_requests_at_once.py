"""Requests share the desk's results, each on a thread of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from somlab.errors import Cancelled
from somlab.tables.demo import simulated_meadows
from somlab.workbench.app import answer
from somlab.workbench.asking import Asked
from somlab.workbench.starting import new_desk
from somlab.workbench.work import Work
from somlab.workflow.events import Watcher

SURVEY = simulated_meadows(16, 6)[0].to_csv().encode()


def work_on(desk, **options):
    options = {"shape": "2x3", "clustering": "populations", "clusters": 2} | options
    return Work(table=desk.store.add("survey.csv", SURVEY), options=options)


def test_giving_up_one_request_does_not_cancel_another_on_the_same_result():
    with new_desk() as desk, ThreadPoolExecutor(1) as other_thread:
        work, events = work_on(desk), []
        first, second = Watcher(lambda _: None, Event()), Watcher(events.append, Event())

        def markers():
            with second.listening():
                return desk.result(work, second).analysis.markers

        with first.listening():
            shared = desk.result(work, first).analysis
            first.cancel.set()
            with pytest.raises(Cancelled):
                _ = shared.markers
            found = other_thread.submit(markers).result()
        assert any(getattr(event, "stage", "") == "Testing indicators" for event in events)
        assert markers() is found


def test_answers_at_once_are_the_answers_in_turn():
    def files(threads):
        with new_desk() as desk, ThreadPoolExecutor(threads) as pool:
            plain = work_on(desk)
            named = plain.model_copy(update={"options": plain.options | {"cluster_names": ["Wet"], "greyscale": True}})

            def figure(asked):
                events = []
                answer(desk, "figure", asked, events.append, Event())
                return desk.store.path(events[-1]["answer"]["file"]["key"]).read_bytes()

            wanted = [(work, name) for work in (named, plain) for name in ("hits", "profiles")]
            return list(pool.map(figure, [Asked(work=work, figure=name, format="svg") for work, name in wanted]))

    in_turn = files(1)
    assert files(4) == in_turn
    assert [b"Wet" in file for file in in_turn] == [True, True, False, False]
