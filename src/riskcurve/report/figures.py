"""Figures fit for a paper. They use no pyplot state and change no global style."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from riskcurve.analysis.curve import Curve
from riskcurve.analysis.peaks import measured_threshold
from riskcurve.report.scales import Horizontal, fit_vertical

# Okabe and Ito's colours, which stay distinct under colour blindness; markers do so in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#555555"
MOST_MARKED_POSITIONS = 40
MOST_LEGEND_CURVES = 12
PANEL_INCHES = (3.7, 3.1)

_QUANTITIES = {
    "mse": "Mean squared error",
    "loss": "Loss",
    "error": "Classification error",
    "weight_norm": "Weight norm",
}
_AXES = {"n_params": "Parameters", "train_size": "Training rows"}
_Entry = tuple[str, Line2D]


def figure_files(title: str, curves: Sequence[Curve]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each figure file. Names never come from users' text."""
    figure = overview(title, curves)
    for suffix in ("png", "pdf"):
        content = io.BytesIO()
        with (
            mpl.rc_context({"pdf.fonttype": 42}),  # journals refuse Type 3 fonts
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(
                content,
                format=suffix,
                dpi=200,
                metadata={"CreationDate": None} if suffix == "pdf" else None,
            )
        figure.set_layout_engine("none")  # the first save has placed everything
        yield f"risk.{suffix}", content.getvalue()


def overview(title: str, curves: Sequence[Curve]) -> Figure:
    """A row of panels for each axis that the curves run along."""
    rows = by_axis(curves)
    columns = [default_column(curves), "test_error", "weight_norm"]
    columns = [
        column for column in columns if any(curve.has(column) for curve in curves)
    ] or columns[:1]
    width, height = PANEL_INCHES[0] * len(columns), PANEL_INCHES[1] * len(rows)
    figure = Figure(figsize=(width, height + 0.8), layout="constrained")
    entries: dict[str, Line2D] = {}
    for row, axes in zip(
        rows, figure.subplots(len(rows), len(columns), squeeze=False), strict=True
    ):
        for column, ax in zip(columns, axes, strict=True):
            entries |= draw_panel(ax, row, column, curves)
    if title:
        figure.suptitle(textwrap.fill(title, int(10 * width), max_lines=3), parse_math=False)
    longest = max(map(len, entries), default=1)
    across = max(int(width / (0.6 + 0.065 * longest)), 1)
    add_legend(figure, entries, loc="outside lower center", ncols=across)
    return figure


def by_axis(curves: Sequence[Curve]) -> list[list[Curve]]:
    groups: dict[object, list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.axis, tuple(curve.labels or ())), []).append(curve)
    return list(groups.values())


def default_column(curves: Sequence[Curve]) -> str:
    return "test_mse"


def draw_panel(
    ax: Axes, curves: Sequence[Curve], column: str, among: Sequence[Curve]
) -> dict[str, Line2D]:
    """Draw a column, and for a test risk its training risk too. Returns the legend's entries.

    A curve's colour follows its place `among` all curves, so it is the same in every panel.
    """
    horizontal, entries = Horizontal.of(curves), {}
    companion = column.replace("test_", "train_") if column.startswith("test_") else None
    places = {id(curve): index for index, curve in enumerate(among)}
    leading, following = [], [np.zeros(0)]
    for curve in curves:
        style = _style(places[id(curve)], len(among), len(curve.positions))
        leading += _draw_line(ax, horizontal, curve, column, style)
        if companion:
            dashed = {"color": style["color"], "linestyle": "--", "linewidth": 1.0}
            following += _draw_line(ax, horizontal, curve, companion, dashed)
        if len(among) > 1 and places[id(curve)] % -(-len(among) // MOST_LEGEND_CURVES) == 0:
            entries[_curve_label(curve, among)] = Line2D([], [], **style)
    if companion:
        colour = GREY if len(among) > 1 else COLOURS[0]
        entries["test "] = Line2D([], [], color=colour)
        entries["train "] = Line2D([], [], color=colour, linestyle="--", linewidth=1)
    entries |= _mark_positions(
        ax,
        horizontal,
        curves,
        [_style(places[id(each)], len(among), 0)["color"] for each in curves],
    )
    horizontal.apply(ax)
    fit_vertical(ax, np.concatenate(leading), np.concatenate(following), column.endswith("_error"))
    axis = curves[0].axis
    ax.set_xlabel(_AXES.get(axis, axis.replace("_", " ").capitalize()), parse_math=False)
    name = column.removeprefix("test_")
    ax.set_ylabel(_QUANTITIES.get(name, name.replace("_", " ").capitalize()), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.5)
    return entries


def add_legend(owner: Figure | Axes, entries: dict[str, Line2D], **placing: Any) -> None:
    legend = owner.legend(
        list(entries.values()), [""] * len(entries), frameon=False, fontsize=9, **placing
    )
    # Set afterwards, a label may start with an underscore or hold dollar signs.
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False)


def _style(index: int, count: int, positions: int) -> dict[str, Any]:
    many = count > len(COLOURS)
    colour = mpl.colormaps["viridis"](0.9 * index / (count - 1)) if many else COLOURS[index]
    marker = MARKERS[index % len(MARKERS)] if positions <= MOST_MARKED_POSITIONS else ""
    return {"color": colour, "marker": marker, "markersize": 3, "linewidth": 1.4}


def _curve_label(curve: Curve, among: Sequence[Curve]) -> str:
    label = curve.name
    if curve.settings and all(each.arm == curve.arm for each in among):
        label = label.removeprefix(f"{curve.arm}, ")
    return textwrap.fill(label, 40, max_lines=4)


def _draw_line(
    ax: Axes, horizontal: Horizontal, curve: Curve, column: str, style: dict[str, Any]
) -> list[Any]:
    """Draw the centre and its band. Returns the values that the vertical axis should show."""
    x, centre, (low, high) = (
        horizontal.place(curve.positions),
        curve.centre(column),
        curve.band(column),
    )
    apart = np.array([each in horizontal.ends or bool(curve.labels) for each in curve.positions])
    ax.plot(x[~apart], centre[~apart], **style)
    if "marker" in style:
        ax.plot(
            x[apart],
            centre[apart],
            **style | {"linestyle": "", "marker": style["marker"] or "o", "markersize": 4.5},
        )
        lost = np.isposinf(curve.values(column)).any(axis=0)
        ax.plot(
            x[lost],
            np.full(lost.sum(), 0.98),
            "x",
            color=style["color"],
            transform=ax.get_xaxis_transform(),
        )
    elif apart.any():
        ax.plot(x[apart], centre[apart], "_", color=style["color"])
    if len(curve.repeats) > 1:
        ax.fill_between(
            x, low, high, where=(~apart).tolist(), color=style["color"], alpha=0.18, linewidth=0
        )
        ax.vlines(x[apart], low[apart], high[apart], color=style["color"], alpha=0.3, linewidth=3)
    return [centre, high]


def _mark_positions(
    ax: Axes, horizontal: Horizontal, curves: Sequence[Curve], colours: Sequence[Any]
) -> dict[str, Line2D]:
    """Mark thresholds and stage boundaries: in grey if shared, or else in their curve's colour."""
    entries = {}
    for label, dashes, found in (
        ("interpolation threshold ", ":", [_thresholds(curve) for curve in curves]),
        ("change of stage ", "-.", [_boundaries(curve) for curve in curves]),
    ):
        owners: dict[float, list[Any]] = {}
        for positions, colour in zip(found, colours, strict=True):
            for position in positions:
                if horizontal.low <= position <= horizontal.high:
                    owners.setdefault(position, []).append(colour)
        for position, shared in owners.items():
            colour = shared[0] if len(shared) == 1 < len(curves) else GREY
            ax.axvline(position, color=colour, linestyle=dashes, linewidth=1, zorder=1)
            entries[label] = Line2D([], [], color=GREY, linestyle=dashes, linewidth=1)
    if any(
        row["status"] == "diverged" for curve in curves for rows in curve.repeats for row in rows
    ):
        entries["diverged "] = Line2D([], [], color=GREY, marker="x", linestyle="")
    return entries


def _thresholds(curve: Curve) -> list[float]:
    """The count's threshold, unless the grid shows that the curve interpolates somewhere else."""
    counted, measured = curve.expected_threshold, measured_threshold(curve)
    if counted is None or measured is None:
        return [] if counted is None else [counted]
    low, high = sorted((counted, measured))
    between = any(low <= each <= high and each != measured for each in curve.positions)
    return [measured if between else counted]


def _boundaries(curve: Curve) -> list[float]:
    steps = pairwise(curve.repeats[0])
    return [before["position"] for before, after in steps if before["stage"] != after["stage"]]
