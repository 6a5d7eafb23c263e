import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CLAIM = "claims=[{text='t', smaller=1, larger={%s}}]"


def test_quickstart_peaks_without_a_ridge_and_not_with_one(tmp_path):
    arguments = [sys.executable, "-m", "riskcurve", "run", "quickstart"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "candidate peak    features = 999" in done.stdout
    assert "Fitting" in done.stderr
    folder = tmp_path / "runs" / "quickstart"
    arms = json.loads((folder / "summary.json").read_text())["arms"]
    assert (arms["ridgeless"]["threshold"], arms["tuned"]["peak"]) == (999, None)
    assert (folder / "figures" / "risk.png").read_bytes().startswith(b"\x89PNG")


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from riskcurve.cli import dispatch; dispatch(['--help']);"
        "sys.exit('numpy' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "studies" in done.stdout


def test_a_printed_study_is_one_that_runs(command, tmp_path):
    assert "quickstart" in command("studies")[1]
    (tmp_path / "mine.toml").write_text(command("studies", "quickstart")[1])
    status, output, _ = command("run", tmp_path / "mine.toml", "--dry-run", "--arms", "tuned")
    assert (status, "tuned: relu_features" in output, "ridgeless" in output) == (0, True, False)


def test_a_dry_run_counts_what_is_missing_and_writes_nothing(study, command):
    assert "8 to fit" in command("run", study, "--dry-run")[1]
    assert not Path("runs").exists()
    command("run", study)
    assert "4 to fit" in command("run", study, "--dry-run", "--set", "repeats=3")[1]


def test_report_needs_the_stored_results_alone(study, command):
    _, summary, _ = command("run", study, "--out", "out")
    table = pd.read_csv("out/results.csv")
    shutil.rmtree("out/figures")
    for name in ("data.npz", "out/results.csv"):
        Path(name).unlink()
    assert command("report", "out")[:2] == (0, summary)
    assert pd.read_csv("out/results.csv").equals(table)
    assert Path("out/figures/risk.png").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "model.rigde=1"], "unknown key 'rigde'; did you mean 'ridge'?"),
        (["--set", "repeat=1"], "did you mean 'repeats'?"),
        (["--set", "sweep.width=[1]"], "unknown key 'width'"),
        (["--set", "model.family=relu"], "unknown family 'relu'"),
        (["--set", 'repeats="3"'], "repeats must be a whole number from 1, not '3'"),
        (["--set", "sweep.features=[true]"], "features must be a whole number"),
        (["--set", "model.ridge=nan"], "ridge must be a number from 0"),
        (["--set", "sweep.features=[]"], "sweep.features is an empty grid"),
        (["--set", "sweep=[{features=[5]}, {features=[4]}]"], "must follow one another"),
        (["--set", "data.source=gone.npz"], "gone.npz does not exist"),
        (["--set", "data.source=cut.npz"], "cut.npz is truncated"),
        (["--set", "data.source=nan.npz"], "X has NaN at [3, 1]"),
        (["--set", "data.train_size=71"], "train_size is 71 rows, but data.npz leaves 70"),
        (["--set", "data.label_noise=0.1"], "needs classes"),
        (["--set", "repeats=1000000"], "over the limit"),
        (["--set", 'measures=["lo"]'], "did you mean 'loo'?"),
        (["--set", CLAIM % "column='test_ms', at=5"], "did you mean 'test_mse'?"),
        (["--set", CLAIM % "column='test_mse'"], "needs either `at`"),
        (["--set", CLAIM % "column='test_mse', at=5, arm='x'"], "unknown arm 'x'"),
        (["--set", "extrapolation.strat=1"], "did you mean 'start'?"),
        (["--set", "seed"], "KEY=VALUE"),
        (["--arms", "other"], "unknown arm 'other'"),
        (["--jobs", "0"], "jobs must be"),
        (["--job", "1"], "--job"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(study, command, regression, arguments, cause):
    X, y = regression
    X[3, 1] = np.nan
    np.savez("nan.npz", X=X, y=y)
    Path("cut.npz").write_bytes(Path("data.npz").read_bytes()[:999])
    status, output, errors = command("run", study, *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "gone.toml"], "gone.toml does not exist"),
        (["run", "quickstar"], "did you mean 'quickstart'?"),
        (["run", "data.npz", "--target", "y"], "data.npz is not"),
        (["run", "cut.toml"], "not valid TOML"),
        (["report", "."], "not a riskcurve result folder"),
    ],
)
def test_a_bad_file_is_named(study, command, arguments, cause):
    Path("cut.toml").write_text(study.read_text()[:-5])
    status, _, errors = command(*arguments)
    assert status == 2
    assert cause in errors
