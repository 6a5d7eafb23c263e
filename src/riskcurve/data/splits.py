"""One repeat's disjoint training, validation and test rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskcurve import seeds
from riskcurve.arrays import Array, Floats
from riskcurve.data.dataset import Dataset
from riskcurve.data.dealing import Dealing, deal, generator
from riskcurve.data.raw import take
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
    recalled: tuple[str, ...] = ()  # the names of the classes, if each one's recall is wanted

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
    classes: Array | None = None
    encoder: Callable[[Floats], Floats] | None = None  # of a table's coded rows
    raw: Any = None  # the rows as they were given, if X holds only their numbers

    def as_given(self, X: Floats) -> Any:
        """Inputs for a user's own code, which is free to change them."""
        if self.raw is not None:
            return take(self.raw, X)
        return X.astype(np.float32 if self.input_type == "float32" else np.float64)

    def unscale(self, X: Floats) -> Floats:
        return X if self.scaling is None else X * self.scaling[1] + self.scaling[0]

    def some_test_rows(self, count: int, seed: int) -> Split:
        return self.test.take(seeds.generator(seed, "test").permutation(len(self.test.X))[:count])

    @property
    def shape(self) -> Shape:
        X, Y, labels = self.train[:3]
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
    """Under a splitter or a split by group, single repeats may have other sizes."""
    if settings.label_noise and dataset.classes is None:
        raise InputError(f"data.label_noise needs classes, and {dataset.name} is a regression")
    pool = dataset.parts["train"]
    outputs = pool.y.shape[1] if dataset.classes is None else len(dataset.classes)
    sizes = _held_out_sizes(dataset, settings)
    taken = {part: size for part, size in sizes.items() if part not in dataset.parts and size}
    if dataset.holds_out_once(settings):
        del taken["validation"]
    spare = len(pool.y) - sum(taken.values())
    if dataset.dealing.folds:
        spare -= len(pool.y) - sum(map(len, dataset.dealing.folds[0]))
    train = spare if settings.train_size is None else _count(settings.train_size, len(pool.y))
    if isinstance(settings.train_size, float) and train == spare + 1:
        train = spare  # three fractions that add up to 1 may each round up
    if not 1 <= train <= spare:
        asked = "" if settings.train_size is None else f"data.train_size is {train:,} rows, but "
        held = " and ".join(f"{part}_size takes {size:,}" for part, size in taken.items())
        detail = f" (it has {len(pool.y):,}; {held})" if taken else ""
        raise InputError(f"{asked}{dataset.name} leaves {max(spare, 0):,} rows to train on{detail}")
    counts = train, sizes["validation"], sizes["test"], dataset.inputs, outputs
    return Shape(*counts, dataset.task, dataset.input_shape)


def rows_to_train_on(dataset: Dataset, shape: Shape) -> int:
    """The rows that are left once the other splits have taken theirs."""
    taken = sum(getattr(shape, part) for part in DEFAULT_SHARES if part not in dataset.parts)
    return max(len(dataset.parts["train"].y) - int(taken), shape.train)


def draw_splits(
    dataset: Dataset, settings: DataSettings, seed: int, repeat: int, spare: int = 0
) -> Splits:
    """A smaller training set is a prefix of a larger one, and the other two splits stay fixed."""
    shape = split_shape(dataset, settings)
    drawn = {}
    for part, rows in _rows(dataset, settings, shape, (seed, repeat), spare).items():
        X, y = dataset.parts[part if part in dataset.parts else "train"]
        X, y = X[rows], y[rows]
        inputs = X.toarray() if hasattr(X, "toarray") else X
        inputs = inputs if dataset.divisor == 1 else inputs / np.float64(dataset.divisor)
        inputs = np.asarray(inputs, dtype=np.float64, order="C")
        if dataset.classes is None:
            drawn[part] = Split(inputs, np.asarray(y, dtype=np.float64), None)
            continue
        if part == "train" and settings.label_noise:
            y = _with_noise(y, shape.outputs, settings.label_noise, seeds.derive(seed, repeat))
        recalled = map(str, dataset.classes if dataset.imbalanced and part == "test" else ())
        drawn[part] = Split(inputs, one_hot(y, shape.outputs), y, recalled=tuple(recalled))
    pool = drawn["train"]
    end = shape.train if spare else len(pool.X)
    drawn |= {"train": pool.take(slice(end)), "spare": pool.take(slice(end, None))}
    train, scaling, encoder = drawn["train"].X, None, None
    if dataset.coding is not None:
        encoder = dataset.coding.encoder(train, settings.scale is not False)
        drawn = {part: split._replace(X=encoder(split.X)) for part, split in drawn.items()}
    elif settings.scale:
        mean, spread = train.mean(axis=0), np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1)
        drawn = {part: split._replace(X=(split.X - mean) / spread) for part, split in drawn.items()}
        scaling = mean, spread
    if dataset.classes is None:
        targets = drawn[
            "validation" if shape.validation > 1 and "validation" in drawn else "train"
        ].Y
        scale = settings.loss_scale or float(np.sqrt(targets.var(axis=0).mean())) or 1.0
        drawn = {part: split._replace(loss_scale=scale) for part, split in drawn.items()}
    unchanged = dataset.divisor == 1 and not (scaling or encoder)
    return Splits(
        drawn["train"],
        drawn.get("validation", drawn["test"]),
        drawn["test"],
        drawn["spare"],
        scaling,
        dataset.oracle,
        dataset.input_shape,
        dataset.parts["train"].X.dtype.name if unchanged else "float64",
        dataset.classes,
        encoder,
        dataset.raw,
    )


def _rows(
    dataset: Dataset, settings: DataSettings, shape: Shape, draw: tuple[int, int], spare: int
) -> dict[str, Array | slice]:
    """Each split's rows: in the part that was given for it, or else in the training pool."""
    sizes = {"test": shape.test, "validation": shape.validation, "train": shape.train + spare}
    if dataset.holds_out_once(settings):
        del sizes["validation"]
    rows: dict[str, Array | slice] = {part: slice(size) for part, size in sizes.items()}
    stratify, dealing = dataset.classes is not None, dataset.dealing
    for home, (_, y) in dataset.parts.items():
        wanted = {
            part: size
            for part, size in sizes.items()
            if size and (part if part in dataset.parts else "train") == home
        }
        random = generator(*draw, home)
        if home == "train" and (fold := dealing.fold(draw[1])):
            inside, rows[held := _fold_part(dataset)] = fold
            del wanted[held]
            if settings.train_size is None:
                wanted["train"] = len(inside) - wanted.get("validation", 0)
            rows["train"] = inside
            if len(wanted) > 1 or settings.train_size is not None:
                dealt = deal(y[inside], stratify, Dealing(), wanted, random)
                rows |= {part: inside[each] for part, each in dealt.items()}
        # A part that is used whole keeps its order, unless its size is set.
        elif wanted and (
            wanted.get(home) != len(y) or getattr(settings, f"{home}_size") is not None
        ):
            rows |= deal(y, stratify, dealing if home == "train" else Dealing(), wanted, random)
    return rows


def _fold_part(dataset: Dataset) -> str:
    """The split that a splitter's held-out rows make."""
    return "validation" if "test" in dataset.parts else "test"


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


def _held_out_sizes(dataset: Dataset, settings: DataSettings) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for part, share in DEFAULT_SHARES.items():
        size = getattr(settings, f"{part}_size")
        available = len(dataset.parts.get(part, dataset.parts["train"]).y)
        if (folds := dataset.dealing.folds) and part == _fold_part(dataset):
            if size is not None or part in dataset.parts:
                raise InputError(f"cv decides the {part} rows, so leave out {part} and {part}_size")
            size = len(folds[0][1])
        elif size is None and part in dataset.parts:
            size = available
        elif size is None and folds:
            size = sizes["test"]
        elif size is None and part == "validation" and dataset.spare_validation is not None:
            size = dataset.spare_validation
        elif size is None:
            # As scikit-learn would round, taking the test rows first and these from the rest.
            first = DEFAULT_SHARES["test"] if part == "validation" else 0
            size = math.ceil(
                round((available - math.ceil(round(first * available, 6))) * share / (1 - first), 6)
            )
        sizes[part] = _count(size, available)
        if sizes[part] > available:
            raise InputError(
                f"data.{part}_size is {sizes[part]:,} rows, "
                f"but {dataset.name} has {available:,} to draw from"
            )
    return sizes


def _count(size: float, available: int) -> int:
    return size if isinstance(size, int) else max(round(size * available), int(size > 0))


def _with_noise(labels: Array, classes: int, share: float, seed: int) -> Array:
    """Mislabel one random row in each run of 1/share, so that every prefix has that share."""
    edges = np.round(np.arange(int(len(labels) * share) + 2) / share)
    place, shift = seeds.generator(seed, "noise").random((len(edges) - 1, 2)).T
    rows = edges[:-1] + np.floor(place * np.diff(edges))
    inside = rows < len(labels)
    noisy = labels.copy()
    noisy[rows[inside].astype(np.intp)] += 1 + (shift[inside] * (classes - 1)).astype(np.intp)
    return noisy % classes
