"""The web application. Every address starts with a secret, and no request names a path."""

import logging
from collections.abc import Callable
from secrets import token_urlsafe
from threading import Event
from time import monotonic

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from somlab.errors import Cancelled, SomlabError
from somlab.lab.server.app import lab_app
from somlab.serving.bodies import HEADERS, TooLarge, chunks
from somlab.serving.guards import OwnPageOnly, SecretPathOnly
from somlab.serving.jobs import Send, job_response
from somlab.workbench import map_answers, placing_answers, table_answers
from somlab.workbench.asking import Answer, Asked, Asking
from somlab.workbench.desk import Desk
from somlab.workbench.page import workbench_page
from somlab.workbench.store import MOST_FILE_BYTES, too_large
from somlab.workflow.events import Decision, Progress, Watcher

_COMMAND, _MOST_REQUEST_BYTES, _PROGRESS_SECONDS = "somlab open", 1_000_000, 0.1
# Only the page's own scripts run, and it can send nothing elsewhere.
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'"
)


def _remember(asking: Asking) -> Answer:
    asking.desk.latest = asking.work
    return {}


ANSWERS: dict[str, Callable[[Asking], Answer]] = {
    "remember": _remember,
    "example": table_answers.example,
    "table": table_answers.table,
    "sheet-cells": table_answers.sheet_cells,
    "matrix-cells": table_answers.matrix_cells,
    "point": table_answers.point,
    "environment": table_answers.environment,
    "map": map_answers.map_views,
    "figure": map_answers.figure,
    "folder": map_answers.folder,
    "watch": map_answers.watch,
    "place": placing_answers.place,
    "placing-figure": placing_answers.placing_figure,
}


def answer(desk: Desk, kind: str, asked: Asked, send: Send, abandoned: Event) -> None:
    """Sends any `progress` and `early` parts, and then the `answer` or a `refusal`."""
    stage, due = "", 0.0

    def tell(event: Progress | Decision) -> None:
        nonlocal stage, due
        if isinstance(event, Progress) and (event.stage != stage or monotonic() > due):
            stage, due = event.stage, monotonic() + _PROGRESS_SECONDS
            send({"progress": vars(event)})

    asking = Asking(desk, asked, Watcher(tell, abandoned), send)
    try:
        with asking.watcher.listening():
            send({"answer": ANSWERS[kind](asking)})
    except Cancelled:
        pass
    except SomlabError as mistake:
        send({"refusal": asking.question(mistake)["message"]})
    except MemoryError:
        send({"refusal": "This machine ran out of memory: use a smaller table or a smaller map."})
    except OSError as failure:
        send({"refusal": f"The temporary folder cannot be used ({failure.strerror}): check that the disk has room."})
    except Exception:
        logging.getLogger(__name__).exception("The workbench could not answer %r.", kind)
        send({"refusal": "This went wrong in somlab itself, and the terminal has the details. Your work is kept."})


def _refusal(message: object, status: int) -> Response:
    return JSONResponse({"refusal": str(message)}, status, HEADERS)


def workbench_app(desk: Desk, secret: str) -> Starlette:
    def page(_: Request) -> Response:
        nonce = token_urlsafe(16)
        headers = HEADERS | {"Content-Security-Policy": _POLICY.format(nonce)}
        return HTMLResponse(workbench_page(desk.latest, nonce), headers=headers)

    async def upload(request: Request) -> Response:
        try:
            with desk.store.adding(request.query_params.get("name", "")) as (path, held), path.open("wb") as file:
                async for chunk in chunks(request, MOST_FILE_BYTES):
                    file.write(chunk)
        except TooLarge:
            return _refusal(too_large(), 413)
        except OSError as failure:
            return _refusal(f"The file cannot be held ({failure.strerror}): check that the disk has room.", 507)
        return JSONResponse({"answer": held}, headers=HEADERS)

    def download(request: Request) -> Response:
        try:
            path = desk.store.path(request.path_params["key"])
        except SomlabError as gone:
            return _refusal(gone, 404)
        return FileResponse(path, filename=path.name, headers=HEADERS | {"Content-Security-Policy": "sandbox"})

    async def ask(request: Request) -> Response:
        if (kind := request.path_params["kind"]) not in ANSWERS:
            return _refusal("There is no such question.", 404)
        try:
            asked = Asked.model_validate_json(b"".join([each async for each in chunks(request, _MOST_REQUEST_BYTES)]))
        except TooLarge:
            return _refusal(f"The request is over {_MOST_REQUEST_BYTES:,} bytes: choose fewer columns at once.", 413)
        except ValidationError as error:
            first = error.errors()[0]
            return _refusal(f"The request is malformed at {'.'.join(map(str, first['loc']))}: {first['msg']}.", 400)
        return job_response(request, lambda send, abandoned: answer(desk, kind, asked, send, abandoned))

    routes = [
        Route("/", page),
        Route("/upload", upload, methods=["POST"]),
        Route("/file/{key}", download),
        Route("/api/{kind}", ask, methods=["POST"]),
        Mount("/lab", lab_app(desk.replays, _COMMAND)),
    ]
    return Starlette(
        routes=[Mount(f"/{secret}", routes=routes)],
        middleware=[Middleware(OwnPageOnly, command=_COMMAND), Middleware(SecretPathOnly, secret, _COMMAND)],
        exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)},  # a tab closed in mid-request
    )
