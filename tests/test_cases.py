"""The exact cases, through the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riskcurve as rc
from riskcurve.cli import dispatch

CASES = sorted(path for path in (Path(__file__).parent / "cases").iterdir() if path.is_dir())


def assert_matches(results, case):
    expected = pd.read_csv(case / "expected.csv")
    axis = expected.columns[0]
    assert results[axis].tolist() == expected[axis].tolist()
    for column in expected.columns.drop([axis, "rtol", "atol"]):
        error = np.abs(results[column] - expected[column])
        allowed = expected["atol"] + expected["rtol"] * expected[column].abs()
        assert (error <= allowed).all(), f"{column}: {(error / allowed).tolist()} of the tolerance"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_through_the_command_line(case, tmp_path):
    study = str(case / "study.toml")
    assert dispatch(["run", study, "--out", str(tmp_path)]) == 0
    assert_matches(pd.read_csv(tmp_path / "results.csv"), case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_in_other_row_orders(case, tmp_path):
    arrays = dict(np.load(case / "data.npz"))
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(len(arrays["y_train"]))
        shuffled = {name: arrays[name][order] for name in ("X_train", "y_train")}
        np.savez(tmp_path / "data.npz", **arrays | shuffled)
        overrides = {"data.source": tmp_path / "data.npz"}
        assert_matches(rc.run(case / "study.toml", overrides=overrides).table, case)
