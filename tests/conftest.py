import numpy as np
import pytest

from riskcurve.cli import dispatch

STUDY = """
title = "A small study"
repeats = 2

[data]
source = "data.npz"

[model]
family = "relu_features"

[sweep]
features = [5, 20, 69, 200]
"""


@pytest.fixture
def regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 6))
    return X, np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=100)


@pytest.fixture
def classes():
    rng = np.random.default_rng(1)
    labels = np.arange(150) % 3
    return 1.5 * np.eye(8)[labels] + rng.normal(size=(150, 8)), np.array(["a", "b", "c"])[labels]


@pytest.fixture
def study(tmp_path, monkeypatch, regression):
    """A study file beside its data, in the working folder."""
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", X=regression[0], y=regression[1])
    (tmp_path / "small.toml").write_text(STUDY)
    return tmp_path / "small.toml"


@pytest.fixture
def command(capsys):
    """Run the command line, and return its status, output and errors."""

    def run(*arguments):
        status = dispatch(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run
