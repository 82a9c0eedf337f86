import json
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
from somlab.lab.server import app, serving

signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits "ignore"
serving.warm_up = lambda: None
app.answer = lambda *_: (print("working", flush=True), threading.Event().wait())
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_the_lab_in_the_middle_of_a_long_run():
    command = [sys.executable, "-c", ENDLESS, "lab", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)
            connection.request("POST", "/api/csv", json.dumps({}))
            assert server.stdout.readline() == "working\n"
            server.send_signal(signal.SIGINT)
            _, said = server.communicate(timeout=60)
            connection.close()
        finally:
            server.kill()
    assert (server.returncode, said.count("\n")) == (0, 1)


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
