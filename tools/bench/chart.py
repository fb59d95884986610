#!/usr/bin/python3
"""Draws docs/images/performance.svg from the first table in docs/performance.md. It needs Matplotlib."""
import re
from pathlib import Path
from typing import NamedTuple

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[2] / "docs"
# In the order of the table's last columns.
SIZES = [("2,000 entities", "#9ecae1"), ("20,000", "#3b7dc4"), ("200,000", "#08306b")]


class Result(NamedTuple):
    label: str
    target: float
    ratios: list[float]


def read_results() -> list[Result]:
    results = []
    first_section = (DOCS / "performance.md").read_text().split("\n## ")[1]
    for line in re.findall(r"^\| `game-.*", first_section, re.M):
        name, _, baseline, _, target, *ratios = (cell.strip(" *").replace("`", "") for cell in line.split("|")[1:-1])
        results.append(Result(f"{name}  vs {baseline}", float(target), [float(ratio) for ratio in ratios]))
    return results


def draw(results: list[Result]) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tabula", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 1 + 0.27 * len(results)), layout="constrained")
    labels = [result.label for result in results]
    for column, (size, colour) in enumerate(SIZES):
        axes.scatter([result.ratios[column] for result in results], labels, s=30, color=colour, zorder=2, label=size)
    axes.scatter([result.target for result in results], labels, marker="|", s=130, color="#d9622b", zorder=3, label="target")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.grid(axis="y", color="#eeeeee")
    axes.set(xscale="log", xlabel="Tabula's time as a share of the baseline's (left is better)")
    axes.set_xticks([0.05, 0.1, 0.2, 0.5, 1, 2])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center left", framealpha=1)
    figure.savefig(DOCS / "images/performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(read_results())
