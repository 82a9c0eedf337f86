"""Figures, the result folder, the lines that repeat it, and opening it again."""

import re
import shlex
import shutil
from zipfile import ZipFile

import pytest
from PIL import Image
from typer.testing import CliRunner

from somlab.cli.main import app
from somlab.workbench.starting import new_desk
from somlab.workbench.work import Work

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


def run(line):
    ended = CliRunner().invoke(app, shlex.split(line)[1:])
    assert ended.exit_code == 0, ended.output


def test_a_figure_is_saved_at_the_chosen_width(mapper, tmp_path):
    mapper.page.click("#umatrix-map button")
    mapper.settle().type("Width in mm", "85")
    png, svg, pdf = (mapper.save(f"Save {kind}", tmp_path) for kind in ("PNG", "SVG", "PDF"))
    assert png.name == "survey-umatrix.png"
    with Image.open(png) as picture:
        assert picture.width == round(85 / 25.4 * 300)
    assert 'width="85mm"' in svg.read_text(encoding="utf-8")
    points = re.findall(rb"/MediaBox \[\s*\S+ \S+ (\S+)", pdf.read_bytes())[-1]
    assert float(points) == pytest.approx(85 / 25.4 * 72, abs=0.01)


def test_the_folder_is_the_commands_and_takes_next_years_samples(mapper, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tables, tmp_path / "own"))
    mapper.click("Table").click("Remove").click("Map").type("Rows", "3").type("Name of cluster 1", '=Wet, "tall"')
    mapper.page.click("#umatrix-map button")
    saved = mapper.settle().save("Save the result folder", tmp_path)
    run(mapper.page.text_content("#command"))
    own = tmp_path / "own"
    written = {path.relative_to(own).as_posix(): path for path in own.glob("survey-map/**/*") if path.is_file()}
    with ZipFile(saved) as archive:
        assert sorted(archive.namelist()) == sorted(written)
        assert [name for name, path in written.items() if archive.read(name) != path.read_bytes()] == []

    names = {}
    exec(mapper.page.text_content("#python").removesuffix("result.save()"), names)
    assert names["result"].command == mapper.page.text_content("#command")

    mapper.click("New samples").give(saved.rename(tmp_path / "survey-map (1).zip"), "saved")
    assert "check that it is the right table" in mapper.give(tables / "sites.csv", "fresh").text("#notice")
    mapper.give(tables / "next-year.csv", "fresh")
    assert "Placed 6 of 6" in mapper.text("#placed-summary")
    assert '1: =Wet, "tall"' in mapper.text("#placed-table")
    run(mapper.page.text_content("#place-command"))
    assert mapper.save("Save as CSV", tmp_path).read_bytes() == (own / "next-year-placed.csv").read_bytes()

    with new_desk(own / "survey-map") as desk:  # as `somlab open survey-map` does
        assert desk.latest == Work(saved=desk.latest.saved)
        assert desk.latest.saved.name == "survey-map.zip"
