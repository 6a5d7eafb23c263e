"""One panel: a column of some curves, with their thresholds and stages marked."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from riskcurve.analysis.curve import Curve, average
from riskcurve.analysis.limits import extrapolate
from riskcurve.analysis.peaks import measured_threshold
from riskcurve.report.scales import Horizontal, fit_vertical

# Okabe and Ito's colours, which stay distinct under colour blindness; markers do so in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#555555"
MOST_MARKED_POSITIONS = 40
MOST_LEGEND_CURVES = 12

_QUANTITIES = {
    "mse": "Mean squared error",
    "squared": "Mean squared error",
    "cross_entropy": "Cross-entropy",
    "error": "Classification error",
    "loo_mse": "Leave-one-out mean squared error",
    "loo_error": "Leave-one-out error",
    "rademacher": "Rademacher complexity (a lower estimate)",
    "bias2": "Bias² and noise",
    "n_params": "Parameters",
    "train_size": "Training rows",
}

Style = dict[str, Any]
# By label. Our own labels end in a space, so that no arm's name can displace one.
Legend = dict[str, Style]
BORNE_OUT, COUNTED = "interpolation threshold ", "threshold by counting (n·K) "
TRAIN: Style = {"linestyle": "--", "linewidth": 1.0}
_LIMIT: Style = {"linestyle": (0, (10, 2)), "linewidth": 0.7}
_BASELINES: dict[str, Style] = {
    "trivial": {"color": "#999999", "linewidth": 1.2},
    "linear": {"color": "#000000", "linewidth": 0.8, "linestyle": (0, (6, 2, 1, 2, 1, 2))},
}
_RING: Style = {"marker": "o", "markersize": 8, "fillstyle": "none", "linestyle": ""}


def shared_risk(curves: Sequence[Curve]) -> str:
    """The test loss if all trained on the same one, and otherwise the mse."""
    return curves[0].risk("test") if len({curve.loss for curve in curves}) == 1 else "test_mse"


def draw_panel(
    ax: Axes,
    curves: Sequence[Curve],
    column: str,
    among: Sequence[Curve],
    study: Mapping[str, Any],
) -> Legend:
    """Draw a column, and for a test risk its training risk too.

    A curve's colour follows its place `among` all curves, so it is the same in every panel.
    """
    horizontal, names, legend = Horizontal.of(curves), Legend(), Legend()
    companion: str | None = column.replace("test_", "train_")
    if companion == column or not any(curve.has(companion or "") for curve in curves):
        companion = None
    places = {curve: index for index, curve in enumerate(among)}
    styles = {
        curve: line_style(places[curve], len(among), len(curve.positions)) for curve in curves
    }
    if companion:
        colour = GREY if len(among) > 1 else COLOURS[0]
        legend |= {"test ": {"color": colour}, "train ": {"color": colour, **TRAIN}}
    for curve, style in styles.items():
        draw_line(ax, horizontal, curve, column, style)
        legend |= _mark_diverged(ax, horizontal, curve, style)
        if companion:
            draw_line(ax, horizontal, curve, companion, {"color": style["color"], **TRAIN})
            legend |= _mark_interpolation(ax, horizontal, curve, column, style)
        if (law := extrapolate(curve, study.get("extrapolation"))) and law.column == column:
            ax.axhline(law.limit, color=style["color"], **_LIMIT)
            legend["fitted limit (an extrapolation) "] = {"color": GREY, **_LIMIT}
        if len(among) > 1 and places[curve] % -(-len(among) // MOST_LEGEND_CURVES) == 0:
            names[curve_label(curve, among)] = style
    legend |= mark_positions(ax, horizontal, styles, among)
    levels = _baseline_levels(curves, column)
    for name, level in levels.items():
        ax.axhline(level, zorder=1, **_BASELINES[name])
        legend[f"{name} model "] = _BASELINES[name]
    horizontal.apply(ax)
    fit_vertical(
        ax,
        np.concatenate([[*levels.values()], *(curve.centre(column) for curve in curves)]),
        np.concatenate([curve.centre(companion or column) for curve in curves]),
        column.endswith("_error"),
    )
    finish_axes(ax, curves[0].axis, quantity(column, curves))
    return names | legend


def _baseline_levels(curves: Sequence[Curve], column: str) -> dict[str, float]:
    """Those that all the curves share; arms on other data have other ones."""
    if column == "test_loss" and not curves[0].context["has_scorer"]:
        return {}
    levels = [
        {name: float(average(curve.baseline(name, column), column)) for name in curve.baselines}
        for curve in curves
    ]
    return {
        name: level
        for name, level in levels[0].items()
        if all(each.get(name) == level for each in levels)
    }


def quantity(column: str, curves: Sequence[Curve]) -> str:
    losses, name = {curve.loss for curve in curves}, column.removeprefix("test_")
    return (losses.pop() or name) if name == "loss" and len(losses) == 1 else name


def finish_axes(ax: Axes, across: str, up: str) -> None:
    for axis, name in ((ax.xaxis, across), (ax.yaxis, up)):
        label = _QUANTITIES.get(name, name.replace("_", " ").capitalize())
        axis.set_label_text(label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.5)


def add_legend(owner: Figure | Axes, entries: Legend, **placing: Any) -> None:
    lines = [Line2D([], [], **style) for style in entries.values()]
    placing = {"edgecolor": "none", "fontsize": 9, **placing}
    legend = owner.legend(lines, [""] * len(lines), **placing)
    # Set afterwards, a label may start with an underscore or hold dollar signs.
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False)


def curve_label(curve: Curve, among: Sequence[Curve]) -> str:
    label = curve.name
    if curve.settings and all(each.arm == curve.arm for each in among):
        label = label.removeprefix(f"{curve.arm}, ")
    return textwrap.fill(label, 40, max_lines=4)


def graded_colour(index: int, count: int) -> Any:
    return mpl.colormaps["viridis"](0.9 * index / max(count - 1, 1))


def line_style(index: int, count: int, positions: int) -> Style:
    colour = graded_colour(index, count) if count > len(COLOURS) else COLOURS[index]
    marker = MARKERS[index % len(MARKERS)] if positions <= MOST_MARKED_POSITIONS else ""
    return {"color": colour, "marker": marker, "markersize": 3, "linewidth": 1.4}


def draw_line(ax: Axes, horizontal: Horizontal, curve: Curve, column: str, style: Style) -> None:
    """The centre and its band. Positions that no line should join get a marker and a bar."""
    x, centre, colour = horizontal.place(curve.positions), curve.centre(column), style["color"]
    apart = np.array([each in horizontal.ends or bool(curve.labels) for each in curve.positions])
    low, high = curve.band(column)
    if column == "bias2":  # where it is lost in the noise of the variance, leave a gap
        centre, low = (np.where(each > 0, each, np.nan) for each in (centre, low))
    ax.plot(x[~apart], centre[~apart], **style)
    marker = style.get("marker", "_") or "o"
    ax.plot(x[apart], centre[apart], color=colour, marker=marker, markersize=4.5, linestyle="")
    if len(curve.repeats) > 1:
        ax.fill_between(x, low, high, where=(~apart).tolist(), color=colour, alpha=0.18, lw=0)
        ax.vlines(x[apart], low[apart], high[apart], color=colour, alpha=0.3, linewidth=3)
    if column == "weight_norm" and math.isinf(curve.positions[-1]) and not ax.texts:
        # For unscaled features this norm is not the limit of the others.
        place: Style = {"xytext": (4, -24), "textcoords": "offset points", "ha": "right"}
        ax.annotate("of the\nmean kernel", (x[-1], centre[-1]), fontsize=7, color=GREY, **place)


def _mark_diverged(ax: Axes, horizontal: Horizontal, curve: Curve, style: Style) -> Legend:
    x = horizontal.place(curve.positions)[curve.diverged().any(axis=0)]
    top = np.full(len(x), 0.98)
    ax.plot(x, top, "x", color=style["color"], transform=ax.get_xaxis_transform())
    return {"diverged ": {"color": GREY, "marker": "x", "linestyle": ""}} if len(x) else {}


def _mark_interpolation(
    ax: Axes, horizontal: Horizontal, curve: Curve, column: str, style: Style
) -> Legend:
    """Ring the position where a curve comes to interpolate, unless counting foretold it."""
    position = measured_threshold(curve)
    if position is None or _counting_is_right(curve):
        return {}
    height = curve.centre(column)[curve.positions.index(position)]
    ax.plot(horizontal.place([position]), [height], color=style["color"], **_RING)
    return {"interpolates from here ": {"color": GREY, **_RING}}


def _counting_is_right(curve: Curve) -> bool:
    """Whether the measured threshold is as near to the counted one as the grid allows."""
    counted, measured = curve.expected_threshold, measured_threshold(curve)
    if counted is None or measured is None:
        return False
    low, high = sorted((counted, measured))
    return not any(low <= each <= high and each != measured for each in curve.positions)


def mark_positions(
    ax: Axes, horizontal: Horizontal, styles: Mapping[Curve, Style], among: Sequence[Curve]
) -> Legend:
    """Mark counted thresholds and stage boundaries: in grey if shared, or else in colour."""
    owners: dict[tuple[str, float], list[Any]] = {}
    for curve, style in styles.items():
        marks = [
            ("-.", before["position"])
            for before, after in pairwise(curve.repeats[0])
            if before["stage"] != after["stage"]
        ]
        for dashes, position in [(":", curve.expected_threshold), *marks]:
            if position is not None and horizontal.low <= position <= horizontal.high:
                owners.setdefault((dashes, position), []).append(style["color"])
    borne_out = all(_counting_is_right(each) for each in among if each.expected_threshold)
    labels = {
        ":": BORNE_OUT if borne_out else COUNTED,
        "-.": "change of stage ",
    }
    legend = {}
    for (dashes, position), colours in owners.items():
        style = {"color": GREY, "linestyle": dashes, "linewidth": 1}
        own = {"color": colours[0]} if len(colours) == 1 < len(styles) else {}
        ax.axvline(position, zorder=1, **style | own)
        legend[labels[dashes]] = style
    return legend
