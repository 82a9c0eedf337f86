"""Flow and mass cytometry files."""

import re
import warnings
from pathlib import Path

import numpy as np

from somlab.errors import missing_extra
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet

_NOT_MARKERS = {
    "the time channel": r"(hdr-t|time)\b",
    "a scatter channel": r"[vb]?(fsc|ssc|fs|ss)(\d|\b|_)",
    "a reading of the instrument": r"(event|cell)[ _]?length$|(center|offset|width|residual)$",
}


def read_fcs(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    try:
        import flowio
    except ImportError:
        raise missing_extra("Reading FCS files needs FlowIO", "fcs") from None
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("error", "unsupported byte order")  # FlowIO would guess one
        data = flowio.FlowData(file)
    events = data.as_array(preprocess=False)
    sheet = Sheet([], np.arange(len(events)) + 1, from_instrument=True)
    logarithmic = False
    for number, (detector, marker) in enumerate(zip(data.pnn_labels, data.pns_labels, strict=True)):
        name = (options.marker_names and marker.strip()) or detector
        sheet.columns.append(Column.of_numbers(name, events[:, number]))
        reasons = [reason for reason, pattern in _NOT_MARKERS.items() if re.match(pattern, detector, re.IGNORECASE)]
        if reasons:
            sheet.set_aside[name] = reasons[0]
        else:
            logarithmic = logarithmic or data.channels[number + 1]["pne"][0] > 0
    sheet.scaling = "standardize" if logarithmic else "arcsinh"
    scale = ", on the instrument's logarithmic scale" if logarithmic else ""
    said.append(f"Read the events as stored{scale}: no compensation or gating is applied.")
    return sheet
