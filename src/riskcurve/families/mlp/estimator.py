"""The `mlp` family as a scikit-learn estimator."""

from typing import Any, Literal, cast

from riskcurve.data.settings import TaskKind
from riskcurve.families.mlp.model import Activation
from riskcurve.families.mlp.network import Layers, Network
from riskcurve.families.nets.estimator import NetEstimator
from riskcurve.families.nets.model import Loss, Optimizer, Output
from riskcurve.families.nets.protocol import Stop


class MLP(NetEstimator):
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
        device: str = "cpu",
        task: TaskKind | None = None,
        random_state: Any = None,
    ) -> None:
        self.width, self.depth, self.epochs = width, depth, epochs
        self.activation, self.output, self.loss = activation, output, loss
        self.optimizer, self.learning_rate, self.momentum = optimizer, learning_rate, momentum
        self.batch_size, self.decay, self.decay_every = batch_size, decay, decay_every
        self.l1, self.l2, self.stop, self.patience = l1, l2, stop, patience
        self.reuse, self.reuse_until, self.new_weight_std = reuse, reuse_until, new_weight_std
        self.device, self.task, self.random_state = device, task, random_state

    @property
    def layers_(self) -> Layers:
        """The weights (inputs, outputs) and the biases of each layer."""
        return cast(Network, self.function_).layers
