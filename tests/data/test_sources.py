import gzip
import random
import sys

import numpy as np
import pytest

from riskcurve import InputError
from riskcurve.data.drawing import draw_splits
from riskcurve.data.settings import DataSettings
from riskcurve.data.sources import Datasets


def splits(source, **settings):
    data = DataSettings(source=str(source), **settings)
    return draw_splits(Datasets()[data], data, 0, 0)


def idx(array):
    sizes = b"".join(size.to_bytes(4) for size in array.shape)
    return bytes([0, 0, 8, array.ndim]) + sizes + array.astype("u1").tobytes()


@pytest.fixture
def images(tmp_path):
    pixels, labels = np.arange(240).reshape(40, 2, 3), np.arange(40) % 2
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(pixels)))
    (tmp_path / "TRAIN-labels.idx1-ubyte").write_bytes(idx(labels))
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(idx(pixels[:5] + 1))
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(idx(labels[:5]))
    return tmp_path


def test_mnist_ships_whole():
    drawn = splits("mnist")
    assert drawn.shape == (59_000, 1000, 10_000, 784, 10, "classification", (28, 28))
    assert drawn.test.labels[:5].tolist() == [7, 2, 1, 0, 4]
    assert drawn.train.X.mean() == pytest.approx(0.1307, abs=1e-3)


def test_an_idx_folder_gives_pixels_from_0_to_1(images):
    drawn = splits(images)
    assert drawn.shape == (36, 4, 5, 6, 2, "classification", (2, 3))
    np.testing.assert_allclose(drawn.test.X[0], np.arange(1, 7) / 255)


@pytest.mark.parametrize("name", ["train-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte"])
def test_a_truncated_or_missing_idx_file_is_named(images, name):
    (images / name).write_bytes((images / name).read_bytes()[:-2])
    with pytest.raises(InputError, match=f"{name} is truncated"):
        splits(images)
    (images / name).unlink()
    with pytest.raises(InputError, match=name.removesuffix(".gz")):
        splits(images)


def test_given_splits_are_used_whole_and_in_order(tmp_path, regression):
    X, y = regression
    np.savez(tmp_path / "a.npz", x_TRAIN=X[:60], Y_train=y[:60], X_test=X[60:], y_test=y[60:])
    drawn = splits(tmp_path / "a.npz")
    np.testing.assert_array_equal(drawn.train.X, X[:60])
    np.testing.assert_array_equal(drawn.test.Y[:, 0], y[60:])
    assert not len(drawn.validation.X)


def test_a_test_source_replaces_the_test_rows(tmp_path, regression):
    X, y = regression
    np.savez(tmp_path / "a.npz", X=X, y=y)
    np.savez(tmp_path / "b.npz", X=X[:7] + 1, y=y[:7])
    drawn = splits(tmp_path / "a.npz", test_source=str(tmp_path / "b.npz"))
    assert drawn.shape[:3] == (90, 10, 7)
    np.testing.assert_array_equal(drawn.test.X, X[:7] + 1)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": np.ones((9, 2))}, "must hold X and y"),
        ({"X": np.ones((9, 2)), "y": np.arange(8.0)}, "9 rows, but y has 8"),
        ({"X": np.ones((9, 2)), "y": np.full(9, np.inf)}, "y has infinity"),
        ({"X": np.ones((9, 2), complex), "y": np.arange(9)}, "real numbers"),
        ({"X": np.ones((9, 2), object), "y": np.arange(9)}, "unsafe to load"),
        ({"X": [[1]], "y": [1], "X_tset": [[1]], "y_tset": [1]}, "did you mean 'x_test'"),
    ],
)
def test_a_bad_archive_names_its_fault(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        splits(tmp_path / "a.npz")


def test_mnist1d_is_generated_without_touching_the_global_generators():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    dataset = Datasets()[DataSettings(source="mnist1d")]
    assert [rows.X.shape for rows in dataset.parts.values()] == [(5000, 40), (12_000, 40)]
    assert dataset.classes.tolist() == list(range(10))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_mnist1d_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mnist1d.data", None)
    with pytest.raises(InputError, match=r"riskcurve\[mnist1d\]"):
        Datasets()[DataSettings(source="mnist1d")]
