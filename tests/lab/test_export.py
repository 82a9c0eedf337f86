import errno
import gzip
import json
from base64 import b64decode
from dataclasses import replace

import pytest
from lab_driver import ask

from somlab.errors import SomlabError
from somlab.lab import export as exporting
from somlab.lab.course.outline import RUNNABLE
from somlab.lab.export import export
from somlab.lab.run import Run

STEPS = 5


@pytest.fixture(autouse=True)
def _in_miniature(monkeypatch):
    monkeypatch.setattr(exporting, "Run", lambda scenario: Run(replace(scenario, steps=STEPS)))
    monkeypatch.setattr(exporting, "FRAMES_A_FILE", 4)
    monkeypatch.setattr(exporting, "MOST_SAVED", 3)
    monkeypatch.setattr(exporting, "questions", lambda _: [])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_files_hold_what_the_server_answers_for_every_iteration_of_every_lesson(tmp_path):
    runs = export(tmp_path / "site").with_name("runs")

    def unpacked(name):
        return json.loads(gzip.decompress(b64decode((runs / f"{name}.js").read_text().split('"')[1])))

    for name, lesson in RUNNABLE.items():
        for variant in range(len(lesson.variants)):
            request = {"lesson": name, "variant": variant, "changes": {"steps": STEPS}}
            opening, first, second, table = (unpacked(f"{name}.{variant}{end}") for end in ("", ".0", ".1", ".csv"))
            assert (opening["run"], opening["history"]) == (ask("run", **request), ask("history", **request))
            assert first + second == ask("frames", **request, times=list(range(STEPS + 1)))["frames"]
            assert table == ask("csv", **request, every=2)


def test_a_folder_of_the_users_is_refused_and_a_file_added_to_an_export_is_kept(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SomlabError, match="choose another folder"):
        export(tmp_path)
    assert contents(tmp_path) == {tmp_path / "index.html": b"mine"}
    worksheet = export(tmp_path / "site", lessons=["xor"]).with_name("worksheet.txt")
    worksheet.write_text("mine")
    export(tmp_path / "site", lessons=["hcl-intro"])
    assert worksheet.read_text() == "mine"
    assert not list(tmp_path.rglob("xor.*"))


@pytest.mark.parametrize(
    ("failure", "seen"), [(OSError(errno.ENOSPC, "No space"), SomlabError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_export_and_nothing_else(tmp_path, failure, seen):
    def fail(*_):
        raise failure

    export(tmp_path / "site", lessons=["xor"])
    before = contents(tmp_path)
    with pytest.raises(seen):
        export(tmp_path / "site", fail)
    assert contents(tmp_path) == before
