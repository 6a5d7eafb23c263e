"""The stable route, which never forms a Gram matrix: one QR for the path, then an SVD per width.

With Z = UΣVᵀ cut at σ > τ, let G = U(Σ² + ridge)⁻¹Uᵀ, α = Gy, and P be the projector onto what
neither U nor the free columns span. The residuals are Py + ridge·α. A row with Pᵢᵢ = 0 is *pinned*,
and its left-out residual is αᵢ/Gᵢᵢ; any other row's is its residual over Pᵢᵢ + ridge·Gᵢᵢ.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np
from scipy.linalg import LinAlgError, eigh, lapack, qr, svd

from riskcurve.arrays import Floats
from riskcurve.families.linear.blas import EPSILON, invert, product, row_squares, solve
from riskcurve.families.linear.cholesky import SMALL, Requests
from riskcurve.families.linear.design import BLOCK, Design, FeatureDesign, Fit

# Up to this condition number, Zᵀα gives the weights to 1e-9 without refinement.
WELL_CONDITIONED = 2e3


def stable_fits(design: Design, requests: Requests, loo: bool) -> Iterator[Fit]:
    if not isinstance(design, FeatureDesign):
        for width, ridges in requests.items():
            yield from _kernel_fits(design, width, ridges, loo)
        return
    if tall := sorted(width for width in requests if width < max(design.rows, 1)):
        Q, R = qr(design.columns(0, tall[-1]), mode="economic", check_finite=False)
        for width in tall:
            yield from _tall_fits(design, Q[:, :width], R[:width, :width], requests[width], loo)
        del Q, R
    if wide := sorted(requests.keys() - tall):
        R = np.zeros((design.rows, design.rows), order="F")
        for done, width in zip([0, *wide], wide, strict=False):
            for _, block in design.blocks(done, width):
                R = lapack.dtpqrt(0, min(len(R), 64), R, block.T, overwrite_a=True)[0]
            yield from _wide_fits(design, width, R, requests[width], loo)


def _tall_fits(
    design: FeatureDesign, Q: Floats, R: Floats, ridges: Collection[float], loo: bool
) -> Iterator[Fit]:
    """Fits for Z = QR."""
    width, moments = len(R), product(Q.T, design.targets)
    if (inverse := _full_rank_inverse(design, width, R, ridges)) is not None:
        weights = solve(R, moments)
        residuals, left_out = design.free.embed(design.targets - product(Q, moments)), None
        if loo:
            root = design.free.embed(product(Q, inverse.T))
            span = _Span(design, Q, _cutoff(design, width, _norm(R)))
            left_out = span.left_out(product(root, weights), row_squares(root), 0.0)
        yield Fit(width, 0.0, width, residuals, left_out, weights)
        return
    left, singular, right, cutoff = _truncated_svd(design, width, R)
    moments = product(left.T, moments)
    leave_out = _spectral_left_out(design, product(Q, left), singular, cutoff) if loo else None
    for ridge in ridges:
        shrunk = moments * (singular / (singular**2 + ridge))[:, None]
        fitted = product(Q, product(left, shrunk * singular[:, None]))
        residuals = design.free.embed(design.targets - fitted)
        left_out = leave_out(ridge) if leave_out else None
        yield Fit(width, ridge, len(singular), residuals, left_out, product(right.T, shrunk))


def _wide_fits(
    design: FeatureDesign, width: int, R: Floats, ridges: Collection[float], loo: bool
) -> Iterator[Fit]:
    """Fits for ZZᵀ = RᵀR."""
    if (inverse := _full_rank_inverse(design, width, R, ridges)) is not None:

        def apply_inverse(vectors: Floats) -> Floats:
            return solve(R, solve(R, vectors, transpose=True))

        dual = apply_inverse(design.targets)
        alpha = design.free.embed(dual)
        (diagonal,) = design.free.running_squares(inverse, [len(R)])
        left_out = alpha / diagonal[:, None] if loo else None
        fit = Fit(width, 0.0, len(R), 0 * alpha, left_out, dual=dual)
        yield _refined(design, fit, apply_inverse, _norm(R) * _norm(inverse))
        return
    _, singular, right, cutoff = _truncated_svd(design, width, R)
    for fit in _dual_fits(design, width, right.T, singular, cutoff, ridges, loo):
        shifted = singular**2 + fit.ridge
        condition = float(np.sqrt(shifted[0] / shifted[-1])) if len(shifted) else 1.0
        yield _refined(design, fit, _spectral_inverse(right.T, shifted), condition)


def _kernel_fits(design: Design, width: int, ridges: Collection[float], loo: bool) -> Iterator[Fit]:
    """Only ZZᵀ exists here, so the cutoff applies to its eigenvalues."""
    values, vectors = eigh(design.row_gram(width), lower=False, driver="evd", check_finite=False)
    cutoff = _cutoff(design, width, values.max(initial=0))
    kept = values > cutoff
    singular = np.sqrt(values[kept])
    yield from _dual_fits(design, width, vectors[:, kept], singular, cutoff**0.5, ridges, loo)


def _dual_fits(
    design: Design,
    width: int,
    U: Floats,
    singular: Floats,
    cutoff: float,
    ridges: Collection[float],
    loo: bool,
) -> Iterator[Fit]:
    outside = np.zeros_like(design.targets)
    if len(singular) < design.rows:
        outside = _project_out(U, design.targets)
    leave_out = _spectral_left_out(design, U, singular, cutoff) if loo else None
    for ridge in ridges:
        dual = _spectral_inverse(U, singular**2 + ridge)(design.targets)
        residuals = design.free.embed(outside + ridge * dual)
        left_out = leave_out(ridge) if leave_out else None
        yield Fit(width, ridge, len(singular), residuals, left_out, dual=dual)


def _refined(
    design: FeatureDesign, fit: Fit, apply_inverse: Callable[[Floats], Floats], condition: float
) -> Fit:
    """Give an ill-conditioned fit explicit weights, since Zᵀα cancels too much to predict with.

    Each step of iterative refinement shrinks their error by about ε·condition.
    """
    if condition <= WELL_CONDITIONED:
        return fit
    assert fit.dual is not None
    weights, dual, step = np.zeros((fit.width, design.outputs)), 0 * fit.dual, fit.dual
    for _ in range(int(np.log(EPSILON) / np.log(min(10 * EPSILON * condition, 0.1))) + 1):
        dual = dual + step
        gap = design.targets - fit.ridge * dual
        for place, block in design.blocks(0, fit.width):
            weights[place] += product(block.T, step)
            gap -= product(block, weights[place])
        step = apply_inverse(gap)
    fit.weights, fit.dual = weights, None
    return fit


class _Span:
    """Pᵢᵢ and Py for an orthonormal basis U, each accurate even where it is nearly zero."""

    def __init__(self, design: Design, U: Floats, cutoff: float) -> None:
        self.cutoff, self.U = cutoff, design.free.embed(U)
        self.gaps = np.zeros(len(self.U))
        self.outside = np.zeros((len(self.U), design.outputs))
        if U.shape[1] == design.rows:
            return
        spanned = np.hstack([design.free.span, self.U])
        self.gaps = 1 - row_squares(spanned)
        self.outside = design.free.embed(_project_out(U, design.targets))
        lost = np.flatnonzero(self.gaps < 1e-4)
        for start in range(0, len(lost), BLOCK):
            rows = lost[start : start + BLOCK]
            units = _project_out(spanned, (np.arange(len(spanned))[:, None] == rows).astype(float))
            self.gaps[rows] = row_squares(units.T)
            self.outside[rows] = product(units.T, self.outside)

    def left_out(self, alpha: Floats, diagonal: Floats, ridge: float) -> Floats:
        pinned = (self.gaps <= self.cutoff**2 * diagonal)[:, None]
        residuals = np.where(pinned, alpha, self.outside + ridge * alpha)
        return residuals / np.where(
            pinned, diagonal[:, None], (self.gaps + ridge * diagonal)[:, None]
        )


def _spectral_left_out(
    design: Design, U: Floats, singular: Floats, cutoff: float
) -> Callable[[float], Floats]:
    span, moments = _Span(design, U, cutoff), product(U.T, design.targets)
    squares = span.U**2

    def left_out(ridge: float) -> Floats:
        inverse = 1 / (singular**2 + ridge)[:, None]
        diagonal = product(squares, inverse)[:, 0]
        return span.left_out(product(span.U, moments * inverse), diagonal, ridge)

    return left_out


def _spectral_inverse(U: Floats, values: Floats) -> Callable[[Floats], Floats]:
    return lambda vectors: product(U, product(U.T, vectors) / values[:, None])


def _project_out(U: Floats, vectors: Floats) -> Floats:
    # The second pass removes what rounding left of the first.
    for _ in range(2):
        vectors = vectors - product(U, product(U.T, vectors))
    return vectors


def _cutoff(design: Design, width: int, largest: float) -> float:
    return 10 * EPSILON * max(len(design.X), width) * largest


def _norm(matrix: Floats) -> float:
    return float(np.sqrt(row_squares(matrix).sum()))


def _truncated_svd(design: Design, width: int, R: Floats) -> tuple[Floats, Floats, Floats, float]:
    try:
        left, singular, right = svd(R, check_finite=False)
    except LinAlgError:
        # The fast driver now and then fails to converge on many equal singular values.
        left, singular, right = svd(R, check_finite=False, lapack_driver="gesvd")
    cutoff = _cutoff(design, width, singular.max(initial=0))
    rank = int((singular > cutoff).sum())
    return left[:, :rank], singular[:rank], right[:rank], cutoff


def _full_rank_inverse(
    design: Design, width: int, R: Floats, ridges: Collection[float]
) -> Floats | None:
    """R⁻¹ where it can stand in for a costly SVD: at ridge 0, with no σ near the cutoff."""
    if len(R) < SMALL or any(ridges) or not R.diagonal().all():
        return None
    inverse = invert(np.array(R, order="F"))
    return inverse if _cutoff(design, width, _norm(R)) * _norm(inverse) < 1 else None
