"""The lab's player in a Jupyter notebook. The kernel answers what the server would."""

from typing import Any
from urllib.parse import quote, urlencode

import orjson

from somlab.errors import SomlabError
from somlab.lab.course.outline import PLAYGROUND
from somlab.lab.course.page import lab_page
from somlab.lab.scenario import Scenario
from somlab.lab.server.answers import answer, lesson_and_run
from somlab.web.bundle import source

try:
    import anywidget
    import traitlets
except ImportError:
    raise SomlabError("The player needs anywidget: run pip install '.[notebook]' in somlab's folder.") from None


class Player(anywidget.AnyWidget):
    _esm = source("lab/widget.js")
    page = traitlets.Unicode().tag(sync=True)
    address = traitlets.Unicode().tag(sync=True)

    def __init__(self, address: str) -> None:
        super().__init__(page=lab_page("notebook"), address=address)
        self.on_msg(self._reply)

    def _reply(self, _: object, message: dict[str, Any], __: object) -> None:
        self.send({"id": message["id"]}, [answer(message["kind"], message["request"])])


def show(run: str | Scenario = PLAYGROUND.name, **settings: Any) -> Player:
    """A player for a lesson, by its name, or for a `Scenario`. The keywords change its settings.

    `show("dot-intro", seed=7)`, or `show(network="kohonen", samples=points, steps=2000)` for an array of your own.
    """
    lesson, own = (run, {}) if isinstance(run, str) else (PLAYGROUND.name, run.to_json())
    changes = orjson.loads(orjson.dumps(own | settings, _listed))
    lesson_and_run({"lesson": lesson, "changes": changes})  # a mistake is raised in the cell that made it
    texts = {name: orjson.dumps(value).decode() for name, value in changes.items()}
    return Player("#" + urlencode({"lesson": lesson, **texts}, safe="[],:", quote_via=quote))


def _listed(value: Any) -> Any:
    return value.__array__().tolist()
