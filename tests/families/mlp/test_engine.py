"""The compiled engine against PyTorch, and its promises about repeatability and the cache."""

import copy
import dataclasses
import itertools
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from riskcurve.families.mlp import engine
from riskcurve.families.mlp.engine import Recipe, Trainer, batch_order
from riskcurve.families.mlp.engine.epochs import DENSE, NARROW, SPARSE
from riskcurve.families.mlp.engine.simd import LANES

SEED = 7
BASE = Recipe("relu", "linear", "squared", "sgd", momentum=0.9, batch_size=64, l1=0, l2=0)
ACTIVATIONS = ["relu", "sigmoid", "tanh"]
OBJECTIVES = [
    ("linear", "squared"),
    ("linear", "squared_hinge"),
    ("softmax", "squared"),
    ("softmax", "cross_entropy"),
]

both_optimizers = pytest.mark.parametrize("optimizer", ["sgd", "adam"])
every_objective = pytest.mark.parametrize(("output", "loss"), OBJECTIVES)


@pytest.fixture(params=[DENSE, SPARSE, NARROW], ids=["dense", "sparse", "narrow"])
def path(request, monkeypatch):
    """Force each of the first layer's paths in turn, whatever would be fastest."""
    monkeypatch.setattr(engine.trainer, "_choose_path", lambda *_: request.param)
    return request.param


def recipe(**changes):
    return dataclasses.replace(BASE, **changes)


def problem(path, widths=(21,), n=203, columns=37, outputs=10, classes=True):
    """Return layers, X and Y. The default sizes are multiples of nothing that the kernels use."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, columns))
    if path == NARROW:  # Its first layer must fit in one vector.
        widths = (widths[0] % LANES or LANES, *widths[1:])
    if path != DENSE:
        X *= 3 * (rng.random(X.shape) < 0.1)
        X[n // 2] = X[:, 4:12] = 0
    Y = X @ rng.normal(size=(columns, outputs)) / np.sqrt(columns)
    if classes:
        Y = np.eye(outputs)[Y.argmax(axis=1)]
    layers = [
        (np.float32(rng.normal(size=(a, b)) / np.sqrt(a)), np.float32(rng.normal(size=b) / 10))
        for a, b in itertools.pairwise([columns, *widths, outputs])
    ]
    return layers, np.float32(X), np.float32(Y)


def flat(layers):
    return np.concatenate([array.ravel() for layer in layers for array in layer])


def train_in_torch(layers, X, Y, recipe, epochs, rate):
    """Train in float64, so that all of any difference is the engine's."""
    net = [[torch.tensor(a, dtype=torch.float64, requires_grad=True) for a in x] for x in layers]
    parameters = list(itertools.chain(*net))
    if recipe.optimizer == "sgd":
        optimizer = torch.optim.SGD(parameters, rate, momentum=recipe.momentum)
    else:
        optimizer = torch.optim.Adam(parameters, rate)
    X, Y = torch.tensor(X).double(), torch.tensor(Y).double()
    losses, mistakes = np.zeros(epochs), np.zeros(epochs, int)
    for epoch in range(epochs):
        for batch in torch.tensor(batch_order(SEED, epoch, len(X))).split(recipe.batch_size):
            f, y = X[batch], Y[batch]
            for weights, biases in net[:-1]:
                f = getattr(torch, recipe.activation)(f @ weights + biases)
            f = f @ net[-1][0] + net[-1][1]
            if recipe.loss == "cross_entropy":
                loss = torch.nn.functional.cross_entropy(f, y)
            elif recipe.loss == "squared_hinge":
                loss = (torch.relu(1 - (2 * y - 1) * f) ** 2).mean() / 2
            else:
                loss = ((f.softmax(1) if recipe.output == "softmax" else f) - y).square().mean()
            penalty = sum(recipe.l1 * w.abs().sum() + recipe.l2 * (w * w).sum() for w, _ in net)
            optimizer.zero_grad()
            (loss + penalty).backward()
            optimizer.step()
            losses[epoch] += loss.item() * len(batch) / len(X)
            mistakes[epoch] += (f.argmax(1) != y.argmax(1)).sum().item()
    return [[a.detach().numpy() for a in layer] for layer in net], losses, mistakes


def assert_matches_torch(layers, X, Y, recipe):
    rate = 0.1 if recipe.optimizer == "sgd" else 0.003
    trainer = Trainer(layers, X, Y, recipe, SEED)
    losses, mistakes = trainer.train(2, rate)
    expected, expected_losses, expected_mistakes = train_in_torch(layers, X, Y, recipe, 2, rate)
    assert np.abs(flat(expected) - flat(layers)).max() > 1e-3
    for found, wanted, start in zip(
        *(itertools.chain(*net) for net in (trainer.layers(), expected, layers)), strict=True
    ):
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-5)
        # The lower layers of a deep sigmoid net move so little that 1e-5 alone would miss a fault.
        assert np.abs(found - wanted).max() < 0.1 * np.abs(wanted - start).max()
    np.testing.assert_allclose(losses, expected_losses, rtol=1e-5)
    np.testing.assert_array_equal(mistakes, expected_mistakes)


@both_optimizers
@every_objective
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("widths", [(21,), (35, 9), (19, 33, 16, 50, 12)], ids=len)
def test_every_recipe_matches_torch(path, optimizer, output, loss, activation, widths):
    settings = recipe(activation=activation, output=output, loss=loss, optimizer=optimizer)
    assert_matches_torch(*problem(path, widths), settings)


@pytest.mark.parametrize("width", [1, 2, 6, 11, 15, 16, 17, 32, 48, 53, 65, 100, 300])
def test_every_width_matches_torch(path, width):
    assert_matches_torch(*problem(path, (width, width)), recipe(activation="tanh"))


@both_optimizers
@pytest.mark.parametrize("batch_size", [5, 256, 257, 599, 600, 10**12])
def test_every_batch_size_matches_torch(path, optimizer, batch_size):
    settings = recipe(activation="tanh", optimizer=optimizer, batch_size=batch_size, momentum=0.5)
    assert_matches_torch(*problem(path, (21, 9), n=600), settings)


@both_optimizers
@pytest.mark.parametrize(("l1", "l2"), [(0.003, 0), (0, 0.02), (0.003, 0.02)])
def test_penalties_match_torch(path, optimizer, l1, l2):
    layers, X, Y = problem(path, (21, 9), n=600)
    layers[0][0][4:12] = 0  # The penalty has no slope here.
    assert_matches_torch(layers, X, Y, recipe(optimizer=optimizer, l1=l1, l2=l2, batch_size=280))


@every_objective
@pytest.mark.parametrize("outputs", [2, 16, 17, 70])
def test_any_number_of_classes_matches_torch(path, output, loss, outputs):
    settings = recipe(output=output, loss=loss, momentum=0.99, batch_size=16)
    assert_matches_torch(*problem(path, outputs=outputs), settings)


@pytest.mark.parametrize("outputs", [1, 3, 20])
def test_regression_matches_torch(path, outputs):
    assert_matches_torch(*problem(path, outputs=outputs, classes=False), BASE)


@both_optimizers
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("units", [1, 2, 3, 4])
def test_a_thin_layer_above_a_wide_one_matches_torch(optimizer, activation, units):
    settings = recipe(activation=activation, optimizer=optimizer, batch_size=270, l2=0.01)
    arguments = problem(DENSE, (35, units, 50), n=600, outputs=units, classes=False)
    assert_matches_torch(*arguments, settings)


@pytest.mark.parametrize(("n", "columns"), [(1, 1), (3, 2), (50, 784)])
def test_every_extreme_table_matches_torch(path, n, columns):
    layers, _, _ = problem(path, n=n, columns=columns)
    _, X, Y = problem(DENSE, n=n, columns=columns)  # Even full rows must work on every path.
    assert_matches_torch(layers, X, Y, recipe(activation="tanh"))


def test_inputs_that_are_all_zero_match_torch(path):
    layers, X, Y = problem(path)
    trainer = Trainer(layers, 0 * X, Y, BASE, SEED)
    trainer.train(2, 0.1)
    expected, _, _ = train_in_torch(layers, 0 * X, Y, BASE, 2, 0.1)
    np.testing.assert_allclose(flat(trainer.layers()), flat(expected), rtol=0, atol=1e-5)


@every_objective
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_saturated_units_give_the_right_loss(activation, output, loss):
    layers, X, Y = problem(DENSE)
    layers = [(300 * weights, biases) for weights, biases in layers]
    settings = recipe(activation=activation, output=output, loss=loss)
    losses, _ = Trainer(layers, X, Y, settings, SEED).train(1, 0)
    np.testing.assert_allclose(losses, train_in_torch(layers, X, Y, settings, 1, 0)[1], rtol=1e-5)


@pytest.mark.parametrize(
    ("columns", "filled", "width", "expected"),
    [
        (784, 200, LANES, NARROW),
        (784, 200, LANES + 1, SPARSE),
        (784, 784, 1, NARROW),
        (784, 784, LANES, DENSE),
        (40, 40, 1, DENSE),
    ],
)
def test_the_inputs_and_the_width_choose_the_path(columns, filled, width, expected):
    layers, X, Y = problem(DENSE, (width,), columns=columns)
    X[:, filled:] = 0
    assert Trainer(layers, X, Y, BASE, SEED)._net.path == expected


def test_tied_outputs_predict_the_first_class():
    layers, X, Y = problem(DENSE, outputs=20)
    silent = [(0 * weights, 0 * biases) for weights, biases in layers]
    _, mistakes = Trainer(silent, X, Y, BASE, SEED).train(1, 0)
    assert mistakes[0] == np.sum(Y.argmax(axis=1) != 0)


def test_a_new_rate_keeps_the_velocity_gained_at_the_old_one():
    layers, X, Y = problem(DENSE)
    trainer = Trainer(layers, X, Y, recipe(batch_size=len(X)), SEED)
    trainer.train(1, 0.1)
    first = flat(trainer.layers())
    trainer.train(1, 0)
    coasted = flat(trainer.layers()) - first
    np.testing.assert_allclose(coasted, BASE.momentum * (first - flat(layers)), atol=1e-6)


@both_optimizers
def test_splitting_calls_or_copying_the_trainer_changes_no_bit(path, optimizer):
    arguments = (*problem(path, (21, 9), n=600), recipe(optimizer=optimizer, batch_size=270))
    whole, split = Trainer(*arguments, SEED), Trainer(*arguments, SEED)
    history = whole.train(7, 0.01)
    parts = [split.train(epochs, 0.01) for epochs in (1, 0, 2)]
    split = pickle.loads(pickle.dumps(split))
    parts.append(split.train(4, 0.01))
    assert split.epoch == whole.epoch == 7
    np.testing.assert_array_equal(np.concatenate(parts, axis=1), history)
    np.testing.assert_array_equal(flat(split.layers()), flat(whole.layers()))


def test_the_trainer_shares_no_memory_with_its_caller(path):
    layers, X, Y = problem(path, (16,), columns=32, outputs=16)
    start = copy.deepcopy(layers)
    trainer, twin = (Trainer(layers, X, Y, BASE, SEED) for _ in range(2))
    copied = trainer.layers()
    twin.train(1, 0.1)
    X[:] = Y[:] = 0
    trainer.train(1, 0.1)
    np.testing.assert_array_equal(flat(trainer.layers()), flat(twin.layers()))
    np.testing.assert_array_equal(flat(layers), flat(start))
    np.testing.assert_array_equal(flat(copied), flat(start))


def test_the_type_and_order_of_the_arrays_change_no_bit(path):
    layers, X, Y = problem(path, columns=36)
    other = np.asfortranarray(X, np.float64)
    other.flags.writeable = False
    plain = Trainer(layers, X, Y, BASE, SEED)
    odd = Trainer(layers, other, Y.astype(int), BASE, np.uint64(SEED))
    np.testing.assert_array_equal(odd.train(2, np.float32(0.5)), plain.train(2, 0.5))


def test_batch_order_is_a_fair_shuffle_that_depends_on_seed_and_epoch():
    keys = list(itertools.product([0, 1, 2**63 - 1], range(3)))
    orders = [batch_order(seed, epoch, 100) for seed, epoch in keys]
    assert all(sorted(order) == list(range(100)) for order in orders)
    assert len({tuple(order) for order in orders}) == len(keys)
    np.testing.assert_array_equal(batch_order(0, 0, 100), orders[0])
    draws = [batch_order(SEED, epoch, 4) for epoch in range(24_000)]
    _, counts = np.unique(draws, axis=0, return_counts=True)
    assert len(counts) == 24
    assert np.abs(counts - 1000).max() < 5 * np.sqrt(1000)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", ["squared", "squared_hinge"])
def test_divergence_shows_in_the_loss(path, activation, loss):
    trainer = Trainer(*problem(path), recipe(activation=activation, loss=loss), SEED)
    losses, _ = trainer.train(30, 1e4)
    assert not np.isfinite(losses[-10:]).any()


@every_objective
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_no_activation_or_loss_swallows_nan(path, output, loss, activation):
    layers, X, Y = problem(path)
    layers[0][1][-1] = np.nan
    settings = recipe(activation=activation, output=output, loss=loss, batch_size=len(X))
    losses, mistakes = Trainer(layers, X, Y, settings, SEED).train(1, 0.1)
    assert np.isnan(losses[0])
    assert mistakes[0] == len(X)


@pytest.mark.skipif(not engine.simd._IS_X86, reason="only x86 is slow on denormals")
def test_denormals_are_flushed_in_training_and_only_there(path):
    layers, X, Y = problem(path)
    X[:, 4:12] = 0
    trainer = Trainer(layers, X, Y, recipe(momentum=0, l2=1), SEED)
    trainer.train(1000, 0.1)
    # The penalty shrinks the weights of empty columns for ever, down to the smallest normal floats.
    idle = np.abs(trainer.layers()[0][0][4:12])
    tiny = np.finfo(np.float32).smallest_normal
    assert idle.max() < 100 * tiny
    assert np.all((idle == 0) | (idle >= tiny))
    assert tiny / np.float32(4) > 0


@pytest.mark.parametrize(
    "changes",
    [{"activation": "gelu"}, {"loss": "cross_entropy"}, {"optimizer": "lbfgs"}, {"batch_size": 0}],
)
def test_a_bad_recipe_is_refused(changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        recipe(**changes)


def test_shapes_that_do_not_join_are_refused():
    layers, X, Y = problem(DENSE)
    for arguments, message in [
        ((layers, X[:, 1:], Y), "shapes"),
        ((layers, X, Y[:, 1:]), "shapes"),
        ((layers[::-1], X, Y), "shapes"),
        (([], X, Y), "shapes"),
        ((layers, X[1:], Y), "X and Y"),
        ((layers, X, Y[:, 0]), "X and Y"),
        ((layers, X[:0], Y[:0]), "empty"),
    ]:
        with pytest.raises(ValueError, match=message):
            Trainer(*arguments, BASE, SEED)


# Other processes


def start_python(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *arguments],
        env={k: v for k, v in (os.environ | environment).items() if v is not None},
        stdout=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return output


# A CPU without these features could not run the code for them.
NARROWER_CPUS = [("generic", "")]
if "+avx512f" in engine.simd._FEATURES:
    NARROWER_CPUS.append(("haswell", "+avx,+avx2,+fma"))


@pytest.mark.parametrize(("name", "features"), NARROWER_CPUS)
def test_narrower_vectors_match_torch_too(name, features):
    arguments = ["-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "matches_torch"]
    finish(start_python(*arguments, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features))


TRAIN = """
import numpy as np
from riskcurve.families.mlp.engine import Recipe, Trainer
rng = np.random.default_rng(0)
layers = [(rng.normal(size=(a, b)), np.zeros(b)) for a, b in [(30, 40), (40, 3)]]
recipe = Recipe("tanh", "linear", "squared", "adam", 0, 32, 0, 0)
trainer = Trainer(layers, rng.normal(size=(99, 30)), rng.normal(size=(99, 3)), recipe, 0)
result = trainer.train(5, 0.01)[0].tobytes().hex()
"""
SHUFFLE = "from riskcurve.families.mlp.engine import batch_order; result = batch_order(0, 0, 20)"


def result_here(script):
    names = {}
    exec(script, names)
    return str(names["result"])


@dataclasses.dataclass
class Install:
    """A private copy of the engine, with a user's cache folder of its own."""

    folder: Path
    home: Path

    def start(self, script):
        return start_python(
            "-c",
            f"{script}\nprint(result)",
            PYTHONPATH=str(self.folder.parents[3]),
            HOME=str(self.home),
            XDG_CACHE_HOME=str(self.home),
            NUMBA_CACHE_DIR=None,
            NUMBA_DEBUG_CACHE="1",
        )

    def run(self, script):
        return finish(self.start(script))

    def make_read_only(self):
        # Permissions do not bind root, but a file where the folder should be stops everyone.
        (self.folder / "__pycache__").touch()


@pytest.fixture
def install(tmp_path):
    folder = tmp_path / "site/riskcurve/families/mlp/engine"
    shutil.copytree(Path(engine.__file__).parent, folder, ignore=shutil.ignore_patterns("__pyc*"))
    for package in folder.parents[:3]:
        (package / "__init__.py").touch()
    return Install(folder, tmp_path / "home")


def test_workers_on_a_read_only_install_compile_once_and_agree_bit_for_bit(install):
    install.make_read_only()
    outputs = [finish(worker) for worker in [install.start(TRAIN) for _ in range(3)]]
    assert sum("data saved" in output for output in outputs) == 1
    assert sum("data loaded" in output for output in outputs) == 2
    assert {output.splitlines()[-1] for output in outputs} == {result_here(TRAIN)}


def test_the_engine_runs_with_nowhere_to_cache(install):
    install.make_read_only()
    install.home.touch()
    assert install.run(SHUFFLE).strip() == result_here(SHUFFLE)


def test_an_edit_to_any_source_file_recompiles(install):
    assert "data saved" in install.run(SHUFFLE)
    assert "data loaded" in install.run(SHUFFLE)
    with (install.folder / "simd.py").open("a") as source:
        source.write("# edited\n")
    assert "data saved" in install.run(SHUFFLE)
