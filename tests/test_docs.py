"""The manual's examples run."""

import re
from pathlib import Path

import matplotlib as mpl

import riskcurve as rc

DOCS = Path(__file__).parent.parent / "docs"


def first_example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)[1]


def test_the_example_study_bears_out_its_claim(tmp_path):
    (tmp_path / "study.toml").write_text(first_example("studies.md", "toml"))
    assert rc.run(tmp_path / "study.toml").summary["claims"][0]["holds"]


def test_the_python_example_avoids_the_peak():
    mpl.use("agg")
    exec(first_example("python.md", "python"), names := {})
    assert names["result"].summary["arms"]["main"]["peak"] == 209
    assert names["model"].features != 209


def test_the_basis_example_learns_its_function():
    exec(first_example("linear.md", "python"), names := {})
    assert abs(names["prediction"][0] - 0.5) < 0.02


def test_the_audit_example_finds_the_peak_that_its_grid_skips():
    exec(first_example("audit.md", "python"), names := {})
    found = names["result"].summary["arms"]["main"]
    assert (found["verdict"], found["peak"]) == ("interpolation_peak", 99)


def test_the_table_example_predicts_from_a_raw_row():
    exec(first_example("own-data.md", "python"), names := {})
    assert abs(names["prediction"][0] - 59) < 1


def test_the_examples_of_own_models_gain_from_size():
    for page in ("own-models.md", "torch.md"):
        exec(first_example(page, "python"), names := {})
        errors = names["result"].curves[0].centre("test_error")
        assert errors[-1] < errors[0] / 1.5
