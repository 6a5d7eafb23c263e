"""The fast route: nested Cholesky factors, one of which serves many widths.

A is ZᵀZ + ridge·I below the threshold and ZZᵀ + ridge·I from there on. A fit's relative error
stays below about 3e-15 times its score T = Σⱼ Aⱼⱼ·(A⁻¹)ⱼⱼ, so fits that score too high are not
yielded, and are left to the stable route. T is estimated as the mean of ‖R⁻ᵀ·√diag(A)·g‖² over
a few Gaussian probes g, which ride along as further right-hand sides.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from riskcurve import seeds
from riskcurve.arrays import Floats
from riskcurve.families.linear.blas import (
    cholesky,
    divide,
    gram,
    invert,
    product,
    row_squares,
    solve,
)
from riskcurve.families.linear.design import Design, FeatureDesign, Fit

Requests = Mapping[int, Collection[float]]  # the ridges wanted at each width

PROBES = 32
SMALL = 500  # below this order the stable route is cheap, so trust is given less readily
FULL_RANK_SCORE = 1e13  # an unridged matrix that has lost rank scores above 1e15
CALL_OVERHEAD = 3e6  # in flops


def cholesky_fits(design: Design, requests: Requests, loo: bool) -> Iterator[Fit]:
    """Those of the requested fits that can be trusted.

    A ridge hides the rank. It is proved full by a factor without one, or else left as None.
    """
    tall = {width: ridges for width, ridges in requests.items() if width < design.rows}
    if tall:
        assert isinstance(design, FeatureDesign)
        yield from _tall_fits(design, tall, loo)
    full_rank = False
    wide = {width: ridges for width, ridges in requests.items() if width >= design.rows > 0}
    for window in _windows(wide, design.rows):
        ranks: dict[int, int | None] = {}
        for width in window:
            if not full_rank and any(wide[width]):
                full_rank = _independent(design.row_gram(width), [design.rows]) > 0
            ranks[width] = design.rows if full_rank else None
        for ridge, widths in _by_ridge({width: wide[width] for width in window}):
            for fit in _wide_fits(design, window[-1], widths, ridge, loo):
                fit.rank = ranks[fit.width] if ridge else design.rows
                yield fit


def _tall_fits(design: FeatureDesign, requests: Requests, loo: bool) -> Iterator[Fit]:
    """The factor at the largest width holds that of every smaller one as its leading block."""
    free, column_gram = design.free, design.column_gram(max(requests))
    moments = product(design.columns(0, max(requests)).T, design.targets)
    ridged = sorted(width for width, ridges in requests.items() if any(ridges))
    independent = _independent(column_gram, ridged)
    for ridge, widths in _by_ridge(requests):
        R, widths = _factor(column_gram, ridge, widths)
        forward, probed = _forward(R, column_gram, ridge, moments[: len(R)])
        scores = _running_scores(probed)
        widths = [width for width in widths if scores[width] <= _trusted_score(width)]
        if not widths:
            continue
        weights = solve(R[:, : widths[-1]], _staircase(forward, widths))
        fitted = product(design.columns(0, widths[-1]), weights)
        leverages = free.running_squares(divide(design.columns(0, len(R) * loo), R), widths)
        for index, width in enumerate(widths):
            outputs = slice(index * design.outputs, (index + 1) * design.outputs)
            residuals, left_out = free.embed(design.targets - fitted[:, outputs]), None
            if loo:
                gaps = 1 - free.leverage - next(leverages)
                if not len(gaps) * gaps.min() * _trusted_score(width) > max(scores[width], 1):
                    continue
                left_out = residuals / gaps[:, None]
            rank = width if not ridge or width <= independent else None
            yield Fit(width, ridge, rank, residuals, left_out, weights[:width, outputs].copy())


def _wide_fits(
    design: Design, top: int, widths: Sequence[int], ridge: float, loo: bool
) -> Iterator[Fit]:
    """Factor A = RᵀR at width `top`, and reach smaller widths by taking columns off again.

    With U those columns in reverse, V = R⁻ᵀU and I − VᵀV = CᵀC, the inverse without the first k
    of them is R⁻¹(I + MMᵀ)R⁻ᵀ, where M is the first k columns of VC⁻¹.
    """
    free, row_gram = design.free, design.row_gram(top)
    R, held = _factor(row_gram, ridge, [design.rows])
    if not held:
        return
    forward, probed = _forward(R, row_gram, ridge, design.targets)
    V = np.zeros((design.rows, 0))
    if widths[0] < top:
        assert isinstance(design, FeatureDesign)
        V = solve(R, design.columns(widths[0], top)[:, ::-1], transpose=True)
    C, drops = _factor(-gram(V.T), 1.0, [top - width for width in reversed(widths)])
    V = V[:, : len(C)]
    extra = solve(C, product(V.T, np.hstack([forward, probed])), transpose=True)
    scores = _running_scores(probed)[-1] + _running_scores(extra[:, design.outputs :])
    drops = [drop for drop in drops if scores[drop] <= _trusted_score(design.rows)]
    if not drops:
        return
    steps = solve(C[:, : drops[-1]], _staircase(extra[:, : design.outputs], drops))
    duals = solve(R, product(V[:, : drops[-1]], steps) + np.tile(forward, len(drops)))
    if loo:
        added = free.running_squares(solve(R, divide(V, C)), drops)
        (at_top,) = free.running_squares(invert(R), [design.rows])
    for index, drop in enumerate(drops):
        dual = duals[:, index * design.outputs : (index + 1) * design.outputs].copy()
        alpha = free.embed(dual)
        left_out = alpha / (at_top + next(added))[:, None] if loo else None
        yield Fit(top - drop, ridge, None, ridge * alpha, left_out, dual=dual)


def _windows(requests: Requests, rows: int) -> Iterator[list[int]]:
    """Group neighbouring widths for as long as sharing a factor lowers the cost of each."""

    def cost_of_each(window: list[int]) -> float:
        span = window[-1] - window[0]
        return (CALL_OVERHEAD + (rows + span) ** 3 / 3) / len(window)

    window: list[int] = []
    for width in sorted(requests):
        if window and (
            width - window[0] > max(rows, 64)
            or cost_of_each([*window, width]) > cost_of_each(window)
            or set(requests[width]).isdisjoint(requests[window[-1]])
        ):
            yield window
            window = []
        window.append(width)
    if window:
        yield window


def _by_ridge(requests: Requests) -> list[tuple[float, list[int]]]:
    widths: dict[float, list[int]] = {}
    for width in sorted(requests):
        for ridge in requests[width]:
            widths.setdefault(ridge, []).append(width)
    return sorted(widths.items())


def _factor(matrix: Floats, ridge: float, orders: Sequence[int]) -> tuple[Floats, list[int]]:
    """Factor the largest leading block that holds. Returns it and the orders that it covers."""
    while orders:
        R = np.array(matrix[: orders[-1], : orders[-1]], order="F")
        np.einsum("ii->i", R)[:] += ridge
        if (held := cholesky(R)) == len(R):
            return R, list(orders)
        orders = [order for order in orders if order <= held]
    return np.zeros((0, 0)), []


def _forward(R: Floats, matrix: Floats, ridge: float, right: Floats) -> tuple[Floats, Floats]:
    """R⁻ᵀ times `right`, and R⁻ᵀ times the probes."""
    probes = seeds.generator("probes").standard_normal((len(R), PROBES))
    probes *= np.sqrt(np.abs(matrix.diagonal()[: len(R)] + ridge) / PROBES)[:, None]
    both = solve(R, np.hstack([right, probes]), transpose=True)
    return both[:, :-PROBES], both[:, -PROBES:]


def _running_scores(probed: Floats) -> Floats:
    """Entry k is the score of the leading block of order k."""
    return np.concatenate([[0.0], np.cumsum(row_squares(probed))])


def _independent(matrix: Floats, orders: Sequence[int]) -> int:
    """The largest of the orders whose leading block is certainly of full rank, or 0."""
    R, orders = _factor(matrix, 0.0, orders)
    scores = _running_scores(_forward(R, matrix, 0.0, R[:, :0])[1])
    return max((order for order in orders if scores[order] <= FULL_RANK_SCORE), default=0)


def _trusted_score(order: int) -> float:
    return 1e6 if order < SMALL else 1e10


def _staircase(rows: Floats, counts: Sequence[int]) -> Floats:
    """Copies of `rows` side by side, each zeroed after its count of rows."""
    keep = np.arange(counts[-1])[:, None] < np.repeat(counts, rows.shape[1])
    return np.where(keep, np.tile(rows[: counts[-1]], len(counts)), 0.0)
