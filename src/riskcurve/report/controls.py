"""A control's panel: its lines and each of their repeats, over the study's own curve."""

import numpy as np
from matplotlib.axes import Axes

from riskcurve.analysis.curve import Curve
from riskcurve.report import panels
from riskcurve.report.scales import Horizontal, fit_vertical

TITLES = {
    "finer_grid": "A finer grid near the threshold",
    "fresh_repeats": "Fresh repeats",
    "rules_throughout": "Each stage's rules throughout",
    "boundary_moved": "The boundary moved",
    "settings_alone": "Each setting alone",
    "size_changed": "The size of the problem changed",
    "keys_alone": "Each key alone",
    "remedies": "Remedies",
}
_STUDY: panels.Style = {"color": "#999999", "marker": "", "linewidth": 2.5}


def draw_control(ax: Axes, curve: Curve, lines: list[Curve], column: str) -> panels.Legend:
    horizontal, legend = Horizontal.of([curve, *lines]), {"the study ": _STUDY}
    panels.draw_line(ax, horizontal, curve, column, _STUDY)
    for index, line in enumerate(lines):
        style = panels.line_style(index, len(lines), 1)
        style |= {"markersize": 5, "linewidth": 1}
        # A solid line would pass for a curve between sizes that may be far apart.
        style["linestyle"] = "--" if len(line.positions) > 1 else ""
        x, values = horizontal.place(line.positions), line.values(column)
        ax.plot(np.tile(x, len(values)), values.ravel(), ".", color=style["color"], alpha=0.3, ms=3)
        ax.plot(x, line.centre(column), **style)
        legend[line.settings["line"]] = style
    legend |= panels.mark_positions(ax, horizontal, {curve: _STUDY}, [curve])
    horizontal.apply(ax)
    centres = np.concatenate([each.centre(column) for each in (curve, *lines)])
    fit_vertical(ax, centres, centres, column.endswith("_error"))
    panels.finish_axes(ax, curve.axis, panels.quantity(column, [curve]))
    return legend
