"""Panels that explain one curve by its measures, and that show its bounds."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from riskcurve.analysis.bounds import BOUNDS
from riskcurve.analysis.curve import Curve
from riskcurve.analysis.peaks import candidate_peak
from riskcurve.analysis.selection import CRITERIA, selected_index
from riskcurve.report import panels
from riskcurve.report.panels import COLOURS, GREY, Legend, Style
from riskcurve.report.scales import Horizontal, fit_vertical
from riskcurve.report.terminal import position_text

Panel = Callable[[Axes], None]
_BELOW: Style = {"fontsize": 7, "loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 2}
_STAR: Style = {"marker": "*", "markersize": 11, "linestyle": "", "color": "black"}


def measure_panels(curve: Curve) -> Iterator[Panel]:
    """A panel for each measure that the curve has."""
    kind, loss = _bounded(curve)
    if any(curve.drawings):
        yield partial(_draw_fitted, curve=curve)
    stability, rademacher = curve.has("stability"), curve.has("rademacher")
    complexity = {
        "rademacher": "R (a lower estimate)",
        "rademacher_criterion": "criterion: train + R",
    }
    parts = {"bias2": "bias² and noise", "variance": "variance"}
    for present, quantity, lines in (
        (stability or rademacher, loss, {f"test_{kind}": "test", f"train_{kind}": "train"}),
        (rademacher, "Rademacher complexity", complexity),
        (stability, "stability", {"stability": "H", "stability_criterion": "criterion: train + H"}),
        (curve.has("loo_mse"), "mse", {"test_mse": "test", "loo_mse": "leave-one-out"}),
        (curve.has("bias2"), "mse", {"mean_mse": "mean test risk", **parts}),
        (
            curve.has("error_bias"),
            "error",
            {
                "mean_error": "mean test risk",
                "error_bias": "bias",
                "error_variance": "variance (signed)",
            },
        ),
        (
            curve.has("effective_params"),
            "effective parameters",
            {"effective_params": "on test inputs"},
        ),
    ):
        if present:
            yield partial(_draw_lines, curve=curve, quantity=quantity, lines=lines)


def draw_bounds(ax: Axes, curve: Curve) -> None:
    kind, loss = _bounded(curve)
    lines = {f"test_{kind}": "test"} | {
        f"{name}_bound": f"bound: {label}" for name, label in BOUNDS.items()
    }
    legend = _lines(ax, curve, {key: label for key, label in lines.items() if curve.has(key)})
    shown = np.concatenate([curve.centre(column) for column in lines])
    top = 1.15 * max(shown[np.isfinite(shown)].max(initial=0), 1.1)
    ax.set_ylim(0, top)
    ax.axhspan(1, top, color=GREY, alpha=0.12, linewidth=0)
    ax.text(0.02, 0.98, "vacuous: no loss is above 1", va="top", fontsize=8, transform=ax.transAxes)
    panels.finish_axes(ax, curve.axis, loss)
    panels.add_legend(ax, legend, **_BELOW)


def _bounded(curve: Curve) -> tuple[str, str]:
    return ("error", "error") if curve.has("test_error") else ("clipped", "clipped squared error")


def _draw_lines(ax: Axes, curve: Curve, quantity: str, lines: Mapping[str, str]) -> None:
    legend = _lines(ax, curve, lines)
    for criterion, column in CRITERIA.items():
        if column in lines and (index := selected_index(curve, criterion)) is not None:
            position = curve.positions[index]
            ax.plot(Horizontal.of([curve]).place([position]), curve.centre(column)[index], **_STAR)
            legend[f"picks {position_text(curve, position)}"] = _STAR
    centres = [curve.centre(column) for column in lines]
    if quantity in ("mse", "effective parameters", "clipped squared error"):
        fit_vertical(ax, centres[0], np.concatenate(centres), rate=False)
    elif quantity == "error":
        fit_vertical(ax, centres[0], np.concatenate(centres), rate=True)
    else:
        ax.set_ylim(bottom=0)
    panels.finish_axes(ax, curve.axis, quantity)
    panels.add_legend(ax, legend, **_BELOW)


def _lines(ax: Axes, curve: Curve, lines: Mapping[str, str]) -> Legend:
    horizontal, legend = Horizontal.of([curve]), {}
    for index, (column, label) in enumerate(lines.items()):
        legend[label] = panels.line_style(index, len(lines), len(curve.positions))
        panels.draw_line(ax, horizontal, curve, column, legend[label])
    marks = panels.mark_positions(ax, horizontal, {curve: {"color": GREY}}, [curve])
    horizontal.apply(ax)
    return legend | marks


def _draw_fitted(ax: Axes, curve: Curve) -> None:
    """The first repeat's fits at the best size on either side of the threshold, and at the peak."""
    drawings = {index: each for index, each in enumerate(curve.drawings) if each}
    column = curve.risk("validation" if curve.has("validation_mse") else "test")
    risks, threshold = np.nan_to_num(curve.centre(column), nan=np.inf), curve.expected_threshold
    below = [index for index in drawings if curve.positions[index] < (threshold or np.inf)]
    sides = {"best before": below, "best after": drawings.keys() - below}
    chosen = {min(side, key=risks.__getitem__): name for name, side in sides.items() if side}
    if (peak := candidate_peak(curve)) is not None:
        chosen.setdefault(curve.positions.index(peak), "peak")
    first, legend = next(iter(drawings.values())), Legend()
    seen = first["sample"][1] + (first["oracle"] or [])
    if first["oracle"]:
        legend["oracle"] = {"color": "black", "linewidth": 2.5, "alpha": 0.3}
        ax.plot(first["x"], first["oracle"], **legend["oracle"])
    for colour, (index, name) in zip(COLOURS, chosen.items(), strict=False):
        if drawing := drawings.get(index):
            style: Style = {"color": colour, "linewidth": 1.2}
            ax.plot(drawing["x"], drawing["y"], **style)
            legend[f"{position_text(curve, curve.positions[index])}: {name}"] = style
    legend["sample"] = {"color": "black", "marker": "o", "markersize": 3.5, "linestyle": ""}
    ax.plot(*first["sample"], **legend["sample"])
    room = 0.25 * (max(seen) - min(seen)) or 1
    ax.set_ylim(min(seen) - room, max(seen) + 2 * room)
    panels.finish_axes(ax, "input", "target")
    panels.add_legend(ax, legend, **_BELOW)
