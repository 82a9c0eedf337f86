"""The lab's player in a Jupyter notebook. The kernel answers what the server would."""

from typing import Any
from urllib.parse import quote, urlencode

import orjson

from somlab.errors import missing_extra
from somlab.lab.course.outline import PLAYGROUND
from somlab.lab.course.page import lab_page
from somlab.lab.scenario import Scenario
from somlab.lab.server.answers import answer, as_json, lesson_and_run
from somlab.web.bundle import source

try:
    import anywidget
    import traitlets
except ImportError:
    raise missing_extra("The player needs anywidget", "notebook") from None


class Player(anywidget.AnyWidget):
    _esm = source("lab/widget.js")
    page = traitlets.Unicode().tag(sync=True)
    address = traitlets.Unicode().tag(sync=True)

    def __init__(self, address: str) -> None:
        super().__init__(page=lab_page("notebook"), address=address)
        self.on_msg(self._reply)

    def _reply(self, _: object, message: dict[str, Any], __: object) -> None:
        self.send({"id": message["id"]}, [answer(message["kind"], message["request"])])


def show(run: str | Scenario = PLAYGROUND.name, variant: int = 0, **settings: Any) -> Player:
    """A player for a lesson, by its name, or for a `Scenario`. The keywords change its settings.

    `show("dot-intro", seed=7)`, or `show(network="kohonen", samples=points, steps=2000)` for an array of your own.
    """
    name, own = (PLAYGROUND.name, run.to_json()) if isinstance(run, Scenario) else (run, {})
    changes = orjson.loads(as_json(own | settings))
    # A mistake is raised in the cell that made it.
    lesson, _ = lesson_and_run({"lesson": name, "variant": variant, "changes": changes})
    texts = {key: orjson.dumps(value).decode() for key, value in {"variant": variant, **changes}.items()}
    return Player("#" + urlencode({"lesson": lesson.name, **texts}, safe="[],:", quote_via=quote))
