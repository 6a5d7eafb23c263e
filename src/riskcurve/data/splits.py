"""One repeat's disjoint training, validation and test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskcurve import seeds
from riskcurve.arrays import Array, Floats
from riskcurve.data.dataset import Dataset
from riskcurve.data.settings import DataSettings, TaskKind
from riskcurve.errors import InputError

DEFAULT_SHARES = {"test": 0.2, "validation": 0.1}


class Shape(NamedTuple):
    """All that can be known of a split without drawing it."""

    train: int
    validation: int
    test: int
    inputs: int
    outputs: int
    task: TaskKind
    input_shape: tuple[int, ...] = ()  # of one row as it was given, unless that was flat


class Split(NamedTuple):
    X: Floats  # (rows, inputs)
    Y: Floats  # (rows, outputs): targets, or one-hot classes
    labels: Array | None  # class numbers
    loss_scale: float = 1.0  # the residual at which a regression's bounded loss reaches 1

    def take(self, rows: Array | slice) -> "Split":
        labels = None if self.labels is None else self.labels[rows]
        return self._replace(X=self.X[rows], Y=self.Y[rows], labels=labels)

    def joined(self, other: "Split") -> "Split":
        X, Y = np.vstack([self.X, other.X]), np.vstack([self.Y, other.Y])
        labels = None if self.labels is None else np.r_[self.labels, other.labels]
        return self._replace(X=X, Y=Y, labels=labels)


@dataclass(frozen=True)
class Splits:
    train: Split
    validation: Split
    test: Split
    spare: Split | None = None  # the rows that a larger training set would add
    scaling: tuple[Floats, Floats] | None = None  # the mean and spread taken off the inputs
    oracle: Callable[[Floats], Floats] | None = None  # the true function of unscaled inputs
    input_shape: tuple[int, ...] = ()
    input_type: str = "float64"  # NumPy's name for the type in which the inputs were given

    def unscale(self, X: Floats) -> Floats:
        return X if self.scaling is None else X * self.scaling[1] + self.scaling[0]

    def some_test_rows(self, count: int, seed: int) -> Split:
        return self.test.take(seeds.generator(seed, "test").permutation(len(self.test.X))[:count])

    @property
    def shape(self) -> Shape:
        X, Y, labels, _ = self.train
        task: TaskKind = "regression" if labels is None else "classification"
        return Shape(
            len(X),
            len(self.validation.X),
            len(self.test.X),
            X.shape[1],
            Y.shape[1],
            task,
            self.input_shape,
        )


def split_shape(dataset: Dataset, settings: DataSettings) -> Shape:
    if settings.label_noise and dataset.classes is None:
        raise InputError(f"data.label_noise needs classes, and {dataset.name} is a regression")
    pool = dataset.parts["train"]
    sizes = {part: _held_out_size(dataset, settings, part) for part in DEFAULT_SHARES}
    taken = {part: size for part, size in sizes.items() if part not in dataset.parts and size}
    spare = len(pool.X) - sum(taken.values())
    train = spare if settings.train_size is None else _count(settings.train_size, len(pool.X))
    if isinstance(settings.train_size, float) and train == spare + 1:
        train = spare  # three fractions that add up to 1 may each round up
    if not 1 <= train <= spare:
        asked = "" if settings.train_size is None else f"data.train_size is {train:,} rows, but "
        held = " and ".join(f"{part}_size takes {size:,}" for part, size in taken.items())
        detail = f" (it has {len(pool.X):,}; {held})" if taken else ""
        raise InputError(f"{asked}{dataset.name} leaves {max(spare, 0):,} rows to train on{detail}")
    outputs = pool.y.shape[1] if dataset.classes is None else len(dataset.classes)
    return Shape(train, sizes["validation"], sizes["test"], pool.X.shape[1], outputs, dataset.task)


def rows_to_train_on(dataset: Dataset, shape: Shape) -> int:
    """The rows that are left once the other splits have taken theirs."""
    taken = sum(getattr(shape, part) for part in DEFAULT_SHARES if part not in dataset.parts)
    return int(len(dataset.parts["train"].X) - taken)


def draw_splits(
    dataset: Dataset, settings: DataSettings, seed: int, repeat: int, spare: int = 0
) -> Splits:
    """Test, validation and training rows are cut in that order from one shuffle.

    So a smaller training set is a prefix of a larger one, and the other two stay fixed.
    """
    shape = split_shape(dataset, settings)
    sizes = {"test": shape.test, "validation": shape.validation, "train": shape.train + spare}
    shuffles: dict[str, Array] = {}
    drawn = {}
    for part, size in sizes.items():
        home = part if part in dataset.parts else "train"
        X, y = dataset.parts[home]
        rows: Array | slice = slice(size)
        if size and (size < len(X) or getattr(settings, f"{part}_size") is not None):
            if home not in shuffles:
                random = seeds.generator(seed, repeat, "split", home)
                shuffles[home] = _shuffle(y, dataset.classes is not None, random)
            rows, shuffles[home] = np.split(shuffles[home], [size])
        inputs = X[rows] if dataset.divisor == 1 else X[rows] / np.float64(dataset.divisor)
        inputs, y = np.asarray(inputs, dtype=np.float64, order="C"), y[rows]
        if dataset.classes is None:
            drawn[part] = Split(inputs, np.asarray(y, dtype=np.float64), None)
            continue
        if part == "train" and settings.label_noise:
            y = _with_noise(y, shape.outputs, settings.label_noise, seeds.derive(seed, repeat))
        drawn[part] = Split(inputs, one_hot(y, shape.outputs), y)
    rest = drawn["train"].take(slice(shape.train, None))
    drawn |= {"train": drawn["train"].take(slice(shape.train)), "spare": rest}
    scaling = None
    if settings.scale:
        train = drawn["train"].X
        mean, spread = train.mean(axis=0), np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1)
        drawn = {part: split._replace(X=(split.X - mean) / spread) for part, split in drawn.items()}
        scaling = mean, spread
    if dataset.classes is None:
        targets = drawn["validation" if shape.validation > 1 else "train"].Y
        scale = settings.loss_scale or float(np.sqrt(targets.var(axis=0).mean())) or 1.0
        drawn = {part: split._replace(loss_scale=scale) for part, split in drawn.items()}
    return Splits(**drawn, scaling=scaling, oracle=dataset.oracle)


def one_hot(labels: Array, classes: int) -> Floats:
    return np.equal.outer(labels, np.arange(classes)).astype(np.float64)


def count_distinct(X: Array, enough: int) -> int:
    """The number of distinct rows, counted no further than `enough`."""
    seen = set()
    for row in X:
        seen.add(hash((row + 0.0).tobytes()))  # adding zero makes −0 into 0
        if len(seen) >= enough:
            break
    return len(seen)


def _held_out_size(dataset: Dataset, settings: DataSettings, part: str) -> int:
    size = getattr(settings, f"{part}_size")
    available = len(dataset.parts.get(part, dataset.parts["train"]).X)
    if size is None:
        if part in dataset.parts:
            return available
        if part == "validation" and dataset.spare_validation is not None:
            return dataset.spare_validation
        size = DEFAULT_SHARES[part]
    if (count := _count(size, available)) > available:
        raise InputError(
            f"data.{part}_size is {count:,} rows, but {dataset.name} has {available:,} to draw from"
        )
    return count


def _count(size: float, available: int) -> int:
    return size if isinstance(size, int) else max(round(size * available), int(size > 0))


def _shuffle(y: Array, stratify: bool, random: np.random.Generator) -> Array:
    """A random order of the rows, in which every stretch has the classes in proportion."""
    order = random.permutation(len(y))
    if not stratify:
        return order
    order = order[np.argsort(y[order], kind="stable")]
    counts = np.bincount(y)
    places = np.arange(len(y)) - np.repeat(np.cumsum(counts) - counts, counts)
    return order[np.argsort((places + random.random(len(y))) / np.repeat(counts, counts))]


def _with_noise(labels: Array, classes: int, share: float, seed: int) -> Array:
    """Mislabel one random row in each run of 1/share, so that every prefix has that share."""
    edges = np.round(np.arange(int(len(labels) * share) + 2) / share)
    place, shift = seeds.generator(seed, "noise").random((len(edges) - 1, 2)).T
    rows = edges[:-1] + np.floor(place * np.diff(edges))
    inside = rows < len(labels)
    noisy = labels.copy()
    noisy[rows[inside].astype(np.intp)] += 1 + (shift[inside] * (classes - 1)).astype(np.intp)
    return noisy % classes
