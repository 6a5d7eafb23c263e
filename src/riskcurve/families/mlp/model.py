"""The `mlp` family. Its defaults are the naive protocol of Almeida's thesis."""

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Splits
from riskcurve.errors import InputError
from riskcurve.families.mlp import network, protocol
from riskcurve.families.mlp.network import Layers
from riskcurve.families.model import Cost, Model, Outcome, Refitter, State, Trained, Trial
from riskcurve.measures import FIT, LEARNING, STATE
from riskcurve.measures.measure import Measure, Values
from riskcurve.settings import Count, CountOrInf, NonNegative, Positive, Whole, must_be
from riskcurve.threads import blas_threads

if TYPE_CHECKING:
    from riskcurve.families.mlp.learner import NetLearner

Activation = Literal["relu", "sigmoid", "tanh"]
Output = Literal["linear", "softmax"]
Loss = Literal["squared", "cross_entropy", "squared_hinge"]
Optimizer = Literal["sgd", "adam"]

# A regression interpolates once it leaves less than this share of the targets' variance.
INTERPOLATING_SHARE = 1e-4
NEW_WEIGHT_STD = 0.1
SECONDS_PER_PRODUCT = 1.5e-11  # of a weight and a row, forwards and backwards, roughly


class MlpModel(Model):
    """`depth` hidden layers of `width` units each."""

    width: Count = must_be("a whole number from 1", 64)
    depth: Annotated[int, Field(ge=1, le=1000)] = must_be("a whole number from 1 to 1000", 1)
    epochs: Whole = must_be("a whole number from 0", 6000)
    activation: Activation = must_be('"relu", "sigmoid" or "tanh"', "relu")
    output: Output | None = must_be('"linear" or "softmax"', None)
    loss: Loss = must_be('"squared", "cross_entropy" or "squared_hinge"', "squared")
    optimizer: Optimizer = must_be('"sgd" or "adam"', "sgd")
    learning_rate: Positive = must_be("a positive number", 0.01)
    momentum: Annotated[float, Field(ge=0, lt=1)] = must_be("a number from 0 to below 1", 0.95)
    batch_size: Count | Literal["full"] = must_be('a whole number from 1, or "full"', 256)
    decay: Annotated[float, Field(gt=0, le=1)] = must_be("a factor above 0, up to 1", 0.9)
    decay_every: Count = must_be("a whole number of epochs from 1", 500)
    l1: NonNegative = must_be("a number from 0", 0.0)
    l2: NonNegative = must_be("a number from 0", 0.0)
    stop: protocol.Stop = must_be('"never", "zero_error" or "validation"', "never")
    patience: Count = must_be("a whole number of epochs from 1", 100)
    reuse: bool = must_be("true or false", False)
    reuse_until: CountOrInf | None = must_be("a width from 1, or inf", None)
    new_weight_std: NonNegative = must_be("a number from 0", NEW_WEIGHT_STD)

    capacities: ClassVar = ("width", "depth", "epochs")
    usual_grids: ClassVar = {"depth": [1, 2, 3, 4, 6, 8], "epochs": protocol.milestones(10_000)[1:]}
    remedies: ClassVar = {"early stopping": {"stop": "validation"}}
    columns: ClassVar = (
        "initial_weight_norm",
        "distance_from_start",
        "live_units",
        "epochs_run",
        "kept_epoch",
    )
    estimator: ClassVar = "riskcurve:MLP"

    @property
    def trained_loss(self) -> str:
        return self.loss

    @property
    def reuses(self) -> bool:
        return self.reuse

    def n_params(self, shape: Shape) -> float:
        return sum((fan_in + 1) * units for fan_in, units in pairwise(self._sizes(shape)))

    def spelled_out(self, shape: Shape) -> tuple[int, Self]:
        output = self.output or ("softmax" if self.loss == "cross_entropy" else "linear")
        phase, rules = 0, dict[str, object](output=output, reuse_until=None)
        if self.reuse_until is not None and self.width <= self.reuse_until:
            stop = "zero_error" if shape.task == "classification" else "never"
            rules |= {"reuse": True, "stop": stop}
        elif self.reuse_until is not None:
            phase, rules = 1, rules | {"reuse": False, "decay": 1.0, "stop": "never"}
            rules["new_weight_std"] = NEW_WEIGHT_STD  # unused here, so arms that vary it share nets
        return phase, self.model_copy(update=rules)

    def check(self, shape: Shape) -> None:
        for key, usual in (("loss", "squared"), ("output", "linear")):
            if shape.task == "regression" and (value := getattr(self, key)) != usual:
                raise InputError(f'{key} = "{value}" needs classes, and this is a regression')
        if shape.task == "regression" and self.stop == "zero_error":
            raise InputError('stop = "zero_error" needs classes, and this is a regression')
        if (self.loss, self.output) in (("cross_entropy", "linear"), ("squared_hinge", "softmax")):
            raise InputError(f'loss = "{self.loss}" cannot have output = "{self.output}"')
        if self.stop == "validation" and not shape.validation:
            raise InputError('stop = "validation" needs validation rows; set data.validation_size')

    def check_parent(self, parent: Model) -> None:
        if not (
            isinstance(parent, MlpModel)
            and parent.width < self.width
            and parent.depth == self.depth
        ):
            raise InputError(
                "reuse grows a net, so each net must be wider than the one before it and as deep; "
                "make width the first list of the sweep"
            )

    def batch(self) -> Hashable:
        return self.all_but("epochs")

    @classmethod
    def cost(cls, models: Sequence[Self], shape: Shape, measures: Sequence[Measure]) -> Cost:
        model, epochs = models[0], max(each.epochs for each in models)
        rows = shape.train + shape.validation + shape.test
        params = model.model_copy(update={"width": max(model.width, 16)}).n_params(shape)
        each_epoch = shape.train + shape.validation * (model.stop == "validation")
        products = params * (epochs * each_epoch + (len(models) + 20) * rows)
        return Cost(
            SECONDS_PER_PRODUCT * products + 0.01, 0, 48 * params + 20 * rows * shape.inputs
        )

    @classmethod
    def run(
        cls, models: Sequence[Self], trial: Trial, measures: Sequence[Measure]
    ) -> list[Outcome]:
        # One thread makes the same roundings whatever the number of workers.
        with blas_threads(1):
            found = dict(models[0]._outcomes(trial, {each.epochs for each in models}))
        return [found[each.epochs] for each in models]

    @classmethod
    def refitter(cls, models: Sequence[Self], first: Trial, fits: Sequence[Values]) -> Refitter:
        limits = sorted({each.epochs for each in models})

        def refit(trial: Trial, X: Floats) -> tuple[Floats, Sequence[State]]:
            predictions, states = {}, {}
            with blas_threads(1):
                start, learner = models[0]._begin(trial)
                pauses = protocol.train(learner, models[0]._rules(), limits)
                for limit, pause in zip(limits, pauses, strict=True):
                    predictions[limit] = learner.network(pause.kept)(X)
                    if pause.reason == "diverged":
                        predictions[limit][:] = math.nan
                    states[limit] = _handed_on(start, pause) if trial.keeps_state else {}
            order = [each.epochs for each in models]
            return np.stack([predictions[each] for each in order]), [states[each] for each in order]

        return refit

    def fit(self, trial: Trial) -> Trained:
        with blas_threads(1):
            start, learner = self._begin(trial)
            (pause,) = protocol.train(learner, self._rules(), [self.epochs])
            values = _described(learner, start, pause)
        function, failure = learner.network(pause.kept), None
        if pause.reason == "diverged":
            failure = (
                f"training diverged in epoch {pause.epochs_run}; "
                "scale the inputs or lower learning_rate"
            )
        return Trained(function, values | {"layers": pause.kept}, _handed_on(start, pause), failure)

    def _outcomes(self, trial: Trial, limits: set[int]) -> Iterator[tuple[int, Outcome]]:
        start, learner = self._begin(trial)
        milestones = protocol.milestones(max(limits))
        pauses, history = sorted({*limits, *milestones}), dict[int, Values]()
        for limit, pause in zip(
            pauses, protocol.train(learner, self._rules(), pauses), strict=True
        ):
            epoch, diverged = pause.epochs_run, pause.reason == "diverged"
            if diverged:
                now = dict.fromkeys(history[0], math.nan)
            else:
                now = history.get(epoch) or learner.risks(pause.current)
            if limit in milestones:
                history[epoch] = now
            if limit not in limits:
                continue
            values = now if pause.kept is pause.current else learner.risks(pause.kept)
            values = values | _described(learner, start, pause)
            values["interpolates"] = _interpolates(values, trial.splits)
            curve = [{"epoch": at, **risks} for at, risks in (history | {epoch: now}).items()]
            outcome: Outcome = {FIT: values, LEARNING: {"rows": curve}}
            if trial.keeps_state:
                outcome[STATE + FIT] = _handed_on(start, pause)
            yield limit, outcome

    def _begin(self, trial: Trial) -> tuple[Layers, "NetLearner"]:
        # Numba is slow to import, and planning a study does without it.
        from riskcurve.families.mlp.engine import Recipe
        from riskcurve.families.mlp.learner import NetLearner

        splits, seed, parent, _ = trial
        sizes = self._sizes(splits.shape)
        if parent is None:
            start = network.glorot_layers(sizes, seed)
        else:
            smaller = network.from_arrays(parent)
            start = network.grown_layers(smaller, sizes, self.new_weight_std, seed)
        assert self.output is not None
        batch = splits.shape.train if self.batch_size == "full" else self.batch_size
        recipe = Recipe(
            self.activation,
            self.output,
            self.loss,
            self.optimizer,
            self.momentum,
            batch,
            self.l1,
            self.l2,
        )
        return start, NetLearner(start, splits, recipe, seed)

    def _rules(self) -> protocol.Rules:
        return protocol.Rules(
            self.learning_rate, self.decay, self.decay_every, self.stop, self.patience
        )

    def _sizes(self, shape: Shape) -> list[int]:
        return [shape.inputs, *[self.width] * self.depth, shape.outputs]


def _handed_on(start: Layers, pause: protocol.Pause[Layers]) -> Values:
    """A diverged net hands on the weights that it was given, so that its chain goes on."""
    return network.to_arrays(start if pause.reason == "diverged" else pause.kept)


def _described(learner: "NetLearner", start: Layers, pause: protocol.Pause[Layers]) -> Values:
    lost = pause.reason == "diverged"
    return {
        "weight_norm": None if lost else network.weight_norm(pause.kept),
        "initial_weight_norm": network.weight_norm(start),
        "distance_from_start": None if lost else network.distance(pause.kept, start),
        "live_units": None if lost else learner.live_units(pause.kept),
        "epochs_run": pause.epochs_run,
        "kept_epoch": pause.kept_epoch,
        "stopped": pause.reason,
    }


def _interpolates(risks: Values, splits: Splits) -> bool:
    if splits.train.labels is not None:
        return bool(risks["train_error"] == 0)
    return bool(risks["train_mse"] <= INTERPOLATING_SHARE * splits.train.Y.var(axis=0).mean())
