"""A perceptron that PyTorch trains and evaluates, in place of the engine."""

from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from riskcurve.arrays import Array
from riskcurve.families.mlp.learner import LayerTrainer, MlpLearner
from riskcurve.families.mlp.network import Layers
from riskcurve.families.torch.evaluator import Evaluator
from riskcurve.families.torch.modules import arrays_of, load
from riskcurve.families.torch.trainer import Trainer

if TYPE_CHECKING:
    from riskcurve.families.mlp.model import MlpModel


class Perceptron(nn.Module):
    def __init__(self, layers: Layers, activation: str) -> None:
        super().__init__()
        self.activation = getattr(torch, activation)
        self.count = len(layers)
        for name, array in _named(layers).items():
            self.register_parameter(name, nn.Parameter(torch.tensor(array)))

    def forward(self, values: Tensor) -> Tensor:
        for index in range(self.count):
            weights, biases = getattr(self, f"weights{index}"), getattr(self, f"biases{index}")
            values = torch.addmm(biases, self.activation(values) if index else values, weights)
        return values


class PerceptronTrainer(Trainer):
    def layers(self) -> Layers:
        arrays = list(arrays_of(self.module).values())
        return list(zip(arrays[::2], arrays[1::2], strict=True))


class DeviceLearner(MlpLearner):
    def logits(self, part: str, weights: Layers) -> Array:
        load(self._evaluator.module, _named(weights))
        return self._evaluator.logits(self._tensors[part])

    def _new_trainer(self, model: "MlpModel", seed: int) -> LayerTrainer:
        module = Perceptron(self.start, model.activation).to(model.device)
        flat = replace(self._splits, input_shape=(), input_type="float32")
        self._evaluator = Evaluator.of(module, flat, model, seed)
        self._tensors = {part: self._evaluator.tensor(X) for part, X in self._inputs.items()}
        return PerceptronTrainer(module, self._tensors["train"], self._targets, model, seed)


def _named(layers: Layers) -> dict[str, Array]:
    return {
        f"{kind}{index}": array
        for index, layer in enumerate(layers)
        for kind, array in zip(("weights", "biases"), layer, strict=True)
    }
