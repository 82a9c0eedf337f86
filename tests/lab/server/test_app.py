"""The guards, on a real server of the test's own."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from lab_driver import running_server

from somlab.errors import SomlabError
from somlab.lab.server.app import MOST_REQUEST_BYTES, lab_app
from somlab.serving.listening import listen


@pytest.fixture(scope="module")
def home():
    with running_server() as address:
        yield urlsplit(address).netloc


def fetch(home, path="/api/pulse", body="{}", **headers):
    connection = HTTPConnection(home)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    reply = response.status, response.read().decode()
    connection.close()
    return reply


def test_it_listens_on_loopback_and_refuses_a_busy_port():
    with listen() as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(SomlabError, match=f"port {port}"):
            listen(port)


def test_its_own_page_is_answered_also_through_a_forwarded_port(home):
    assert fetch(home, Origin=f"http://{home}") == (200, "{}")
    assert fetch(home, Host="localhost:9000", Origin="http://localhost:9000") == (200, "{}")


@pytest.mark.parametrize("host", ["example.org", "localhost.example.org", "127.0.0.1:80@example.org", ""])
def test_a_foreign_host_is_refused(home, host):
    assert fetch(home, Host=host)[0] == fetch(home, "/", None, Host=host)[0] == 403


@pytest.mark.parametrize("origin", ["http://example.org", "null", "http://127.0.0.1:1", "http://{}.example.org"])
def test_a_foreign_origin_is_refused(home, origin):
    assert fetch(home, Origin=origin.format(home))[0] == 403


def test_no_path_in_a_request_is_read(home, tmp_path):
    private = tmp_path / "private.csv"
    private.write_text("first,second\n1.5,2\n3,4.5\n")
    for path in (str(private), f"/../..{private}", "/lab/main.js", "/index.html"):
        assert fetch(home, path, None)[0] == 404
    for field in ("content", "path", "lesson"):
        for kind in ("columns", "run"):
            assert list(json.loads(fetch(home, f"/api/{kind}", json.dumps({field: str(private)}))[1])) == ["error"]


def test_a_tab_closed_in_mid_request_is_no_fault():
    async def gone():
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    sent, scope = [], {"type": "http", "method": "POST", "path": "/api/run", "headers": [(b"host", b"localhost")]}
    with ThreadPoolExecutor() as apart:  # Playwright may have a loop running in this thread
        apart.submit(asyncio.run, lab_app()(scope, gone, send)).result()
    assert sent[0]["status"] == 400


def test_a_faulty_or_huge_body_gets_a_message(home):
    assert fetch(home, body="{") == (400, '{"error":"The request must be JSON."}')
    assert "JSON objects" in fetch(home, body="[1]")[1]
    status, text = fetch(home, body=" " * (MOST_REQUEST_BYTES + 1))
    assert (status, "fewer samples" in text) == (413, True)
