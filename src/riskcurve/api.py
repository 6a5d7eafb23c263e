"""The Python interface. The command line is a thin layer over it."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from riskcurve.data.dataset import Source
from riskcurve.data.inputs import Function, Inputs
from riskcurve.data.sources import IN_MEMORY, Datasets
from riskcurve.errors import InputError
from riskcurve.report.plan import plan_text
from riskcurve.result import Result
from riskcurve.runner.folder import is_ours, open_for_reading, open_for_run
from riskcurve.runner.job import Job
from riskcurve.runner.store import Store
from riskcurve.study.reading import StudyLike, read_study
from riskcurve.study.spec import Study

PathLike = str | os.PathLike[str]


def run(
    study: StudyLike,
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Run a study: a TOML file, a bundled study's name, or the same content as a dict.

    Nothing is written without `out`; with it, results already stored there are reused.
    `overrides` maps dotted keys to values, and `arms` names the arms to run. `jobs` is the number
    of worker processes, by default whatever should finish first. `progress` is by default shown
    on a terminal.
    """
    chosen = [arms] if isinstance(arms, str) else arms
    return _run(read_study(study, overrides, chosen), Datasets(), out, jobs, progress)


def sweep(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    over: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    repeats: int = 1,
    seed: int = 0,
    measures: Sequence[str | Mapping[str, Any]] = (),
    delta: float | None = None,
    basis: Function | Sequence[Function] | None = None,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    claims: Sequence[Mapping[str, Any]] = (),
    extrapolation: Mapping[str, Any] | None = None,
    title: str = "",
    validation: tuple[Any, Any] | None = None,
    test: tuple[Any, Any] | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    **data: Any,
) -> Result:
    """Sweep a riskcurve estimator's settings, or the data's, `over` a grid or a list of stages.

    X and y are arrays; or X alone is a source, such as "mnist". `validation` and `test` are
    (X, y) pairs to use in place of drawn rows. `basis` holds functions of X, whose values
    the model gets as its inputs. Further keywords are data settings, such as
    `train_size`. The rest is as in a study file and in `run`.
    """
    from riskcurve.families.estimator import Estimator

    if not isinstance(model, Estimator):
        raise InputError(
            f"the model must be a riskcurve estimator, such as rc.ReluFeatures(), not {model!r}"
        )
    parts = {"train": (X, y), "validation": validation, "test": test}
    named = isinstance(X, str | os.PathLike)
    if named and any(each is not None for each in (y, validation, test, basis)):
        raise InputError(
            "with a named source or a path as X, leave out y, validation, test and basis"
        )
    if not named and y is None:
        raise InputError("y is missing; pass the targets after X")
    for part, pair in parts.items():
        if pair is not None and not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(f"{part} must be a pair (X, y); for a number of rows, set {part}_size")
    inputs = Inputs.of(X, basis)
    given = {part: (inputs(pair[0]), pair[1]) for part, pair in parts.items() if pair is not None}
    arrays = None if named else Source("the data", given, None if test is None else 0)
    data = {"source": X if named else IN_MEMORY, "task": model.task} | data
    table = {
        "title": title,
        "seed": seed,
        "repeats": repeats,
        "measures": measures,
        "delta": delta,
        "data": data,
        "model": model.settings(),
        "sweep": over,
        "arms": arms or {},
        "claims": claims,
        "extrapolation": extrapolation,
    }
    return _run(read_study(table), Datasets(arrays, inputs), out, jobs, progress)


def preview(
    study: StudyLike,
    out: Path,
    *,
    overrides: Mapping[str, Any] | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
) -> str:
    """Check a study, and describe the work that `run` would do."""
    job = Job(read_study(study, overrides, arms), Datasets(), jobs, lasting=True)
    stored = set()
    if is_ours(out):
        with open_for_reading(out) as store:
            stored = store.stored()
    return plan_text(job, *job.plan(stored))


def load(folder: PathLike) -> Result:
    """Open a result folder. It needs neither the data nor any fitting."""
    path = Path(folder).expanduser()
    with open_for_reading(path) as store:
        return Result(store, path, Datasets())


def _run(
    study: Study, datasets: Datasets, out: PathLike | None, jobs: int | None, progress: bool | None
) -> Result:
    folder = None if out is None else Path(out).expanduser()
    job = Job(study, datasets, jobs, lasting=folder is not None)
    if folder:
        job.plan()  # a refusal must come before the folder is made
    with open_for_run(folder, job.data_hashes) if folder else closing(Store()) as store:
        job.run(store, sys.stderr.isatty() if progress is None else progress)
        result = Result(store, folder, datasets)
        if folder:
            result.write_report()
    return result
