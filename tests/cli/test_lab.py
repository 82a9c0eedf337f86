import os
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from somlab.cli.lab import lab
from somlab.errors import SomlabError

# The real command, but with a question whose answer never comes.
ENDLESS = """
import signal, threading
from somlab.cli.main import main
from somlab.lab.server import app

signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits "ignore"
answer = app.answer
app.answer = lambda kind, *rest: (
    (print("working", flush=True), threading.Event().wait()) if kind == "csv" else answer(kind, *rest)
)
main()
"""


# The real command, stopped while another thread is writing all the time.
BUSY = """
import threading, time
from somlab.cli.main import main
from somlab.serving import listening

def chatter():
    while True:
        print(flush=True)

def serve(*_):
    threading.Thread(target=chatter, daemon=True).start()
    time.sleep(0.05)
    raise KeyboardInterrupt

listening.serve = serve
main()
"""


@pytest.mark.parametrize("command", ["lab", "open"])
def test_a_busy_thread_cannot_make_ctrl_c_a_crash(command):
    words = [sys.executable, "-E", "-c", BUSY, command, "--no-browser"]  # -E, or output may be unbuffered
    run = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=60)
    assert run.returncode == 0, run.stderr


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_it_prints_its_address_serves_the_page_and_stops_quietly_at_ctrl_c_even_in_a_long_run():
    command = [sys.executable, "-c", ENDLESS, "lab", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            connection = HTTPConnection(urlsplit(address).netloc)
            connection.request("GET", "/")
            assert b'aria-live="polite"' in connection.getresponse().read()
            connection.request("POST", "/api/csv", "{}")
            assert server.stdout.readline() == "working\n"
            server.send_signal(signal.SIGINT)
            _, said = server.communicate(timeout=60)
            connection.close()
        finally:
            server.kill()
    assert server.returncode == 0, said
    assert [line for line in said.splitlines() if "ompil" not in line] == [
        "The lab is at that address, on this machine only. Ctrl-C stops it."
    ]


def test_an_export_leaves_a_folder_of_the_users_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SomlabError, match="not an earlier somlab result"):
        lab(export=tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_options_that_do_not_go_together_are_refused(tmp_path):
    for options, words in [
        ({"lessons": ["xor"]}, "add --export"),
        ({"export": tmp_path, "port": 8000}, "either"),
        ({"export": tmp_path, "lessons": ["xo"]}, "'xor'"),
        ({"port": 65536}, "65535"),
    ]:
        with pytest.raises(SomlabError, match=words):
            lab(**options)
    assert not list(tmp_path.iterdir())
