"""Choosing axes: logarithmic where that helps, with room for zero and infinity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from riskcurve.analysis.curve import Curve
from riskcurve.arrays import Floats

LOG_RATIO = 30  # a wider range than this gets a log axis
BAND_ROOM = 1.3  # a linear axis ends within this factor of the highest centre
DECADES_BELOW_TEST = 2  # how far down a log axis follows the training risk towards zero


@dataclass(frozen=True)
class Horizontal:
    """The capacity axis. Zero on a log axis, and infinity, stand apart at its ends."""

    low: float
    high: float
    log: bool
    whole: bool
    ends: dict[float, float]
    labels: list[str] | None

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "Horizontal":
        positions = {position for curve in curves for position in curve.positions}
        finite = sorted(each for each in positions if math.isfinite(each)) or [1]
        positive = [each for each in finite if each > 0] or [1]
        # An evenly spaced grid was meant for a linear axis, however wide its range.
        uneven = float(np.median(positive)) < 0.3 * positive[-1]
        log = positive[-1] > LOG_RATIO * positive[0] and uneven
        low, high = positive[0] if log else finite[0], finite[-1]
        step = (high / low) ** 0.1 if log else (high - low or 1) / 10
        ends = {math.inf: high * step if log else high + step} if math.inf in positions else {}
        if log and 0 in positions:
            ends[0] = low / step
        whole = all(isinstance(each, int) for each in finite)
        return cls(low, high, log, whole, ends, curves[0].labels)

    def place(self, positions: Sequence[float]) -> Floats:
        return np.array([self.ends.get(each, each) for each in positions], dtype=float)

    def apply(self, ax: Axes) -> None:
        if self.labels:
            ax.set_xticks(range(len(self.labels)), self.labels, parse_math=False)
            return
        if self.log:
            ax.set_xscale("log")
            ax.xaxis.set_minor_formatter(NullFormatter())
        dense = self.log and self.high < 200 * self.low
        locator = (
            LogLocator(subs=(1, 3) if dense else (1,), numticks=7)
            if self.log
            else MaxNLocator(5 if self.high < 10_000 else 4, integer=self.whole)
        )
        span = (self.low, self.high if self.high > self.low else self.low + 1)
        ticks = [
            each
            for each in locator.tick_values(*span)
            if self.low <= each * 1.001 and each <= self.high * 1.001
        ]
        ends = {place: "∞" if value else "0" for value, place in self.ends.items()}
        ax.set_xticks([*ticks, *ends], [*map(_tick, ticks), *ends.values()])
        if self.log:
            minor = LogLocator(subs="auto").tick_values(*span)
            ax.set_xticks([each for each in minor if self.low <= each <= self.high], minor=True)


def fit_vertical(ax: Axes, leading: Floats, following: Floats, rate: bool) -> None:
    """Show all of the `leading` values, and as much of the `following` ones as is informative."""
    if rate:
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))
    deepest = following[np.isfinite(following)].min(initial=0) if rate else 0
    leading, following = (each[np.isfinite(each) & (each > 0)] for each in (leading, following))
    if rate or not len(leading) or leading.max() < LOG_RATIO / 3 * leading.min():
        top = min(ax.get_ylim()[1], BAND_ROOM * leading.max()) if len(leading) else 1
        top = max(top, 1.05 * following.max(initial=0))
        ax.set_ylim(min(-0.02 * top, 1.2 * deepest), top)
        return
    lowest = max(following.min(initial=leading.min()), leading.min() / 10**DECADES_BELOW_TEST)
    highest = max(leading.max(), following.max(initial=0))
    margin = (highest / lowest) ** 0.05
    ax.set_yscale("log", nonpositive="clip")
    ax.set_ylim(lowest / margin, highest * margin)


def _tick(value: float) -> str:
    if value and not 1e-3 <= abs(value) < 1e6:
        mantissa, exponent = f"{value:.1e}".split("e")
        factor = "" if mantissa == "1.0" else rf"{float(mantissa):g}\times"
        return f"${factor}10^{{{int(exponent)}}}$"
    return f"{value:,g}"
