import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from somlab.cli.lab import lab
from somlab.errors import SomlabError


def test_it_prints_its_address_serves_the_page_and_stops_quietly_at_ctrl_c():
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import somlab.cli.main as m; m.main()"
    )
    command = [sys.executable, "-c", script, "lab", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(address) as page:
                assert b'aria-live="polite"' in page.read()
            server.send_signal(signal.SIGINT)
            _, said = server.communicate(timeout=30)
        finally:
            server.kill()
    assert (server.returncode, "Traceback" in said) == (0, False)


def test_an_export_leaves_a_folder_of_the_users_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SomlabError, match="not an earlier somlab result"):
        lab(export=tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_flags_that_cannot_be_met_are_refused(tmp_path):
    with pytest.raises(SomlabError, match="65535"):
        lab(port=70000)
    with pytest.raises(SomlabError, match="either"):
        lab(port=8000, export=tmp_path)
