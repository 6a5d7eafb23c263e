"""Where a falling curve might end: an extrapolation, which no run has measured."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtri

from riskcurve.analysis.curve import Curve
from riskcurve.analysis.peaks import highest_bump
from riskcurve.arrays import Floats
from riskcurve.study.questions import Extrapolation

LEAST_POSITIONS = 4
_EXPONENTS = np.geomspace(0.01, 4, 400)
_LIMIT_SHARES = np.linspace(0, 1, 1001)  # of the last value


class PowerLaw(NamedTuple):
    """column ≈ limit + excess·(position/start)^−exponent, fitted from `start` to `end`."""

    column: str
    limit: float
    low: float  # the limits that the fit cannot reject at 95%, if the law is right
    high: float
    excess: float
    exponent: float
    start: float
    end: float

    def __call__(self, positions: Floats) -> Floats:
        return self.limit + self.excess * (positions / self.start) ** -self.exponent


def extrapolate(curve: Curve, table: Mapping[str, Any] | None) -> PowerLaw | None:
    """A least-squares fit to the curve's centre, or None unless enough positions fall."""
    if table is None or curve.labels:
        return None
    asked = Extrapolation.parse(table)
    x, y = np.array(curve.positions, dtype=float), curve.centre(asked.column)
    used = (x >= asked.start) & np.isfinite(x) & np.isfinite(y)
    x, y = x[used], y[used]
    if len(x) < LEAST_POSITIONS or not y[0] > y[-1] > 0 or highest_bump(y) is not None:
        return None
    limits, shapes = _LIMIT_SHARES * y[-1], (x / x[0]) ** -_EXPONENTS[:, None]
    above = y - limits[:, None]
    overlaps = above @ shapes.T  # (limits, exponents)
    excesses = overlaps / (shapes**2).sum(axis=1)
    squares = np.maximum((above**2).sum(axis=1)[:, None] - excesses * overlaps, 0)
    best = np.unravel_index(squares.argmin(), squares.shape)
    spare = len(x) - 3
    plausible = limits[squares.min(axis=1) <= squares[best] * (1 + fdtri(1, spare, 0.95) / spare)]
    numbers = limits[best[0]], *plausible[[0, -1]], excesses[best], _EXPONENTS[best[1]], x[0], x[-1]
    return PowerLaw(asked.column, *map(float, numbers))
