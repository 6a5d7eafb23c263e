"""The training problem as the solvers see it: minimise ‖y − Zw‖² + ridge·‖w‖².

Z has m rows, the free columns having been removed, and skips zero columns. A *width* counts
columns of Z, and a *size* counts columns of the basis.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskcurve.arrays import Array, Floats
from riskcurve.families.linear.bases import Basis, KernelBasis
from riskcurve.families.linear.blas import gram, product, row_squares
from riskcurve.families.linear.free import FreeColumns

BLOCK = 512
# Z is kept up to twice as wide as it is tall, or this many entries; the rest is made on demand.
KEPT_ENTRIES = 2**20


@dataclass
class Fit:
    """One solution, given by `weights` (width, K) or else by `dual` (m, K), with w = Zᵀ·dual."""

    width: int
    ridge: float
    rank: int | None
    residuals: Floats  # (n, K)
    left_out: Floats | None  # (n, K): each row's residual in a refit without that row
    weights: Floats | None = None
    dual: Floats | None = None


class WeightBlock(NamedTuple):
    """The weights on some columns of the basis, with K outputs for each fit side by side."""

    indices: Array
    weights: Floats
    explained: Floats  # what the free columns' weights lose to these
    squares: Floats  # their share of each output's squared norm


class Design(ABC):
    def __init__(self, basis: Basis, X: Floats, Y: Floats) -> None:
        self.basis, self.X = basis, X
        self.free = FreeColumns(basis.free(X))
        targets, self.free_weights = self.free.remove(np.array(Y, order="F"))
        self.targets = np.asfortranarray(targets)
        self.rows, self.outputs = len(targets), int(targets.shape[1])

    @abstractmethod
    def width(self, size: float) -> int: ...

    @abstractmethod
    def row_gram(self, width: int) -> Floats:
        """ZZᵀ, valid until the next call. Ascending widths share their work."""

    @abstractmethod
    def trace(self, width: int) -> float:
        """The trace of ZZᵀ."""

    @abstractmethod
    def weight_blocks(self, fits: Sequence[Fit]) -> Iterator[WeightBlock]:
        """Stream the weights of fits in ascending width. A block covers the last so many fits."""

    def _reduce(self, start: int, stop: int) -> tuple[Floats, Floats]:
        reduced, explained = self.free.remove(self.basis.columns(self.X, start, stop))
        if not np.isfinite(row_squares(reduced.T).sum()):
            raise OverflowError("the features overflow float64; scale the inputs")
        return reduced, explained


class FeatureDesign(Design):
    def __init__(self, basis: Basis, X: Floats, Y: Floats, size: int) -> None:
        super().__init__(basis, X, Y)
        room = min(size, max(2 * self.rows, KEPT_ENTRIES // len(X)))
        self._kept = np.empty((self.rows, room), order="F")
        self._explained = np.empty((self.free.count, room), order="F")
        self._indices = np.empty(room, dtype=np.intp)
        self._count = self._seen = 0
        while self._seen < size and self._count < room:
            stop = min(size, self._seen + min(BLOCK, room - self._count))
            reduced, explained = self._reduce(self._seen, stop)
            live = np.flatnonzero(reduced.any(axis=0))
            place = slice(self._count, self._count + len(live))
            self._kept[:, place] = reduced if len(live) == reduced.shape[1] else reduced[:, live]
            self._explained[:, place], self._indices[place] = explained[:, live], self._seen + live
            self._count, self._seen = place.stop, stop
        self._column_gram = np.zeros((0, 0))
        self._row_gram, self._gram_width = np.zeros((0, 0)), -1
        self._trace, self._trace_width = 0.0, 0

    def width(self, size: float) -> int:
        if size >= self._seen:
            return self._count + int(size) - self._seen
        return int(np.searchsorted(self._indices[: self._count], size))

    def columns(self, start: int, stop: int) -> Floats:
        if stop <= self._count:
            return self._kept[:, start:stop]
        return np.hstack([block for _, block in self.blocks(start, stop)])

    def blocks(self, start: int, stop: int) -> Iterator[tuple[slice, Floats]]:
        for place, block, _ in self._blocks(start, stop):
            yield place, block

    def column_gram(self, width: int) -> Floats:
        """ZᵀZ, for a width below m."""
        if width > len(self._column_gram):
            self._column_gram = gram(self.columns(0, width).T)
        return self._column_gram[:width, :width]

    def row_gram(self, width: int) -> Floats:
        if not 0 <= self._gram_width <= width:
            self._column_gram = np.zeros((0, 0))
            self._row_gram, self._gram_width = np.zeros((self.rows, self.rows), order="F"), 0
        for _, block in self.blocks(self._gram_width, width):
            gram(block, add_to=self._row_gram)
        self._gram_width = width
        return self._row_gram

    def trace(self, width: int) -> float:
        if width < self._trace_width:
            self._trace, self._trace_width = 0.0, 0
        for _, block in self.blocks(self._trace_width, width):
            self._trace += float(row_squares(block.T).sum())
        self._trace_width = width
        return self._trace

    def weight_blocks(self, fits: Sequence[Fit]) -> Iterator[WeightBlock]:
        widths = np.repeat([fit.width for fit in fits], self.outputs)
        by_dual = np.repeat([fit.dual is not None for fit in fits], self.outputs)
        duals = np.hstack([self.targets[:, :0], *(f.dual for f in fits if f.dual is not None)])
        for place, block, explained in self._blocks(0, fits[-1].width):
            positions = np.arange(place.start, place.stop)
            first = int(np.searchsorted(widths, place.start, side="right"))
            weights = np.zeros((len(positions), len(widths) - first), order="F")
            weights[:, by_dual[first:]] = product(block.T, duals[:, by_dual[:first].sum() :])
            weights *= positions[:, None] < widths[first:]
            for index, fit in enumerate(fits[first // self.outputs :]):
                if fit.weights is not None:
                    part = fit.weights[place]
                    weights[: len(part), index * self.outputs : (index + 1) * self.outputs] = part
            kept = place.start < self._count
            indices = self._indices[place] if kept else positions + self._seen - self._count
            yield WeightBlock(indices, weights, product(explained, weights), row_squares(weights.T))

    def _blocks(self, start: int, stop: int) -> Iterator[tuple[slice, Floats, Floats]]:
        while start < stop:
            if start < self._count:
                place = slice(start, min(start + BLOCK, stop, self._count))
                yield place, self._kept[:, place], self._explained[:, place]
            else:
                place, skipped = slice(start, min(start + BLOCK, stop)), self._seen - self._count
                reduced, explained = self._reduce(start + skipped, place.stop + skipped)
                yield place, np.asfortranarray(reduced), explained
            start = place.stop


class KernelDesign(Design):
    """Infinitely many columns, of which only ZZᵀ is known. Its one width is called m."""

    def __init__(self, basis: KernelBasis, X: Floats, Y: Floats) -> None:
        super().__init__(basis, X, Y)
        half = np.empty((len(X), self.rows), order="F")
        self._explained = np.empty((self.free.count, len(X)))
        for start in range(0, len(X), BLOCK):
            place = slice(start, min(start + BLOCK, len(X)))
            reduced, self._explained[:, place] = self._reduce(start, place.stop)
            half[place] = reduced.T
        self._gram = np.asfortranarray(self.free.remove(half)[0]) if self.rows else half[:0]

    def width(self, size: float) -> int:
        return self.rows

    def row_gram(self, width: int) -> Floats:
        return self._gram

    def trace(self, width: int) -> float:
        return float(self._gram.trace())

    def weight_blocks(self, fits: Sequence[Fit]) -> Iterator[WeightBlock]:
        duals = np.hstack([fit.dual for fit in fits if fit.dual is not None])
        squares = np.maximum((duals * product(self._gram, duals)).sum(axis=0), 0)
        weights = self.free.embed(duals)
        for start in range(0, len(weights), BLOCK):
            part = weights[start : start + BLOCK]
            explained = product(self._explained[:, start : start + BLOCK], part)
            yield WeightBlock(start + np.arange(len(part)), part, explained, squares * (start == 0))
