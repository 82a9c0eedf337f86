"""One request while it is answered."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from somlab.errors import SomlabError
from somlab.serving.jobs import Send
from somlab.serving.questions import Question, page_question, without_flags
from somlab.tables.recipe import Area
from somlab.workbench.desk import Desk
from somlab.workbench.pointing import Role
from somlab.workbench.work import CONTROLS, Work
from somlab.workflow.events import Watcher

LEAST_MM, MOST_MM = 20, 1000
Answer = dict[str, Any]


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")

    work: Work = Field(default_factory=Work)
    area: str = "A1:A1"  # of the sheet or the matrix
    role: Role | None = None  # for the area's variables
    figure: str = ""
    format: Literal["page", "png", "svg", "pdf"] = "page"
    millimetres: float | None = Field(default=None, ge=LEAST_MM, le=MOST_MM)


@dataclass(frozen=True)
class Asking:
    desk: Desk
    asked: Asked
    watcher: Watcher
    send: Send  # for a part of the answer that is ready early

    @property
    def work(self) -> Work:
        return self.asked.work

    @property
    def area(self) -> Area:
        return Area.of(self.asked.area)

    def plain(self, message: str) -> str:
        return without_flags(self.desk.store.without_folders(message), CONTROLS)

    def question(self, trouble: SomlabError, given: dict[str, Any] | None = None, controls: Any = CONTROLS) -> Question:
        question = page_question(trouble, given or {}, controls)
        return {**question, "message": self.desk.store.without_folders(question["message"])}
