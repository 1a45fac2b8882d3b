"""Draws the README's chart from the table in docs/benchmarks.md, so that the two cannot differ."""

import re
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

DOCS = Path(__file__).parent.parent / "docs"
# | name | ms | runtime | easy | medium | hard |
ROW = re.compile(r"^\| (\S+) \| ([\d.]+) \| [\w ]+ \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", re.M)
OURS, THEIRS = "#009e73", "#666666"


def main() -> None:
    rows = ROW.findall((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    figure = Figure((10, 3.3), layout="constrained")
    for index, (axes, subset) in enumerate(
        zip(figure.subplots(1, 3), ("easy", "medium", "hard"), strict=True)
    ):
        for name, milliseconds, *scores in rows:
            point = float(milliseconds), float(scores[index])
            colour = OURS if name.startswith("`") else THEIRS
            axes.plot(*point, "o" if colour == OURS else "s", color=colour)
            label = name.strip("`")
            axes.annotate(label, point, (6, -3), textcoords="offset points", color=colour, size=9)
        axes.set(xscale="log", xlim=(5, 160), title=f"WIDER FACE {subset}, AP")
        axes.set_xticks([5, 10, 20, 40, 80], ["5", "10", "20", "40", "80"])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.supxlabel("Milliseconds for a 640x480 frame, one thread", size=10)
    figure.savefig(DOCS / "images" / "accuracy-against-time.png", dpi=110)


if __name__ == "__main__":
    main()
