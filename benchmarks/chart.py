"""Draw the lines of a page that are in the benchmarks' table format: python benchmarks/chart.py PAGE.md CHART.png"""

import re
import sys
from pathlib import Path

from matplotlib.figure import Figure

TABLE = re.compile(r"times as fast \|.*\n((?:\|.*\n)+)")
LINE = re.compile(r"^\| ([^|]+) \| [\d.]+ \| ([^|]+) \| ([\d.]+) \|", re.MULTILINE)
FASTER, SLOWER = "#1f6f9f", "#c8551b"


def chart(page):
    tables = "\n".join(TABLE.findall(page))
    lines = [(job, peer, float(ratio)) for job, peer, ratio in LINE.findall(tables) if not peer.startswith("our ")]
    figure = Figure(figsize=(8, 1 + 0.2 * len(lines)), layout="constrained")
    axes = figure.subplots()
    for place, (_, _, ratio) in enumerate(lines):
        axes.barh(place, ratio - 1, 0.7, left=1, color=FASTER if ratio >= 1 else SLOWER)
        axes.annotate(f"{ratio:g}", (max(ratio, 1), place), (5, 0), textcoords="offset points", va="center", size=8)
    axes.set_xscale("log")
    ticks = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
    limits = axes.get_xlim()
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(lines)), [f"{job}, against {peer}" for job, peer, *_ in lines], size=8)
    axes.set(xlim=(limits[0], limits[1] * 1.3), ylim=(len(lines) - 0.3, -0.7), xlabel="times as fast as the peer")
    axes.axvline(1, color="0.3", linewidth=0.8)
    axes.grid(axis="x", color="0.9")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure


if __name__ == "__main__":
    chart(Path(sys.argv[1]).read_text(encoding="utf-8")).savefig(sys.argv[2], dpi=110)
