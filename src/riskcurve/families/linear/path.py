"""One solver for a path of sizes and ridges: fast where that is safe, stable where it is not."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.families.linear.bases import Basis, KernelBasis
from riskcurve.families.linear.blas import product
from riskcurve.families.linear.cholesky import SMALL, Requests, cholesky_fits
from riskcurve.families.linear.design import BLOCK, Design, FeatureDesign, Fit, KernelDesign
from riskcurve.families.linear.influence import NewRows
from riskcurve.families.linear.stable import stable_fits

# A tuned ridge is a power of √10 within this range of the mean diagonal of ZZᵀ. Fixed powers
# let neighbouring sizes share their factors.
TUNING_RANGE = (1e-6, 1e2)
ENTRIES_IN_FLIGHT = 2**25


class Request(NamedTuple):
    size: float
    ridge: float | Literal["loo"]


Measured = dict[str, dict[str, Any]]


class Extras(NamedTuple):
    """What else to find at each fit, and how to reduce that to the values that are kept."""

    loo: bool
    new: NewRows | None  # at which to find the influence; that needs `loo`
    measure: Callable[[Fit, float], Measured]  # of a fit and its size


NO_EXTRAS = Extras(False, None, lambda fit, size: {})


class Solution(NamedTuple):
    fit: Fit
    norm: float
    predictions: Floats  # (rows of X_new, K)
    measured: Measured


@dataclass
class LinearFunction:
    """basis.free(X)·free_weights + basis.columns(X)·weights."""

    basis: Basis
    free_weights: Floats
    weights: Floats

    def __call__(self, X: Floats) -> Floats:
        total = product(self.basis.free(X), self.free_weights)
        for start in range(0, len(self.weights), BLOCK):
            part = self.weights[start : start + BLOCK]
            total += product(self.basis.columns(X, start, start + len(part)), part)
        return total


def make_design(basis: Basis, X: Floats, Y: Floats, outputs: int, size: float) -> Design:
    if isinstance(basis, KernelBasis):
        return KernelDesign(basis, X, Y, outputs)
    return FeatureDesign(basis, X, Y, outputs, int(size))


def solve_path(
    design: Design, requests: Sequence[Request], X_new: Floats, extras: Extras = NO_EXTRAS
) -> Iterator[tuple[int, Solution]]:
    """Yield each request's index and solution, a bounded number of them at a time."""
    order = sorted(range(len(requests)), key=lambda index: requests[index].size)
    entries = len(design.X) * design.sides + len(X_new) * design.outputs
    at_once = max(ENTRIES_IN_FLIGHT // entries, 8)
    for start in range(0, len(order), at_once):
        chunk = order[start : start + at_once]
        fits, measured = zip(
            *fit_requests(design, [requests[i] for i in chunk], extras), strict=True
        )
        solved = zip(chunk, fits, measured, _predict(design, fits, X_new), strict=True)
        for index, fit, values, (norm, predictions) in solved:
            yield index, Solution(fit, norm, predictions, values)


def fit_requests(
    design: Design, requests: Sequence[Request], extras: Extras = NO_EXTRAS
) -> list[tuple[Fit, Measured]]:
    """Each request's fit and measures. Tuning takes the ridge with the least left-out error."""
    tuned = sorted({design.width(size) for size, ridge in requests if ridge == "loo"})
    if tuned and extras.new:
        # The influence at new rows is too costly to find for every candidate.
        chosen = zip(requests, fit_requests(design, requests), strict=True)
        return fit_requests(
            design, [Request(each.size, fit.ridge) for each, (fit, _) in chosen], extras
        )
    candidates = {width: _candidate_ridges(design, width) for width in tuned}
    wanted = {width: set(ridges) for width, ridges in candidates.items()}
    asking: dict[tuple[int, float | str], list[Request]] = {}
    for request in requests:
        width = design.width(request.size)
        asking.setdefault((width, request.ridge), []).append(request)
        if request.ridge != "loo":
            wanted.setdefault(width, set()).add(request.ridge)
    found: dict[Request, tuple[Fit, Measured]] = {}
    best: dict[int, tuple[tuple[float, float], Fit]] = {}

    def answer(fit: Fit, ridge: float | str) -> None:
        for request in asking.get((fit.width, ridge), ()):
            found[request] = fit.trimmed(design.outputs), extras.measure(fit, request.size)

    # Dividing by zero is how an untrustworthy fit shows itself; the scores catch it.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for fit in _all_fits(design, wanted, extras.loo or bool(tuned), extras.new):
            if fit.left_out is not None and fit.ridge in candidates.get(fit.width, ()):
                left_out = fit.left_out[~design.free.fitted_alone, : design.outputs]
                merit = float(np.nansum(left_out**2)), -fit.ridge
                if fit.width not in best or merit < best[fit.width][0]:
                    best[fit.width] = merit, fit
            answer(fit, fit.ridge)
        for _, fit in best.values():
            answer(fit, "loo")
    return [found[request] for request in requests]


def as_function(design: Design, fit: Fit, size: float) -> LinearFunction:
    columns = len(design.X) if math.isinf(size) else int(size)
    weights, free_weights = np.zeros((columns, design.outputs)), design.free_weights.copy()
    for block in design.weight_blocks([fit]):
        weights[block.indices] = block.weights
        free_weights -= block.explained
    return LinearFunction(design.basis, free_weights, weights)


def _all_fits(design: Design, wanted: Requests, loo: bool, new: NewRows | None) -> Iterator[Fit]:
    left = {width: set(ridges) for width, ridges in wanted.items()}
    fast = {width: ridges for width, ridges in wanted.items() if not _svd_wins(design, ridges)}
    for fit in cholesky_fits(design, fast, loo, new):
        if fit.rank is not None or design.rows >= SMALL:
            left[fit.width].remove(fit.ridge)
            yield fit
    yield from stable_fits(
        design, {width: sorted(left[width]) for width in left if left[width]}, loo, new
    )


def _svd_wins(design: Design, ridges: Collection[float]) -> bool:
    """Whether one SVD for all these ridges is cheaper than a Cholesky factor for each."""
    return len(ridges) > (8 if design.rows < 128 else 80)


def _candidate_ridges(design: Design, width: int) -> list[float]:
    scale = design.trace(width) / len(design.X)
    if scale <= 0:
        return [1.0]
    low, high = (round(2 * math.log10(scale * factor)) for factor in TUNING_RANGE)
    return [10 ** (half_decade / 2) for half_decade in range(low, high + 1)]


def _predict(design: Design, fits: Sequence[Fit], X_new: Floats) -> Iterator[tuple[float, Floats]]:
    """The norms and predictions of fits in ascending width, in one pass over the columns."""
    total = np.zeros((len(X_new), len(fits) * design.outputs), order="F")
    squares = np.zeros(total.shape[1])
    free_weights = np.tile(design.free_weights, len(fits))
    for indices, weights, explained, block_squares in design.weight_blocks(fits):
        covered = slice(total.shape[1] - weights.shape[1], None)
        squares[covered] += block_squares
        free_weights[:, covered] -= explained
        if len(X_new):
            product(design.basis.chosen(X_new, indices), weights, add_to=total[:, covered])
    product(design.basis.free(X_new), free_weights, add_to=total)
    for index in range(len(fits)):
        outputs = slice(index * design.outputs, (index + 1) * design.outputs)
        yield math.sqrt(squares[outputs].sum()), total[:, outputs]
