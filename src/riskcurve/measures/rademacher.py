"""A lower estimate of the Rademacher complexity, equation 2 of Oneto, Ridella and Anguita (2022).

That is E sup (2/n)·Σ σᵢ·ℓ(f(xᵢ), yᵢ) over random signs σ. The supremum is not convex, so it is
taken over a few candidates: fits that try to be right where σᵢ = −1 and wrong where σᵢ = +1.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from riskcurve import seeds
from riskcurve.arrays import Array, Floats
from riskcurve.data.splits import Split, Splits, one_hot
from riskcurve.measures.measure import Measure, Refit, Values, estimate
from riskcurve.measures.risk import bounded_losses

PUSH = 2  # how far a regression's targets move, in units of the loss's scale
FEW_ROWS = 10  # up to here, a closed form goes through every vector of signs
# In a weighted fit, these make the pushed rows use only the freedom that the others leave.
FAR, FAINT = 1e5, 1e-7


class Trials(NamedTuple):
    signs: Array  # (draws, n); the second half is the first negated, which cancels their count
    targets: Floats  # (draws, candidates, n, K)

    @property
    def exhaustive(self) -> bool:
        return bool(len(self.signs) == 2 ** self.signs.shape[1])


class Rademacher(Measure):
    columns: ClassVar = ("rademacher",)

    def trials(self, train: Split, seed: int, cheap: bool = False) -> Trials:
        (n, outputs), random = train.Y.shape, seeds.generator(seed, "rademacher")
        pairs = max(self.refits // (6 if train.labels is None else 2), 1)
        if (cheap and n <= FEW_ROWS) or 2 ** (n - 1) <= pairs:
            wrong = np.arange(2 ** (n - 1))[:, None] >> np.arange(n) & 1
        else:
            wrong = random.integers(2, size=(pairs, n))
        wrong = np.vstack([wrong, 1 - wrong])
        if train.labels is None:
            either = random.choice([-1, 1], size=wrong.shape)
            pushes = np.stack([wrong, -wrong, either * wrong], axis=1)
            return Trials(2 * wrong - 1, train.Y + PUSH * train.loss_scale * pushes[..., None])
        labels = (train.labels + wrong * random.integers(1, outputs, wrong.shape)) % outputs
        return Trials(2 * wrong - 1, one_hot(labels, outputs)[:, None])

    def by_refits(self, refit: Refit, splits: Splits, seed: int) -> list[Values]:
        train = splits.train
        trials = self.trials(train, seed)

        def reached(signs: Array, Y: Floats) -> Floats:
            labels = None if train.labels is None else Y.argmax(axis=1)
            return _sums(signs, refit(train._replace(Y=Y, labels=labels), train.X), train)

        best = [
            np.max([reached(signs, Y) for Y in candidates], axis=0)
            for signs, candidates in zip(*trials, strict=True)
        ]
        return [_mean_of_pairs(each, trials) for each in np.transpose(best)]

    def from_fits(
        self, trials: Trials, fitted: Floats, train: Split, span: Floats | None = None
    ) -> Values:
        """`fitted` has the shape of the trials' targets.

        `span` is an orthonormal basis (n, rank) of all that the model can output on these rows.
        """
        best = _sums(trials.signs[:, None], fitted, train).max(axis=1)
        if span is not None and span.size:
            wrong = (trials.signs > 0)[..., None]
            weights, centre = np.where(wrong, FAINT, 1.0), fitted.mean(axis=(0, 1))
            Q, R = np.linalg.qr(weights * span)
            wanted = weights * (train.Y - centre + wrong * FAR * train.loss_scale)
            pushed = centre + span @ np.linalg.solve(R, Q.mT @ wanted)
            best = np.maximum(best, _sums(trials.signs, pushed, train))
        return _mean_of_pairs(best, trials)


def _sums(signs: Array, fitted: Floats, train: Split) -> Floats:
    sums: Floats = 2 * (signs * bounded_losses(train.Y - fitted, train)).mean(axis=-1)
    return sums


def _mean_of_pairs(best: Floats, trials: Trials) -> Values:
    pairs = best.reshape(2, -1).mean(axis=0)
    # Any one function scores 0 on a pair, so that much is always within reach.
    return estimate("rademacher", np.maximum(pairs, 0), len(pairs) if trials.exhaustive else np.inf)
