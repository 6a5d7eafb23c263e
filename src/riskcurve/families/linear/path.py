"""One solver for a path of sizes and ridges: fast where that is safe, stable where it is not."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.families.linear.bases import Basis, KernelBasis
from riskcurve.families.linear.blas import product
from riskcurve.families.linear.cholesky import SMALL, Requests, cholesky_fits
from riskcurve.families.linear.design import BLOCK, Design, FeatureDesign, Fit, KernelDesign
from riskcurve.families.linear.stable import stable_fits

# A tuned ridge is a power of √10 within this range of the mean diagonal of ZZᵀ. Fixed powers
# let neighbouring sizes share their factors.
TUNING_RANGE = (1e-6, 1e2)
ENTRIES_IN_FLIGHT = 2**25


class Request(NamedTuple):
    size: float
    ridge: float | Literal["loo"]


class Solution(NamedTuple):
    fit: Fit
    norm: float
    predictions: Floats  # (rows of X_new, K)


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


def make_design(basis: Basis, X: Floats, Y: Floats, size: float) -> Design:
    if isinstance(basis, KernelBasis):
        return KernelDesign(basis, X, Y)
    return FeatureDesign(basis, X, Y, int(size))


def solve_path(
    design: Design, requests: Sequence[Request], X_new: Floats, loo: bool
) -> Iterator[tuple[int, Solution]]:
    """Yield each request's index and solution, a bounded number of them at a time."""
    order = sorted(range(len(requests)), key=lambda index: requests[index].size)
    at_once = max(ENTRIES_IN_FLIGHT // ((len(design.X) + len(X_new)) * design.outputs), 8)
    for start in range(0, len(order), at_once):
        chunk = order[start : start + at_once]
        fits = fit_requests(design, [requests[index] for index in chunk], loo)
        yield from zip(chunk, _predict(design, fits, X_new), strict=True)


def fit_requests(design: Design, requests: Sequence[Request], loo: bool) -> list[Fit]:
    """The fit for each request; for a tuned one, the candidate with the least left-out error."""
    keys = [(design.width(size), ridge) for size, ridge in requests]
    tuned = sorted({width for width, ridge in keys if ridge == "loo"})
    candidates = {width: _candidate_ridges(design, width) for width in tuned}
    wanted = {width: set(ridges) for width, ridges in candidates.items()}
    for width, ridge in keys:
        if ridge != "loo":
            wanted.setdefault(width, set()).add(ridge)
    found: dict[tuple[int, float | str], Fit] = {}
    least: dict[int, tuple[float, float]] = {}
    asked = set(keys)
    # Dividing by zero is how an untrustworthy fit shows itself; the scores catch it.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for fit in _all_fits(design, wanted, loo or bool(tuned)):
            if fit.left_out is not None:
                # A row that the free columns fit by themselves leaves its refit undetermined.
                fit.left_out[design.free.leverage > 1 - 1e-10] = np.nan
                if fit.ridge in candidates.get(fit.width, ()):
                    merit = (float(np.nansum(fit.left_out**2)), -fit.ridge)
                    if fit.width not in least or merit < least[fit.width]:
                        least[fit.width], found[fit.width, "loo"] = merit, fit
            if (fit.width, fit.ridge) in asked:
                found[fit.width, fit.ridge] = fit
    return [found[key] for key in keys]


def as_function(design: Design, fit: Fit, size: float) -> LinearFunction:
    columns = len(design.X) if math.isinf(size) else int(size)
    weights, free_weights = np.zeros((columns, design.outputs)), design.free_weights.copy()
    for block in design.weight_blocks([fit]):
        weights[block.indices] = block.weights
        free_weights -= block.explained
    return LinearFunction(design.basis, free_weights, weights)


def _all_fits(design: Design, wanted: Requests, loo: bool) -> Iterator[Fit]:
    left = {width: set(ridges) for width, ridges in wanted.items()}
    fast = {width: ridges for width, ridges in wanted.items() if not _svd_wins(design, ridges)}
    for fit in cholesky_fits(design, fast, loo):
        if fit.rank is not None or design.rows >= SMALL:
            left[fit.width].remove(fit.ridge)
            yield fit
    yield from stable_fits(
        design, {width: sorted(left[width]) for width in left if left[width]}, loo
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


def _predict(design: Design, fits: Sequence[Fit], X_new: Floats) -> Iterator[Solution]:
    """Predict with fits of ascending width, in one pass over the columns."""
    total = np.zeros((len(X_new), len(fits) * design.outputs), order="F")
    squares = np.zeros(total.shape[1])
    free_weights = np.tile(design.free_weights, len(fits))
    for indices, weights, explained, block_squares in design.weight_blocks(fits):
        covered = slice(total.shape[1] - weights.shape[1], None)
        squares[covered] += block_squares
        free_weights[:, covered] -= explained
        if len(X_new):
            columns = design.basis.columns(X_new, indices[0], indices[-1] + 1)
            if columns.shape[1] > len(indices):
                columns = columns[:, indices - indices[0]]
            product(columns, weights, add_to=total[:, covered])
    product(design.basis.free(X_new), free_weights, add_to=total)
    for index, fit in enumerate(fits):
        outputs = slice(index * design.outputs, (index + 1) * design.outputs)
        yield Solution(fit, math.sqrt(squares[outputs].sum()), total[:, outputs])
