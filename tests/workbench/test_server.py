"""The guards and the command, on servers of the tests' own."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest
from workbench_driver import SECRET

from somlab.errors import SomlabError
from somlab.workbench import app
from somlab.workbench.starting import new_desk
from somlab.workbench.store import MOST_FILE_BYTES


def fetch(address, path="", body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET" if body is None else "POST", parts.path + path, body, headers)
    response = connection.getresponse()
    reply = response.status, response.read().decode()
    connection.close()
    return reply


def ask(address, kind, **request):
    return json.loads(fetch(address, f"api/{kind}", json.dumps(request))[1].splitlines()[-1])


@pytest.mark.parametrize(("path", "body"), [("", None), ("lab/", None), ("api/example", "{}"), ("upload", "a,b")])
def test_nothing_is_answered_without_the_secret_or_to_another_site(workbench, path, body):
    address = workbench[0]
    assert fetch(address, path, body)[0] == 200
    for wrong in ("", SECRET[:-1] + "/", SECRET + "0/"):
        status, text = fetch(address.replace(f"{SECRET}/", wrong), path, body)
        assert (status, SECRET in text) == (403, False)
    for headers in ({"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}):
        assert fetch(address, path, body, **headers)[0] == 403


def test_no_path_in_a_request_is_read_or_written(workbench, survey_work, tmp_path):
    (address, desk), private = workbench, tmp_path / "private.csv"
    private.write_text("unit,cluster\n0,1\n")
    assert "no longer held" in ask(address, "table", work={"table": {"key": str(private)}})["refusal"]
    assert fetch(address, f"file/{quote(str(private), safe='')}")[0] == 404
    named = {"reading": ["recipe", "compensate"], "options": ["clustering", "checkpoint", "output"]}
    for part, keywords in named.items():
        for keyword in keywords:
            work = survey_work.model_dump() | {part: {keyword: str(private)}}
            assert "cannot set" in ask(address, "folder", work=work)["refusal"]
    for name in (str(private), f"../../../..{private}", "..\\private.csv"):
        held = json.loads(fetch(address, f"upload?name={quote(name)}", "changed")[1])["answer"]
        assert desk.store.path(held["key"]) == desk.store.root / held["key"] / "private.csv"
    assert private.read_text() == "unit,cluster\n0,1\n"


def test_a_file_that_is_too_large_is_refused_unread_and_not_kept(workbench, monkeypatch):
    address, desk = workbench
    before = set(desk.store.root.iterdir())
    status, text = fetch(address, "upload?name=big.csv", "", **{"Content-Length": str(MOST_FILE_BYTES + 1)})
    assert (status, "100 MB" in text) == (413, True)
    monkeypatch.setattr(app, "MOST_FILE_BYTES", 10)
    assert fetch(address, "upload?name=big.csv", iter([b"of no declared length"]))[0] == 413
    assert set(desk.store.root.iterdir()) == before


@pytest.mark.parametrize(
    ("kind", "request_", "words"),
    [
        ("sheet-cells", {"area": "A1:ZZ9999"}, "at most"),
        ("figure", {"figure": "../model"}, "no such figure"),
        ("figure", {"figure": "hits", "millimetres": 1e9}, "millimetres"),
        ("nonsense", {}, "no such question"),
    ],
)
def test_a_wrong_request_is_refused_in_a_sentence(workbench, survey_work, kind, request_, words):
    assert words in ask(workbench[0], kind, work=survey_work.model_dump(), **request_)["refusal"]


def test_a_table_that_is_not_there_is_refused_before_serving(tmp_path):
    for path, words in [(tmp_path / "none.csv", "does not exist"), (tmp_path, "neither a file nor a result")]:
        with pytest.raises(SomlabError, match=words), new_desk(path):
            pass


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it")
def test_the_command_prints_its_address_and_leaves_no_copy_behind(tables, tmp_path):
    command = [sys.executable, "-c", "from somlab.cli.main import main; main()", "open", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*command, tables / "survey.csv"], stdout=subprocess.PIPE, env=environment) as server:
        try:
            address = server.stdout.readline().decode().strip()
            assert urlsplit(address).hostname == "127.0.0.1"
            assert '"name": "survey.csv"' in fetch(address)[1]
            assert len(list(tmp_path.glob("somlab-*/*/survey.csv"))) == 1
        finally:
            server.terminate()
    assert (server.returncode, list(tmp_path.glob("somlab-*"))) == (0, [])
