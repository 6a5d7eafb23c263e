import numpy as np
import pandas as pd
import pytest

import riskcurve as rc

PEAKED, FALLING = [3, 2, 6, 2, 1], [5, 4, 3, 2, 1]


def table(risks, repeats, noise=0.03):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"size": 2**index, "repeat": repeat, "risk": risk * np.exp(noise * rng.normal())}
        for repeat in range(repeats)
        for index, risk in enumerate(risks)
    )


def found(frame, **keywords):
    return rc.from_table(frame, **keywords).summary["arms"]["main"]


@pytest.mark.parametrize(
    ("risks", "repeats", "verdict", "words"),
    [
        (PEAKED, 6, "peak", "size = 4"),
        (PEAKED, 3, "inconclusive", "3 more repeats"),
        (FALLING, 3, "no_peak", "excluded"),
        (FALLING, 1, "inconclusive", "more repeats"),
        ([1, 2], 9, "inconclusive", "three sizes"),
        ([2, 1, 0, 0, 0], 4, "no_peak", "excluded"),
    ],
)
def test_verdicts(risks, repeats, verdict, words):
    result = found(table(risks, repeats))
    assert result["verdict"] == verdict
    assert words in result["explanation"]
    assert "No control was run" in result["explanation"]


def test_copied_repeats_confirm_nothing():
    assert found(table(PEAKED, 10, noise=0))["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.rename(columns=lambda name: f" {name.title()}"),
        lambda frame: frame.astype(str),
        lambda frame: frame.reindex(range(-2, len(frame) + 2)),
        lambda frame: frame.assign(repeat=range(len(frame))),
        lambda frame: frame.sample(frac=1, random_state=0),
        lambda frame: frame.set_index(frame.index // 2),
        lambda frame: frame.to_dict("list"),
    ],
)
def test_a_table_as_people_keep_it(change):
    clean = table(PEAKED, 8)
    assert found(change(clean))["peak_test"] == found(clean)["peak_test"]


def test_missing_and_diverged_fits_are_left_out():
    frame = table(PEAKED, 12).drop(index=[0, 7])
    frame.loc[9, "risk"] = np.inf
    result = rc.from_table(frame)
    assert result.summary["points"] == {"ok": 57, "diverged": 1}
    assert result.summary["arms"]["main"]["peak"] == 4


def test_a_gap_in_the_last_repeat_does_not_stop_a_confirmation():
    assert found(table(PEAKED, 10).drop(index=47))["verdict"] == "peak"


@pytest.mark.parametrize(
    ("size", "value", "verdict"),
    [(1, np.nan, "no_peak"), (16, np.inf, "no_peak"), (4, np.inf, "inconclusive")],
)
def test_a_size_without_results(size, value, verdict):
    frame = table(FALLING[::-1], 10)
    frame.loc[(frame["size"] == size) & ((frame.repeat < 7) | np.isnan(value)), "risk"] = value
    assert found(frame)["verdict"] == verdict
    assert "nan" not in found(frame)["explanation"]


def test_columns_named_by_numbers():
    frame = table(PEAKED, 6).set_axis(range(3), axis=1)
    assert rc.from_table(frame, size=0, repeat=1, risk=2).plot().get_xlabel() == "0"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda frame: frame.rename(columns={"risk": "risks"}), "did you mean 'risks'"),
        (lambda frame: frame.assign(risk=-frame.risk), "numbers from 0"),
        (lambda frame: frame.assign(size="big"), "not 'big'"),
        (lambda frame: frame.assign(risk=np.nan), "no finite risk"),
        (lambda frame: frame.assign(size=frame["size"].where(frame.index > 0)), "without its size"),
        (lambda frame: pd.concat([frame, frame]), "two rows"),
        (lambda frame: pd.DataFrame({"size": range(2001), "repeat": 0, "risk": 1}), "up to 2,000"),
        (lambda frame: "curve.csv", "data frame"),
    ],
)
def test_bad_tables_are_refused(change, words, tmp_path):
    with pytest.raises(rc.InputError, match=words):
        rc.from_table(change(table(PEAKED, 3)), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_arms_with_any_names_make_a_folder_that_opens_again(tmp_path):
    frame = pd.concat([table(PEAKED, 6).assign(net="=1+1"), table(FALLING, 3).assign(net="$a^$")])
    frame = frame.rename(columns={"size": "$width^$", "risk": "top-1 error"})
    rc.from_table(frame, size="$width^$", risk="top-1 error", arm="net", out=tmp_path)
    result = rc.load(tmp_path)
    verdicts = {arm: each["verdict"] for arm, each in result.summary["arms"].items()}
    assert verdicts == {"=1+1": "peak", "$a^$": "no_peak"}
    assert result.plot().get_ylabel() == "Top-1 error"
    assert (tmp_path / "figures" / "risk.png").exists()
    with pytest.raises(rc.InputError, match="no model"):
        rc.audit(result)
