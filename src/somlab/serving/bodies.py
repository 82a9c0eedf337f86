"""Reading what a page sends, up to a limit."""

from collections.abc import AsyncIterator

from starlette.requests import Request

HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}


class TooLarge(Exception):
    pass


async def chunks(request: Request, most_bytes: int) -> AsyncIterator[bytes]:
    """A body that says it is too large is refused unread."""
    declared, total = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared) > most_bytes:
        raise TooLarge
    async for chunk in request.stream():
        if (total := total + len(chunk)) > most_bytes:
            raise TooLarge
        yield chunk
