"""The measures against known answers, and on nets."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import riskcurve as rc
from riskcurve.data.drawing import draw_splits
from riskcurve.data.settings import DataSettings
from riskcurve.families.mlp.engine import Trainer


def test_stability_is_its_definition(regression):
    X, y = regression
    data = {"validation": (X[9:12], y[9:12]), "test": (X, y), "measures": ["stability"]}
    table = rc.sweep(rc.Linear(), X[:9], y[:9], over={"features": [6]}, **data).table

    def loss(rows, i):
        weights = np.linalg.lstsq(np.c_[X, np.ones(100)][rows], y[rows])[0]
        return min(1, (np.r_[X[i], 1] @ weights - y[i]) ** 2 / y[9:12].var())

    rows = np.arange(9)
    changes = [
        abs(loss(np.where(rows == i, z, rows), i) - loss(rows, i))
        for i, z in itertools.product(rows, range(9, 12))
    ]
    assert table["stability"][0] == pytest.approx(np.mean(changes))
    assert table["train_clipped"][0] == pytest.approx(np.mean([loss(rows, i) for i in rows]))


@pytest.mark.parametrize(
    ("name", "column"),
    [("loo", "loo_mse"), ("stability", "stability"), ("effective_params", "effective_params")],
)
def test_a_budgeted_estimate_is_within_its_standard_error(regression, name, column):
    model, over = rc.Linear(ridge=1.0), {"features": [6]}
    exact, rough = (
        rc.sweep(model, *regression, over=over, repeats=25, measures=[each], jobs=1).table
        for each in (name, {"name": name, "closed_form": False, "refits": 30})
    )
    scores = (rough[column] - exact[column]) / rough[f"{column}_se"]
    assert 0.2 < np.median(np.abs(scores)) < 1.3  # 0.67 for a calibrated error


def test_polynomials_reach_the_known_rademacher_sums():
    over = {"degree": range(9)}
    result = rc.sweep(
        rc.Polynomial(ridge=1e-6), "oneto", train_size=8, over=over, measures=["rademacher"]
    )
    found = result.table["rademacher"].to_numpy()
    for degree in range(9):
        # Up to `degree` rows can be fitted while the others are missed; or else all are missed.
        sums = [2 * (8 - k) / 8 if k <= degree else max(2 * (8 - 2 * k) / 8, -1) for k in range(9)]
        least = sum(math.comb(8, k) * each for k, each in enumerate(sums)) / 256
        assert least - 1e-3 <= found[degree] <= 1 + 1e-9
    assert found[7] == pytest.approx(1)
    assert found[0] < found[2] < found[4]
    assert not result.table["rademacher_se"].any()


def test_rademacher_runs_from_nothing_to_one(classes):
    over = {"features": [1, 200], "ridge": [0, 1e12]}
    model = rc.ReluFeatures(bias=False)
    table = rc.sweep(model, *classes, over=over, measures=["rademacher"]).table
    assert table["rademacher"].tolist() == pytest.approx([0, 1, 0, 0], abs=0.1)
    assert table["rademacher"][1] == 1


@pytest.fixture(scope="module")
def gaussian():
    """40 training rows of 100 isotropic inputs, with ‖β‖² = 1 spread evenly and noise 1/25."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 100))
    measures = [{"name": "bias_variance", "refits": 200}, "effective_params"]
    return rc.sweep(
        rc.Linear(intercept=False),
        X,
        X.sum(axis=1) / 10 + rng.normal(size=10_000) / 5,
        over={"features": [10, 25, 30, 36, 40, 44, 50, 100]},
        train_size=40,
        validation_size=0,
        measures=measures,
        repeats=5,
    ).table.groupby("features")


@pytest.mark.parametrize("p", [10, 30, 50, 100])
def test_bias_and_variance_match_the_gaussian_theory(gaussian, p):
    n, kept, rest = 40, p / 100, 1 - p / 100 + 1 / 25
    if p < n:
        risk, bias2 = rest * (1 + p / (n - p - 1)), rest
    else:
        risk, bias2 = (
            kept * (1 - n / p) + rest * (1 + n / (p - n - 1)),
            rest + kept * (1 - n / p) ** 2,
        )
    found = gaussian.get_group(p)
    assert found["bias2"].mean() == pytest.approx(bias2, rel=0.07)
    assert found["variance"].mean() == pytest.approx(risk - bias2, rel=0.07)
    assert 0.4 < found["variance"].std() / found["variance_se"].mean() < 2.5


def test_variance_peaks_at_the_threshold_and_not_before(gaussian):
    variance = gaussian["variance"].median()
    assert variance.idxmax() == 40
    assert variance.loc[:40].is_monotonic_increasing


def test_effective_parameters_match_the_gaussian_theory(gaussian):
    found = gaussian["effective_params"].mean()
    assert found[10] == pytest.approx(40 * 10 / 29, rel=0.15)
    assert found[100] == pytest.approx(40**2 / 59, rel=0.15)


def test_the_parts_add_up_to_the_mean_risk_of_disjoint_sets(classes):
    X, y = classes
    result = rc.sweep(
        rc.Linear(),
        X[:90],
        y[:90],
        test=(X[90:], y[90:]),
        train_size=30,
        over={"features": [8]},
        measures=[{"name": "bias_variance", "refits": 3}],
    )
    (row,) = result.table.itertuples()
    data = DataSettings(source="<arrays>", train_size=90)
    splits = draw_splits(result._datasets[data], data, 0, 0)
    sets = [splits.train.take(slice(start, start + 30)) for start in (0, 30, 60)]
    outputs = np.array([rc.Linear().fit(each.X, each.Y).predict(splits.test.X) for each in sets])
    assert row.variance == pytest.approx(outputs.var(axis=0, ddof=1).mean())
    assert row.mean_mse == pytest.approx(np.mean((outputs - splits.test.Y) ** 2))
    assert row.bias2 + row.variance == pytest.approx(row.mean_mse)
    error = np.mean(outputs.argmax(axis=2) != splits.test.labels)
    assert row.error_bias + row.error_variance == pytest.approx(error)


def test_too_few_rows_for_disjoint_sets_names_the_size_that_would_do(regression):
    with pytest.raises(rc.InputError, match=r"would do is 14$"):
        rc.sweep(rc.Linear(), *regression, over={"features": [1]}, measures=["bias_variance"])


def test_effective_parameters_are_refused_for_nets(regression):
    with pytest.raises(rc.InputError, match="linear in their targets"):
        rc.sweep(rc.MLP(), *regression, over={"width": [1]}, measures=["effective_params"])


def test_a_net_that_interpolates_shows_it_in_every_measure(classes):
    model = rc.MLP(80, optimizer="adam", loss="cross_entropy")
    measures = ["loo", "stability", "rademacher", "bias_variance"]
    result = rc.sweep(model, *classes, over={"epochs": [0, 400]}, train_size=20, measures=measures)
    untrained, trained = result.table.itertuples()
    assert (untrained.stability, untrained.rademacher, untrained.variance) == pytest.approx(
        (0, 0, 0)
    )
    assert (trained.train_error, trained.rademacher, trained.loo_error_se) == (0, 1, 0)
    # With no training error, a replaced row's change of loss is its loss as a new row.
    assert abs(trained.stability - trained.loo_error) < 3 * trained.stability_se
    assert trained.stability > 0
    assert trained.variance > 0.01


def test_a_refit_of_a_reused_net_never_sees_its_left_out_row(classes, tmp_path, monkeypatch):
    X, y = classes
    fast = {"epochs": 60, "optimizer": "adam", "reuse": True, "random_state": 0}

    def run(widths):
        data = {"test": (X, y), "measures": ["loo"], "out": tmp_path, "jobs": 1}
        return rc.sweep(rc.MLP(**fast), X[:12], y[:12], over={"width": widths}, **data).table

    run([4])
    widths, train = set(), Trainer.train
    monkeypatch.setattr(
        Trainer, "train", lambda self, *a: widths.add(len(self.layers()[0][1])) or train(self, *a)
    )
    found = run([4, 9])["loo_mse"][1]
    assert widths == {9}
    squares = []
    for i in range(12):
        net, rows = rc.MLP(task="classification", **fast), np.delete(np.arange(12), i)
        for width in (4, 9):
            net.set_params(width=width).fit(X[rows], y[rows])
        squares.append((net.decision_function(X[[i]]) - (net.classes_ == y[i])) ** 2)
    assert found == pytest.approx(np.mean(squares))


def test_a_new_measure_or_option_is_taken_and_an_old_one_kept(study):
    rough, fine = ({"name": "stability", "points": points} for points in (2, 10))
    first, second, third = (
        rc.run(study, "out", overrides={"measures": [each]}).table for each in (rough, fine, rough)
    )
    pd.testing.assert_frame_equal(first, third)
    assert (first["stability"] != second["stability"]).all()


def test_criteria_bounds_and_regret(classes, tmp_path):
    over, measures = {"features": [2, 10, 104, 500]}, ["stability", "rademacher", "loo"]
    result = rc.sweep(
        rc.ReluFeatures(), *classes, over=over, measures=measures, delta=0.1, out=tmp_path
    )
    table, found = result.table, result.summary["arms"]["main"]
    L, H, R, n = table["train_error"], table["stability"], table["rademacher"], 105
    for column, expected in {
        "stability_criterion": L + H,
        "rademacher_criterion": L + R,
        "stability_bound": L + np.sqrt(1 / (2 * n * 0.1) + 3 * H / 0.1),
        "rademacher_bound": L + R + 3 * np.sqrt(np.log(20) / (2 * n)),
        "hoeffding_bound": table["test_error"] + np.sqrt(np.log(20) / 60),
        "vc_bound": L
        + np.r_[
            [np.sqrt((d * np.log(2 * np.e * n / d) + np.log(40)) / n) for d in (9, 33)],
            np.inf,
            np.inf,
        ],
    }.items():
        np.testing.assert_allclose(table[column], expected, err_msg=column)
    for criterion in ("stability", "rademacher"):
        pick = table.loc[table[f"{criterion}_criterion"].idxmin()]
        assert found["selected"][criterion] == pick["features"] == result.select(criterion).features
        assert found["selection"][criterion]["regret"] == pick["test_mse"] - table["test_mse"].min()
    assert (found["bounds"]["vc"]["vacuous"], found["bounds"]["hoeffding"]["vacuous"]) == (
        True,
        False,
    )
    assert "VC vacuous" in repr(result)
    assert {"bounds.png", "measures.png"} < {each.name for each in (tmp_path / "figures").iterdir()}
    rc.sweep(rc.ReluFeatures(), *classes, over=over, out=tmp_path)
    assert {each.stem for each in (tmp_path / "figures").iterdir()} == {"risk"}


@pytest.mark.parametrize("scale", [False, True])
def test_a_fitted_curve_is_the_selected_estimator_over_the_oracle(tmp_path, scale):
    data = {"train_size": 15, "noise": 0.0, "scale": scale, "repeats": 2, "out": tmp_path}
    result = rc.sweep(
        rc.Polynomial(), "sine", over={"degree": [5]}, measures=["fitted_curve"], **data
    )
    (drawing,) = result.curves[0].drawings
    x, (sample_x, sample_y) = np.array(drawing["x"]), drawing["sample"]
    np.testing.assert_allclose(drawing["y"], result.select().predict(x[:, None]), atol=1e-9)
    np.testing.assert_allclose(drawing["oracle"], np.sin(2 * np.pi * x))
    np.testing.assert_allclose(sample_y, np.sin(2 * np.pi * np.array(sample_x)), atol=1e-12)
    assert result.summary["points"] == {"ok": 2}


def test_any_basis_and_penalty_give_the_general_objective():
    rng = np.random.default_rng(0)
    x, y = rng.random(20), rng.normal(size=20)
    i, j = np.indices((7, 7))
    curvature = np.where((i > 1) & (j > 1), i * (i - 1) * j * (j - 1) / np.maximum(i + j - 3, 1), 0)
    basis = [lambda x: 1, *(lambda x, power=power: x**power for power in range(1, 7))]
    data = {"validation": (x[:8], y[:8]), "test": (x[8:], y[8:]), "measures": ["stability"]}
    model = rc.Linear(ridge=1e-4, intercept=False, penalty=curvature)
    general = rc.sweep(model, x[:8], y[:8], basis=basis, over={"features": range(1, 8)}, **data)
    model = rc.Polynomial(ridge=1e-4, domain=[0, 1])
    special = rc.sweep(model, x[:8], y[:8], over={"degree": range(7)}, **data)
    columns = ["test_mse", "weight_norm", "stability", "n_params"]
    pd.testing.assert_frame_equal(general.table[columns], special.table[columns], rtol=1e-6)
    np.testing.assert_allclose(
        general.select().predict(x), special.select().predict(x[:, None]), 1e-6
    )


@pytest.mark.parametrize(
    ("penalty", "cause"),
    [
        (-np.eye(6), "positive semi-definite"),
        (np.triu(np.ones((6, 6))), "symmetric"),
        (np.eye(5), "has 5 rows, but the data has 6"),
        (np.ones(6), "must be a square matrix"),
        ("curvature", "must be a square matrix"),
    ],
)
def test_a_bad_penalty_is_refused(regression, penalty, cause):
    with pytest.raises(rc.InputError, match=cause):
        rc.sweep(rc.Linear(penalty=penalty), *regression, over={"features": [3, 6]})


def test_a_penalty_that_rounding_has_ruined_is_refused():
    x, (i, j) = np.linspace(0, 1, 30), np.indices((15, 15))
    with pytest.raises(rc.InputError, match="too ill-conditioned"):
        rc.Linear(penalty=1 / (i + j + 1)).fit(x[:, None] ** np.arange(15), x)


def test_a_diverged_net_is_not_called_stable(classes):
    measures, over = [{"name": "stability", "refits": 4}], {"learning_rate": [0.01, 1e9]}
    result = rc.sweep(rc.MLP(8, epochs=30), *classes, over=over, measures=measures)
    assert result.table["stability"].isna().tolist() == [False, True]
    assert result.curves[0].centre("stability_criterion")[1] == np.inf
    assert result.curves[0].centre("test_error")[1] == 1


def test_a_row_that_alone_decides_a_slope_is_refitted(regression):
    X, y = regression
    X = np.c_[X[:, 0], np.arange(100) == 3]
    data = {"test": (X, y), "over": {"degree": [2]}}
    default, generic = (
        rc.sweep(rc.Polynomial(), X[:15], y[:15], measures=[each], **data).table["loo_mse"][0]
        for each in ("loo", {"name": "loo", "closed_form": False})
    )
    assert default == generic > 0
