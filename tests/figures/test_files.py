import re
from io import BytesIO

import pytest
from PIL import Image

from somlab.figures.files import drawn, file_at_width
from somlab.figures.style import new_figure


@pytest.fixture
def figure():
    with drawn(lambda: new_figure(3, 2).subplots(), ["DejaVu Sans"]) as figure:
        yield figure


@pytest.mark.parametrize("millimetres", [85, 180])
def test_each_format_has_the_width_that_was_asked_for(figure, millimetres):
    picture = Image.open(BytesIO(file_at_width(figure, "png", millimetres)))
    assert (picture.width, round(picture.info["dpi"][0])) == (round(millimetres / 25.4 * 300), 300)
    assert f'width="{millimetres}mm"'.encode() in file_at_width(figure, "svg", millimetres)
    pdf = file_at_width(figure, "pdf", millimetres)
    before, after = (float(box.split()[2]) for box in re.findall(rb"/MediaBox \[([^]]*)", pdf))
    assert after == pytest.approx(millimetres / 25.4 * 72, abs=0.01)
    assert float(re.findall(rb"([0-9.]+) 0 0 cm\n", pdf)[-1]) == pytest.approx(after / before, rel=1e-4)
    table = pdf[int(pdf.split()[-2]) :]
    assert table.startswith(b"xref")
    for number, offset in re.findall(rb"([0-9]+) 1\n([0-9]{10}) 00000 n", table):
        assert pdf[int(offset) :].startswith(number + b" 0 obj")
