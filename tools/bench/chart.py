#!/usr/bin/python3
"""Draws docs/images/performance.svg from the table in docs/performance.md. It needs Matplotlib."""
import re
from pathlib import Path
from typing import NamedTuple

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[2] / "docs"


class Result(NamedTuple):
    label: str
    ratio: float
    target: float


def read_results() -> list[Result]:
    """Those with a target, in the table's order."""
    results = []
    for line in re.findall(r"^\| `.*", (DOCS / "performance.md").read_text(), re.M):
        cells = [cell.strip(" *").replace("`", "") for cell in line.split("|")[1:-1]]
        if len(cells) == 10 and cells[7]:
            results.append(Result(f"{cells[0]}  vs {cells[2]}", float(cells[6]), float(cells[7])))
    return results


def draw(results: list[Result]) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tabula", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 1 + 0.23 * len(results)), layout="constrained")
    labels, ratios, targets = zip(*results)
    colours = ["#3b7dc4" if result.ratio <= result.target else "#d9622b" for result in results]
    axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, height=0.2, color=colours)
    axes.scatter(ratios, labels, s=30, color=colours, zorder=2)
    axes.scatter(targets, labels, marker="|", s=130, color="black", zorder=3, label="target")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel="Tabula as a fraction of the baseline (left is better; orange misses its target)")
    axes.set_xlim(min(ratios) / 1.5, max(targets) * 1.5)
    axes.set_ylim(len(results) - 0.3, -0.7)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(DOCS / "images/performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(read_results())
