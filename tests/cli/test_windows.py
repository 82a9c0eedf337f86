"""What differs on Windows, as far as it can be tested on any system."""

import os
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest
import typer.core

from somlab.tables.provenance import names_by_drive


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ([r"C:\Users\me\a.csv", r"D:\field\a.csv"], ["C/a.csv", "D/a.csv"]),
        ([r"C:\me\1\a.csv", r"\\nas\lab\x\a.csv", r"c:\ME\2\a.csv"], ["C/1/a.csv", "nas/lab/a.csv", "c/2/a.csv"]),
        ([r"C:\me\a.csv", r"c:\Me\old\b.csv"], ["a.csv", "old/b.csv"]),
    ],
)
def test_files_on_several_drives_get_names_that_could_be_written(paths, names):
    assert names_by_drive(list(map(PureWindowsPath, paths))) == names


def test_a_folder_beside_its_own_file_keeps_its_name():
    assert names_by_drive([PurePosixPath("/a/b/c.csv"), PurePosixPath("/a/b")]) == ["b/c.csv", "b"]


def test_a_star_in_an_option_is_not_matched_against_files(command, tmp_path, monkeypatch):
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    (tmp_path / "x.csv").write_text(
        "site,x*,b,c\n" + "".join(f"s{row},{row % 3}.5,{row % 4},1.{row}\n" for row in range(9))
    )
    output, _ = command("inspect", "x.csv", "--drop", "x*")
    assert "2 variables" in output


def test_a_tilde_is_the_home_folder(command, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    _, messages = command("place", "~/model.somlab", __file__, status=2)
    assert str(tmp_path / "home" / "model.somlab") in messages
