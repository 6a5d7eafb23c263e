"""The training protocol: the schedule and the stops, over anything that can train some epochs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from riskcurve.arrays import Array

Weights = TypeVar("Weights")
Stop = Literal["never", "zero_error", "validation"]
Reason = Literal["epochs", "zero_error", "validation", "diverged"]


class Learner(Protocol[Weights]):
    epochs_at_once: int  # the most that one call may train, so that Ctrl-C is heard

    def train(self, epochs: int, rate: float) -> tuple[Array, Array]:
        """Each epoch's mean loss and count of mistakes, as its batches saw them."""

    def weights(self) -> Weights:
        """A copy of the current weights."""

    def training_error(self, weights: Weights) -> float: ...

    def validation_loss(self, weights: Weights) -> float: ...


@dataclass(frozen=True)
class Rules:
    learning_rate: float
    decay: float
    decay_every: int
    stop: Stop
    patience: int

    def rate(self, epoch: int) -> float:
        """The rate of an epoch, counting from 0."""
        return self.learning_rate * self.decay ** (epoch // self.decay_every)


class Pause(NamedTuple, Generic[Weights]):
    """What training gives if it is allowed so many epochs."""

    epochs_run: int
    reason: Reason
    current: Weights
    kept: Weights  # under the validation stop the best so far, and otherwise the current ones
    kept_epoch: int


def train(
    learner: Learner[Weights], rules: Rules, limits: Sequence[int]
) -> Iterator[Pause[Weights]]:
    """Train once, and yield what each of the ascending limits on the epochs would give alone."""
    epoch, best_epoch, best_loss, best = 0, 0, math.inf, learner.weights()
    reason: Reason = "epochs"
    for limit in limits:
        while epoch < limit and reason == "epochs":
            until_decay = rules.decay_every - epoch % rules.decay_every
            most = learner.epochs_at_once if rules.stop == "never" else 1
            losses, mistakes = learner.train(
                min(most, until_decay, limit - epoch), rules.rate(epoch)
            )
            if not (finite := np.isfinite(losses)).all():
                epoch, reason = epoch + int(finite.argmin()) + 1, "diverged"
                break
            epoch += len(losses)
            # The batches' own count is free, but later steps of the epoch may undo it.
            if rules.stop == "zero_error" and not mistakes[-1]:
                if learner.training_error(learner.weights()) == 0:
                    reason = "zero_error"
            elif rules.stop == "validation":
                weights = learner.weights()
                if (loss := learner.validation_loss(weights)) < best_loss:
                    best_epoch, best_loss, best = epoch, loss, weights
                elif epoch - best_epoch >= rules.patience:
                    reason = "validation"
        current = learner.weights()
        if rules.stop == "validation" and reason != "diverged":
            yield Pause(epoch, reason, current, best, best_epoch)
        else:
            yield Pause(epoch, reason, current, current, epoch)


def milestones(epochs: int) -> list[int]:
    """0, 1, 2, 3, 5, 7, 10, 15, 20, 30, ... up to `epochs`: evenly spread on a log axis."""
    every = {
        int(step * 10**power) for power in range(len(str(epochs))) for step in (1, 1.5, 2, 3, 5, 7)
    }
    return sorted(each for each in every | {0} if each <= epochs)
