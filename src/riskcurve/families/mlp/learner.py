"""One net with its data: the engine trains it, and NumPy measures it."""

import math

import numpy as np

from riskcurve.arrays import Array
from riskcurve.data.splits import Split, Splits
from riskcurve.families.mlp.engine import Recipe, Trainer
from riskcurve.families.mlp.network import Layers, Network, cross_entropy, squared_hinge
from riskcurve.measures.risk import risks

PRODUCTS_AT_ONCE = 2e9  # of a weight and a row, in one call of the engine


class NetLearner:
    def __init__(self, start: Layers, splits: Splits, recipe: Recipe, seed: int) -> None:
        self._recipe = recipe
        self._splits = {
            name: (split := getattr(splits, name))._replace(X=split.X.astype(np.float32))
            for name in ("train", "validation", "test")
        }
        X, Y, labels, _ = self._splits["train"]
        self._centre, self._spread = np.zeros(1), 1.0
        if labels is None:
            # The default rate must suit a target in any unit.
            self._centre, self._spread = Y.mean(axis=0), math.sqrt(Y.var(axis=0).mean()) or 1.0
            Y = (Y - self._centre) / self._spread
        elif recipe.loss == "squared_hinge":
            self._centre, self._spread = np.array([0.5]), 0.5  # from ±1 to one-hot
        self._trainer = Trainer(start, X, Y, recipe, seed)
        products = len(X) * sum(weights.size for weights, _ in start)
        self.epochs_at_once = int(np.clip(PRODUCTS_AT_ONCE / products, 1, 1000))

    def train(self, epochs: int, rate: float) -> tuple[Array, Array]:
        return self._trainer.train(epochs, rate)

    def weights(self) -> Layers:
        return self._trainer.layers()

    def training_error(self, weights: Layers) -> float:
        return self._risks("train", weights)["train_error"]

    def validation_loss(self, weights: Layers) -> float:
        return self._risks("validation", weights)["validation_loss"]

    def network(self, weights: Layers) -> Network:
        recipe = self._recipe
        return Network(weights, recipe.activation, recipe.output, self._centre, self._spread)

    def risks(self, weights: Layers) -> dict[str, float]:
        """The risks on every split that has rows."""
        names = [name for name, split in self._splits.items() if len(split.X)]
        return {key: risk for name in names for key, risk in self._risks(name, weights).items()}

    def live_units(self, weights: Layers) -> int:
        return self.network(weights).live_units(self._splits["train"].X)

    def _risks(self, name: str, weights: Layers) -> dict[str, float]:
        split: Split = self._splits[name]
        network = self.network(weights)
        logits = network.logits(split.X)
        found = risks(name, split.Y - network.predictions(logits), split)
        if self._recipe.loss == "squared":
            return found | {f"{name}_loss": found[f"{name}_mse"]}
        loss = cross_entropy if self._recipe.loss == "cross_entropy" else squared_hinge
        return found | {f"{name}_loss": loss(logits, split.Y)}
