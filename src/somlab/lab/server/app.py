"""The web application: one page, and the answers to its questions. It serves no files."""

from threading import Thread

import orjson
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from somlab.lab.course.outline import RUNNABLE
from somlab.lab.course.page import lab_page
from somlab.lab.replay import Replays
from somlab.lab.server.answers import answer
from somlab.serving.bodies import HEADERS, TooLarge, chunks
from somlab.serving.guards import OwnPageOnly

MOST_REQUEST_BYTES = 8_000_000


def _page(_: Request) -> Response:
    return HTMLResponse(lab_page("served"), headers=HEADERS)


async def _question(request: Request) -> Response:
    try:
        asked = orjson.loads(b"".join([chunk async for chunk in chunks(request, MOST_REQUEST_BYTES)]))
    except TooLarge:
        message = f"The request is over {MOST_REQUEST_BYTES:,} bytes: use fewer samples, or fewer changes."
        return JSONResponse({"error": message}, 413)
    except orjson.JSONDecodeError:
        return JSONResponse({"error": "The request must be JSON."}, 400)
    # A refused scenario is an answer like any other, with status 200: a browser logs every other status as a fault.
    reply = await run_in_threadpool(answer, request.path_params["kind"], asked, request.app.state.replays)
    return Response(reply, media_type="application/json", headers=HEADERS)


def lab_app(replays: Replays | None = None, command: str = "somlab lab") -> Starlette:
    """Its addresses are relative, so another application may mount it under any path, and offer `replays` in it."""
    app = Starlette(
        routes=[Route("/", _page), Route("/api/{kind}", _question, methods=["POST"])],
        middleware=[Middleware(OwnPageOnly, command=command)],
        exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)},  # a tab closed in mid-request
    )
    app.state.replays = replays
    return app


def warm_up() -> None:
    """Loads or compiles each network's code in the background, while the visitor reads the introduction."""

    def load() -> None:
        for name in {lesson.scenario.network: name for name, lesson in RUNNABLE.items()}.values():
            for kind in ("run", "history"):
                answer(kind, {"lesson": name})

    Thread(target=load, daemon=True).start()
