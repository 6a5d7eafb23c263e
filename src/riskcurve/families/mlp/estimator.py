"""The `mlp` family as a scikit-learn estimator."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.model_selection import train_test_split

from riskcurve.data.settings import TaskKind
from riskcurve.data.splits import DEFAULT_SHARES
from riskcurve.errors import InputError
from riskcurve.families.estimator import Estimator
from riskcurve.families.mlp.model import Activation, Loss, Optimizer, Output
from riskcurve.families.mlp.protocol import Stop


class MLP(Estimator):
    """A net with `depth` hidden layers of `width` units, trained in float32.

    It minimises the mean `loss` plus l1·Σ|w| + l2·Σw². The rate is multiplied by `decay` after
    every `decay_every` epochs. With `reuse`, a wider net grows from this estimator's last fit.
    A fit sets `layers_`, `epochs_run_`, `stopped_`, `live_units_` and `weight_norm_`.
    """

    family = "mlp"

    def __init__(
        self,
        width: int = 64,
        *,
        depth: int = 1,
        epochs: int = 6000,
        activation: Activation = "relu",
        output: Output | None = None,
        loss: Loss = "squared",
        optimizer: Optimizer = "sgd",
        learning_rate: float = 0.01,
        momentum: float = 0.95,
        batch_size: int | Literal["full"] = 256,
        decay: float = 0.9,
        decay_every: int = 500,
        l1: float = 0.0,
        l2: float = 0.0,
        stop: Stop = "never",
        patience: int = 100,
        reuse: bool = False,
        reuse_until: float | None = None,
        new_weight_std: float = 0.1,
        task: TaskKind | None = None,
        random_state: Any = None,
    ) -> None:
        self.width, self.depth, self.epochs = width, depth, epochs
        self.activation, self.output, self.loss = activation, output, loss
        self.optimizer, self.learning_rate, self.momentum = optimizer, learning_rate, momentum
        self.batch_size, self.decay, self.decay_every = batch_size, decay, decay_every
        self.l1, self.l2, self.stop, self.patience = l1, l2, stop, patience
        self.reuse, self.reuse_until, self.new_weight_std = reuse, reuse_until, new_weight_std
        self.task, self.random_state = task, random_state

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """The validation stop watches `X_val` and `y_val`, or else a tenth of the rows."""
        if (X_val is None) != (y_val is None):
            raise InputError("pass both X_val and y_val, or neither")
        train, seed = self._rows(X, y, reset=True), self._seed()
        validation = train if X_val is None else self._rows(X_val, y_val, reset=False)
        if X_val is None and self.stop == "validation":
            rows, share = np.arange(len(train.X)), DEFAULT_SHARES["validation"]
            parts = train_test_split(rows, test_size=share, random_state=seed % 2**32)
            train, validation = map(train.take, parts)
        return self._fit(train, validation, seed)
