"""The linear families: each names a basis, and all run on the one path solver."""

import math
from abc import abstractmethod
from collections.abc import Collection, Hashable, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Split, Splits, count_distinct
from riskcurve.errors import InputError
from riskcurve.families.linear import bases, path
from riskcurve.families.linear.design import Design
from riskcurve.families.model import Cost, Model, Outcome, State, Trained
from riskcurve.measures import FIT
from riskcurve.measures.risk import risks
from riskcurve.settings import Count, CountOrInf, NonNegative, Positive, Whole, must_be

FLOPS = 5e10  # of one core, roughly


def _ascending(ends: list[float]) -> list[float]:
    if not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
        raise ValueError
    return ends


Interval = Annotated[list[float], AfterValidator(_ascending)]


class PathModel(Model):
    """Minimises Σ‖y − f(x)‖² + ridge·‖w‖² over the first `size` columns of a basis."""

    ridge: NonNegative | Literal["loo"] = must_be('a number from 0, or "loo"', 0.0)

    measures: ClassVar = ("loo",)
    columns: ClassVar = ("rank", "ridge_used")

    @abstractmethod
    def size(self, inputs: int) -> float:
        """The number of penalised columns."""

    @abstractmethod
    def basis(self, X: Floats, seed: int) -> bases.Basis:
        """The basis for these training inputs."""

    def squared_scale(self) -> float:
        """The square of the factor by which the model multiplies the basis's columns."""
        return 1.0

    def batch(self) -> Hashable:
        rest = self.model_dump(exclude={"ridge", *self.capacities})
        return repr(rest), math.isinf(self.size(1))

    @classmethod
    def cost(cls, models: Sequence[Self], shape: Shape, measures: Collection[str]) -> Cost:
        n, held_out = shape.train, shape.validation + shape.test
        sizes = [size if (size := each.size(shape.inputs)) < math.inf else n for each in models]
        top, tuned = max(sizes), any(each.ridge == "loo" for each in models)
        order = min(n, top)
        factors = min(sum((min(size, n) / max(order, 1)) ** 3 for size in sizes), 10) * order**3 / 3
        if tuned or "loo" in measures:
            factors = (17 if tuned else 1) * (2 * factors + n * order**2)
        columns = 2 * (n + held_out) * top * (shape.inputs + shape.outputs * len(sizes) / 2)
        passes = 6e-9 * (n + held_out) * (top + shape.outputs * len(sizes) * (17 if tuned else 1))
        entries = n * min(top, 2 * n) + 3 * order * n + (n + held_out) * shape.inputs
        return Cost(
            passes + 3e-4 * len(sizes), (columns + n * top * order + factors) / FLOPS, 8 * entries
        )

    @classmethod
    def run(
        cls,
        models: Sequence[Self],
        splits: Splits,
        seed: int,
        measures: Collection[str],
        parent: State | None,
    ) -> list[Outcome]:
        train, validation, test = splits.train, splits.validation, splits.test
        requests = [model._request(train.X.shape[1]) for model in models]
        design = models[0]._design(train, seed, max(size for size, _ in requests))
        held_out = np.vstack([validation.X, test.X]) if len(validation.X) else test.X
        # Equal inputs get equal outputs, so fitting the distinct ones is all that a model can do.
        most = min(design.width(max(size for size, _ in requests)), design.rows) + design.free.rank
        interpolating_rank = count_distinct(train.X, most + 1) - design.free.rank
        outcomes: list[Outcome] = [{} for _ in models]
        for index, solution in path.solve_path(design, requests, held_out, "loo" in measures):
            fit, scale = solution.fit, models[index].squared_scale()
            on_validation, on_test = np.split(solution.predictions, [len(validation.X)])
            values: dict[str, Any] = {"weight_norm": solution.norm / math.sqrt(scale)}
            for name, residuals, split in (
                ("train", fit.residuals, train),
                ("validation", validation.Y - on_validation, validation),
                ("test", test.Y - on_test, test),
            ):
                if found := risks(name, residuals, split):
                    values |= found | {f"{name}_loss": found[f"{name}_mse"]}
            known = fit.rank is not None
            values["rank"] = None if fit.rank is None else fit.rank + max(design.free.rank - 1, 0)
            values["interpolates"] = (fit.rank or 0) >= interpolating_rank if known else None
            values["ridge_used"] = models[index]._ridge_used(fit.ridge)
            outcomes[index][FIT] = values
            if "loo" in measures and fit.left_out is not None:
                outcomes[index]["loo"] = risks("loo", fit.left_out, train)
        return outcomes

    def fit(self, splits: Splits, seed: int, parent: State | None) -> Trained:
        request = self._request(splits.shape.inputs)
        design = self._design(splits.train, seed, request.size)
        (fit,) = path.fit_requests(design, [request], loo=False)
        function = path.as_function(design, fit, request.size)
        return Trained(function, {"ridge": self._ridge_used(fit.ridge)})

    def _request(self, inputs: int) -> path.Request:
        ridge = self.ridge if self.ridge == "loo" else self.ridge / self.squared_scale()
        return path.Request(self.size(inputs), ridge)

    def _ridge_used(self, solved_with: float) -> float:
        return solved_with * self.squared_scale() if self.ridge == "loo" else self.ridge

    def _design(self, train: Split, seed: int, size: float) -> Design:
        basis = self.basis(train.X, seed)
        if math.isinf(size):
            assert isinstance(basis, bases.RandomBasis)
            basis = bases.KernelBasis(basis.intercept, basis, train.X.copy())
        return path.make_design(basis, train.X, train.Y, size)


class FeatureModel(PathModel):
    intercept: bool = must_be("true or false", True)

    capacities: ClassVar = ("features",)

    def n_params(self, shape: Shape) -> float:
        return (self.size(shape.inputs) + self.intercept) * shape.outputs


class LinearModel(FeatureModel):
    features: Count | None = must_be("a whole number from 1", None)

    estimator: ClassVar = "riskcurve:Linear"

    def size(self, inputs: int) -> float:
        return self.features or inputs

    def basis(self, X: Floats, seed: int) -> bases.Basis:
        return bases.InputColumns(self.intercept)

    def check(self, shape: Shape) -> None:
        if self.size(shape.inputs) > shape.inputs:
            raise InputError(
                f"features is {self.features}, but the data has only {shape.inputs} columns"
            )

    def largest(self, shape: Shape) -> float:
        return shape.inputs


class RandomFeatureModel(FeatureModel):
    features: CountOrInf = must_be("a whole number from 1, or inf", 100)

    def size(self, inputs: int) -> float:
        return self.features

    def largest(self, shape: Shape) -> float:
        return math.inf


class ReluModel(RandomFeatureModel):
    bias: bool = must_be("true or false", True)

    estimator: ClassVar = "riskcurve:ReluFeatures"

    def basis(self, X: Floats, seed: int) -> bases.Basis:
        return bases.ReluBasis(self.intercept, seed, self.bias)


class FourierModel(RandomFeatureModel):
    bandwidth: Positive | Literal["median"] = must_be('a positive number, or "median"', "median")

    estimator: ClassVar = "riskcurve:FourierFeatures"

    def basis(self, X: Floats, seed: int) -> bases.Basis:
        bandwidth = bases.median_distance(X) if self.bandwidth == "median" else self.bandwidth
        return bases.FourierBasis(self.intercept, seed, bandwidth)

    def squared_scale(self) -> float:
        return 1.0 if math.isinf(self.features) else 2 / self.features


class PolynomialModel(PathModel):
    """A polynomial in each input, summed."""

    degree: Whole = must_be("a whole number from 0", 3)
    penalty: Literal["curvature", "coefficients"] = must_be(
        '"curvature" or "coefficients"', "curvature"
    )
    domain: Interval | None = must_be("two ascending numbers, such as [0, 1]", None)

    capacities: ClassVar = ("degree",)
    estimator: ClassVar = "riskcurve:Polynomial"

    def n_params(self, shape: Shape) -> float:
        return (1 + self.degree * shape.inputs) * shape.outputs

    def size(self, inputs: int) -> float:
        return (self.degree - self._frees_lines()) * inputs

    def basis(self, X: Floats, seed: int) -> bases.Basis:
        if not self._frees_lines():
            return bases.PowerBasis(True)
        low, high = np.array(self.domain or (X.min(axis=0), X.max(axis=0)))
        return bases.CurvatureBasis(True, (low + high) / 2, np.where(high > low, high - low, 2) / 2)

    def batch(self) -> Hashable:
        return super().batch(), self._frees_lines()

    def _frees_lines(self) -> bool:
        return self.penalty == "curvature" and self.degree > 0
