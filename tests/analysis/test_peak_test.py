import itertools

import numpy as np
import pytest
from scipy import stats

from riskcurve.analysis.intervals import Differences, log_risks
from riskcurve.analysis.peak_test import MARGIN, confirm, survey


@pytest.mark.parametrize(("repeats", "cut"), [(2, 0), (9, 0), (10, 1), (15, 2), (40, 7)])
def test_intervals_match_a_plain_trimmed_t(repeats, cut):
    values = np.random.default_rng(repeats).standard_t(3, size=repeats)
    padded = np.random.default_rng(0).permutation(np.r_[values, np.full(4, np.nan)])
    middle = np.sort(values)[cut : repeats - cut]
    winsorised = np.r_[[middle[0]] * cut, middle, [middle[-1]] * cut]
    error = np.sqrt(winsorised.var() * repeats / (len(middle) * (len(middle) - 1)))
    expected = stats.t.interval(0.9, len(middle) - 1, middle.mean(), error)
    assert np.ravel(Differences.of(padded[:, None]).bounds(0.05)) == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [3, 5, 8, 10, 15, 20])
@pytest.mark.parametrize("freedom", [2, 100])
def test_bounds_are_wrong_no_more_often_than_they_say(repeats, freedom):
    values = np.random.default_rng(0).standard_t(freedom, size=(repeats, 20_000))
    assert 0.03 < (Differences.of(values).bounds(0.05)[0] > 0).mean() < 0.056


def test_one_repeat_or_none_bounds_nothing():
    low, high = Differences.of(np.array([[1.0, np.nan]])).bounds(0.05)
    assert (low == -np.inf).all()
    assert (high == np.inf).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_survey_doubts_what_a_search_over_all_triples_does(seed):
    rng = np.random.default_rng(seed)
    logs = 0.05 * rng.normal(size=8) + 0.03 * rng.normal(size=(5, 8))

    def may_exceed(top, foot):
        test = stats.ttest_1samp(logs[:, top] - logs[:, foot], MARGIN, alternative="less")
        return test.pvalue > 0.025

    triples = itertools.combinations(range(8), 3)
    doubted = {j for i, j, k in triples if may_exceed(j, i) and may_exceed(j, k)}
    assert set(survey(logs, range(1, 7), 0.05).doubts) == doubted


def test_a_bump_just_over_the_margin_is_rarely_cleared():
    rng = np.random.default_rng(0)
    truth = np.array([0, 1.01 * MARGIN, 0])
    cleared = [
        not survey(truth + 0.02 * rng.normal(size=(5, 3)), [1], 0.05).doubts for _ in range(2000)
    ]
    assert np.mean(cleared) < 0.05


def test_four_fresh_repeats_never_confirm():
    logs = np.array([0, 3, 0]) + 0.01 * np.random.default_rng(0).normal(size=(6, 3))
    bump = survey(logs[:1], [1], 0.05).candidate
    assert confirm(logs[1:], bump, 0.05)[0]
    assert not confirm(logs[2:], bump, 0.05)[0]


def test_copies_of_a_repeat_count_once():
    risks = np.array([[1, 2, 3], [1, 2, 4], [1, 2 + 1e-9, 3], [np.nan, 2, 4], [2, np.inf, 3]])
    assert np.isfinite(log_risks(risks, 1e-9)).sum(axis=1).tolist() == [3, 3, 0, 0, 2]
