"""Figures fit for a paper. They use no pyplot state and change no global style."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskcurve.analysis.curve import Curve
from riskcurve.report import panels
from riskcurve.report.scales import fit_vertical
from riskcurve.report.terminal import position_text

PANEL_INCHES = (3.7, 3.1)
MOST_ROWS = 12
MOST_LEARNING_PANELS = 9
MOST_LEARNING_POSITIONS = 5


def figure_files(study: Mapping[str, Any], curves: Sequence[Curve]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each figure file. Names never come from users' text."""
    yield from _saved("risk", overview(study, curves))
    if trained := [curve for curve in curves if any(curve.learning[0])]:
        yield from _saved("learning", learning(study["title"], trained[:MOST_LEARNING_PANELS]))


def overview(study: Mapping[str, Any], curves: Sequence[Curve]) -> Figure:
    """A row of panels for each axis that the curves run along, and each loss."""
    groups: dict[object, list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.along, curve.loss), []).append(curve)
    rows = list(groups.values())[:MOST_ROWS]
    others = [each for each in ("test_error", "weight_norm") if any(c.has(each) for c in curves)]
    figure, grid = _grid(study["title"], len(rows), 1 + len(others))
    legend = panels.Legend()
    for row, axes in zip(rows, grid, strict=True):
        for column, ax in zip([panels.risk_column(row), *others], axes, strict=True):
            legend |= panels.draw_panel(ax, row, column, curves, study)
    names_first = sorted(legend, key=lambda label: label.endswith(" "))
    _legend_below(figure, {label: legend[label] for label in names_first})
    return figure


def learning(title: str, curves: Sequence[Curve]) -> Figure:
    """A panel for each curve, with the first repeat's learning curves at a few positions."""
    across = min(len(curves), 3)
    figure, grid = _grid(title, math.ceil(len(curves) / across), across)
    for curve, ax in zip(curves, grid.flat, strict=False):
        _draw_learning(ax, curve)
        if len(curves) > 1:
            ax.set_title(panels.curve_label(curve, curves), fontsize=10, parse_math=False)
    for ax in grid.flat[len(curves) :]:
        ax.remove()
    grey = {"color": panels.GREY}
    _legend_below(figure, {"test": grey, "train": grey | panels.TRAIN})
    return figure


def _draw_learning(ax: Axes, curve: Curve) -> None:
    known = [index for index, history in enumerate(curve.learning[0]) if history]
    # Along the epochs, the last position's learning curve holds all the others.
    count = 1 if curve.axis == "epochs" else min(len(known), MOST_LEARNING_POSITIONS)
    shown = [known[round(each)] for each in np.linspace(len(known) - 1, 0, count)][::-1]
    legend, tests, trains = {}, [], []
    for number, index in enumerate(shown):
        rows = [row for row in curve.learning[0][index] if row["epoch"]]
        epochs, test, train = (
            [row[key] for row in rows] for key in ("epoch", curve.risk("test"), curve.risk("train"))
        )
        style = {"color": panels.graded_colour(number, count)}
        ax.plot(epochs, test, **style)
        ax.plot(epochs, train, **style | panels.TRAIN)
        legend[position_text(curve, curve.positions[index])] = style
        tests += test
        trains += train
    if tests:
        ax.set_xscale("log")
    fit_vertical(ax, np.array(tests), np.array(trains), rate=False)
    panels.finish_axes(ax, "epoch", curve.loss or "mse")
    panels.add_legend(ax, legend, fontsize=7)


def _grid(title: str, rows: int, columns: int) -> tuple[Figure, Any]:
    width = max(PANEL_INCHES[0] * columns, 5)
    figure = Figure(figsize=(width, PANEL_INCHES[1] * rows + 0.8), layout="constrained")
    if title:
        figure.suptitle(textwrap.fill(title, int(10 * width), max_lines=3), parse_math=False)
    return figure, figure.subplots(rows, columns, squeeze=False)


def _legend_below(figure: Figure, legend: panels.Legend) -> None:
    longest = max((len(line) for label in legend for line in label.splitlines()), default=1)
    across = max(int(figure.get_figwidth() / (0.6 + 0.065 * longest)), 1)
    panels.add_legend(figure, legend, loc="outside lower center", ncols=across)
    figure.set_figheight(figure.get_figheight() + 0.2 * (math.ceil(len(legend) / across) - 1))


def _saved(name: str, figure: Figure) -> Iterator[tuple[str, bytes]]:
    for suffix, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        # Journals refuse Type 3 fonts.
        with mpl.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(content, format=suffix, dpi=200, metadata=metadata)
        figure.set_layout_engine("none")  # the first save has placed everything
        yield f"{name}.{suffix}", content.getvalue()
