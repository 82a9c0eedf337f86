"""From one figure to the bytes of its files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from threading import Lock
from typing import Any
from warnings import catch_warnings, filterwarnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from somlab.errors import listed, warn
from somlab.figures.fonts import families_for
from somlab.figures.style import without_pyplot

PRINT_DPI, _SCREEN_DPI = 300, 150
MM_AN_INCH = 25.4
_MOST_PIXELS = 100e6
_drawing = Lock()  # Matplotlib keeps its settings and fonts for the whole process
# Text stays editable, and the same figure gives the same bytes. Hinting costs time, and print has no use for it.
_SAVING: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "somlab", "text.hinting": "no_hinting"}
_OPTIONS: Any = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def fonts_for(names: Iterable[object]) -> list[str]:
    """The families that have the letters of these names. Warns of letters that none has."""
    with _drawing:
        families, lacking = families_for(names)
    if lacking:
        warn(
            f"No installed font has the letters {listed(sorted(lacking), most=3)}, so figures in PNG or PDF show "
            "boxes for them: use the SVG files, or install a font such as Noto Sans for that script."
        )
    return families


def whole_figure(part: Axes | Figure) -> Figure:
    figure = part.get_figure(root=True)
    assert figure is not None
    return figure


@contextmanager
def drawn(draw: Callable[[], Axes | Figure], families: list[str]) -> Iterator[Figure]:
    """The figure, to be saved within the block. Threads take turns."""
    with _drawing, without_pyplot(), matplotlib.rc_context(_SAVING | {"font.family": families}), catch_warnings():
        filterwarnings("ignore", "Glyph")  # `fonts_for` has said it once
        yield whole_figure(draw())


def figure_files(figure: Figure, formats: Sequence[str], dpi: int, embedded: bool) -> dict[str, bytes]:
    """The figure in each format, and if it is `embedded`, as the "page" shows it."""
    dpi = min(dpi, int(np.sqrt(_MOST_PIXELS / np.prod(figure.get_size_inches()))))
    drawn_dpi = dpi if "png" in formats else _SCREEN_DPI
    figure.set_dpi(drawn_dpi)  # so that text is measured once, for the box and for the picture
    box, files = _box(figure), {kind: BytesIO() for kind in [*formats, *["page"] * embedded]}
    if "png" in formats or embedded:
        picture = _picture(figure, box, drawn_dpi)
        if "png" in formats:
            picture.save(files["png"], "png", compress_level=3, dpi=(dpi, dpi))
        if embedded:  # in 256 colours, at a fraction of the size, for a page that opens sooner
            picture = _picture(figure, box, _SCREEN_DPI) if drawn_dpi < _SCREEN_DPI else picture
            smaller = picture.reduce(max(drawn_dpi // _SCREEN_DPI, 1 + picture.width // 2000))
            smaller.quantize(method=Image.Quantize.FASTOCTREE).save(files["page"], "png")
    for kind in _OPTIONS.keys() & formats:
        figure.savefig(files[kind], format=kind, dpi=dpi, bbox_inches=box, **_OPTIONS[kind])
    return {kind: file.getvalue() for kind, file in files.items()}


def width_in_mm(figure: Figure) -> float:
    return float(_box(figure).width * MM_AN_INCH)


def file_at_width(figure: Figure, kind: str, millimetres: float, dpi: int = PRINT_DPI) -> bytes:
    """Enlarged or shrunk as a whole, lettering and all, since each layout is fitted to its lettering."""
    box, file = _box(figure), BytesIO()
    scale = millimetres / MM_AN_INCH / box.width
    dpi = min(dpi, int(np.sqrt(_MOST_PIXELS / (box.width * box.height)) / scale))
    if kind == "png":
        pixels = round(millimetres / MM_AN_INCH * dpi) + 0.5  # Matplotlib rounds down
        _picture(figure, box, pixels / box.width).save(file, "png", compress_level=3, dpi=(dpi, dpi))
        return file.getvalue()
    figure.savefig(file, format=kind, dpi=dpi * scale, bbox_inches=box, **_OPTIONS[kind])
    if kind == "pdf":
        return _scaled_pdf(file.getvalue(), scale)
    size = b'width="%gmm" height="%gmm"' % (millimetres, millimetres * box.height / box.width)
    return re.sub(rb'width="[0-9.]+pt" height="[0-9.]+pt"', size, file.getvalue(), count=1)


def _scaled_pdf(pdf: bytes, scale: float) -> bytes:
    """Matplotlib's PDF has one scale. An incremental update replaces the page with one that starts by scaling."""
    page = re.search(rb"\n([0-9]+) 0 obj\s*(<< /Type /Page\s.*?>>)\s*endobj", pdf, re.DOTALL)
    ending = re.match(
        rb"trailer\s*<< /Size ([0-9]+)(.*?)>>\s*startxref\s*([0-9]+)", pdf[pdf.rindex(b"trailer") :], re.S
    )
    assert page
    assert ending
    number, added, scaling = int(page[1]), int(ending[1]), b"%.6f 0 0 %.6f 0 0 cm\n" % (scale, scale)
    entries = re.sub(rb"/Contents\s+([0-9]+ 0 R)", rb"/Contents [ %d 0 R \1 ]" % added, page[2])
    entries = re.sub(
        rb"(?<=/MediaBox \[)[^]]*",
        lambda box: b" ".join(b"%.4f" % (float(side) * scale) for side in box[0].split()),
        entries,
    )
    stream = b"<< /Length %d >>\nstream\n%s\nendstream" % (len(scaling), scaling)
    table = b"xref\n0 1\n0000000000 65535 f \n"
    for own, body in ((number, entries), (added, stream)):
        table += b"%d 1\n%010d 00000 n \n" % (own, len(pdf))
        pdf += b"%d 0 obj\n%s\nendobj\n" % (own, body)
    trailer = b"trailer\n<< /Size %d%s/Prev %s >>\n" % (added + 1, ending[2], ending[3])
    return pdf + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(pdf)


def _box(figure: Figure) -> Bbox:
    return figure.get_tightbbox().padded(0.05)


def _picture(figure: Figure, box: Bbox, dpi: float) -> Image.Image:
    """Without an alpha channel, which some journals refuse and which takes time to compress."""
    pixels = BytesIO()
    figure.savefig(pixels, format="raw", dpi=dpi, bbox_inches=box)
    size = figure.canvas.renderer.width, figure.canvas.renderer.height  # type: ignore[attr-defined]
    return Image.frombytes("RGB", (int(size[0]), int(size[1])), pixels.getvalue(), "raw", "RGBX")
