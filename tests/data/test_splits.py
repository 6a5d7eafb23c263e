import numpy as np
import pytest

from riskcurve.data.dataset import Source, make_dataset
from riskcurve.data.drawing import draw_splits
from riskcurve.data.settings import DataSettings

LABELS = np.repeat([0, 1, 2], [600, 300, 100])
NUMBERED = make_dataset(Source("rows", {"train": (np.arange(1000), LABELS)}), None)


def draw(seed, repeat=0, **settings):
    return draw_splits(NUMBERED, DataSettings(source="rows", **settings), seed, repeat)


def numbers(split):
    return split.X[:, 0].astype(int)


@pytest.mark.parametrize("seed", range(10))
def test_splits_are_disjoint_stratified_and_nested(seed):
    whole, small = draw(seed), draw(seed, train_size=50)
    parts = whole.train, whole.validation, whole.test
    assert [len(each.X) for each in parts] == [700, 100, 200]
    assert sorted(np.concatenate([numbers(each) for each in parts])) == list(range(1000))
    for part in (*parts, small.train):
        expected = len(part.X) * np.array([0.6, 0.3, 0.1])
        assert np.abs(np.bincount(part.labels) - expected).max() <= 2
        np.testing.assert_array_equal(part.labels, LABELS[numbers(part)])
    np.testing.assert_array_equal(small.train.X, whole.train.X[:50])
    np.testing.assert_array_equal(small.test.X, whole.test.X)
    assert set(numbers(draw(seed, repeat=1).test)) != set(numbers(whole.test))


@pytest.mark.parametrize("share", [0.01, 0.15, 0.7, 1.0])
def test_label_noise_moves_its_share_of_training_labels_alone(share):
    noisy = draw(0, label_noise=share)
    wrong = noisy.train.labels != LABELS[numbers(noisy.train)]
    assert abs(wrong.sum() - 700 * share) <= 1
    for part in (noisy.validation, noisy.test):
        np.testing.assert_array_equal(part.labels, LABELS[numbers(part)])
    prefix = draw(0, label_noise=share, train_size=90).train
    np.testing.assert_array_equal(prefix.labels, noisy.train.labels[:90])


def test_a_wrong_label_is_any_other_class_alike():
    train = draw(0, label_noise=1.0).train
    shifts = (train.labels - LABELS[numbers(train)]) % 3
    assert np.mean(shifts == 1) == pytest.approx(0.5, abs=0.06)


def test_scaling_is_learned_from_the_training_rows():
    raw, scaled = draw(0, train_size=20), draw(0, train_size=20, scale=True)
    np.testing.assert_allclose(scaled.test.X, (raw.test.X - raw.train.X.mean()) / raw.train.X.std())
