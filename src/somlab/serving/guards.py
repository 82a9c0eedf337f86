"""Keeps other web sites away from a server that runs on the visitor's own machine."""

from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")


class OwnPageOnly:
    """A foreign Host means DNS rebinding, and a foreign Origin means that another site's script is asking.

    The Host's port is free, so that a forwarded port works; the Origin must then carry the same one.
    """

    def __init__(self, app: ASGIApp, command: str) -> None:
        self.app, self.command = app, command

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        name, _, port = host.partition(":")
        at_home = name in _LOOPBACK_NAMES and (not port or port.isdecimal())
        if at_home and headers.get("origin", f"http://{host}") == f"http://{host}":
            await self.app(scope, receive, send)
        else:
            message = f"This server answers only its own page: open the address that `{self.command}` printed."
            await JSONResponse({"error": message}, status_code=403)(scope, receive, send)


class SecretPathOnly:
    """Other users of this machine can reach its loopback address too, but do not know how the paths start."""

    def __init__(self, app: ASGIApp, secret: str, command: str) -> None:
        self.app, self.secret, self.command = app, secret, command

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        first = scope["path"].removeprefix("/").partition("/")[0]
        if compare_digest(first.encode(errors="replace"), self.secret.encode()):
            await self.app(scope, receive, send)
        else:
            message = f"Open the whole address that `{self.command}` printed. It is a new one each time."
            await PlainTextResponse(message, status_code=403)(scope, receive, send)
