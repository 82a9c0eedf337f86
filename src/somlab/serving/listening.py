"""Running an application on this machine's loopback address."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from somlab.errors import SomlabError


def listen(port: int = 0) -> socket.socket:
    """A socket that only this machine can reach. Port 0 is any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise SomlabError(f"Cannot listen on port {port} ({cause}): leave out --port to get a free one.") from None
    # Connections inherit this. Without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return "http://{}:{}/".format(*listener.getsockname())


def make_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=1)
    return uvicorn.Server(config)


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until Ctrl-C. The server has nothing to save, so its threads are daemons and no long run delays the exit."""
    server = Thread(target=make_server(app).run, args=([listener],), daemon=True)
    server.start()
    while server.is_alive():
        server.join(0.2)  # on Windows, Ctrl-C does not end a wait that has no limit


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C ends the process as soon as the block has cleaned up. Python's own shutdown can abort on a busy daemon."""
    try:
        yield
    except KeyboardInterrupt:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:  # the terminal may have gone
            os._exit(0)
