"""Work that takes a while, as one response: a line of JSON for each event. Hanging up cancels it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from threading import Event, Thread
from typing import Any

import orjson
from starlette.requests import Request
from starlette.responses import StreamingResponse

from somlab.serving.bodies import HEADERS

Send = Callable[[dict[str, Any]], None]
_PATIENCE_SECONDS, _AS_A_LINE = 0.1, orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def job_response(request: Request, work: Callable[[Send, Event], None]) -> StreamingResponse:
    """`work` runs in a thread, with a function that sends an event, and the flag that is set once nobody listens."""
    loop, lines, abandoned = asyncio.get_running_loop(), asyncio.Queue[bytes](), Event()

    def put(line: bytes) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(lines.put_nowait, line)

    def run() -> None:
        try:
            work(lambda event: put(orjson.dumps(event, option=_AS_A_LINE)), abandoned)
        finally:
            put(b"")

    async def events() -> AsyncIterator[bytes]:
        Thread(target=run, daemon=True).start()
        try:
            while not await request.is_disconnected():
                try:
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        line = await lines.get()
                except TimeoutError:
                    continue
                if not line:
                    return
                yield line
        finally:
            abandoned.set()

    return StreamingResponse(events(), media_type="application/x-ndjson", headers=HEADERS)
