"""The Python interface. The command line is a thin layer over it."""

import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riskcurve.arguments import given_source, grids, model_table
from riskcurve.auditing.durations import Duration
from riskcurve.data.inputs import Function, Inputs
from riskcurve.data.sources import IN_MEMORY, Datasets
from riskcurve.errors import InputError
from riskcurve.report.plan import controls_text, plan_text
from riskcurve.result import Origin, Result
from riskcurve.runner.folder import is_ours, open_for_reading, open_for_run
from riskcurve.runner.job import Job
from riskcurve.runner.store import Store
from riskcurve.study.expand import expand
from riskcurve.study.reading import StudyLike, read_study
from riskcurve.study.spec import Study
from riskcurve.study.template import USUAL_FAMILY, template

if TYPE_CHECKING:
    from riskcurve.auditing.audit import Audit

PathLike = str | os.PathLike[str]


def run(
    study: StudyLike,
    out: PathLike | None = None,
    *,
    target: str | int | None = None,
    overrides: Mapping[str, Any] | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Run a study: a TOML file, a bundled study's name, or the same content as a dict.

    A data file with its `target` column runs the study that `init` prints.
    Nothing is written without `out`; with it, results already stored there are reused.
    `overrides` maps dotted keys to values, and `arms` names the arms to run. `jobs` is the number
    of worker processes, by default whatever should finish first. `progress` is by default shown
    on a terminal.
    """
    return _run(read_study(study, overrides, arms, target), Datasets(), out, jobs, progress)


def audit(
    study: StudyLike | Result,
    out: PathLike | None = None,
    *,
    target: str | int | None = None,
    overrides: Mapping[str, Any] | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    budget: Duration | None = None,
    remedies: bool = False,
) -> Result:
    """Run a study, then the controls that its curves call for, and give each a verdict.

    `study` may be an earlier result. `budget` caps the controls' time, in seconds or as text such
    as "10m", and lets them use it where their usual allowance does not decide. `remedies` also
    tries a tuned ridge or early stopping on each peak. The rest is as in `run`.
    """
    from riskcurve.auditing.audit import Audit

    request = Audit.of(budget, remedies)
    if not isinstance(study, Result):
        return _run(
            read_study(study, overrides, arms, target), Datasets(), out, jobs, progress, request
        )
    earlier = study.origin()
    table = read_study(earlier.study, overrides, arms, target)
    return _run(table, earlier.datasets, out, jobs, progress, request, earlier)


def from_table(
    table: Any,
    *,
    size: str = "size",
    repeat: str = "repeat",
    risk: str = "risk",
    arm: str | None = None,
    title: str = "",
    out: PathLike | None = None,
) -> Result:
    """The figure and the peak test for curves that were trained elsewhere. No control is run.

    `table` is a data frame with a row for each fit, and the keywords name its columns. A column
    `arm` tells several curves apart.
    """
    from riskcurve.auditing.tables import Columns, fill_store, read_curves

    columns = Columns(size, repeat, risk, arm)
    curves, folder = read_curves(table, columns), _folder(out)
    with _opened(folder, {}) as store:
        fill_store(store, curves, title, columns)
        return _finished(store, folder, Datasets(), None)


def sweep(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    over: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    measures: Sequence[str | Mapping[str, Any]] = (),
    delta: float | None = None,
    basis: Function | Sequence[Function] | None = None,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    claims: Sequence[Mapping[str, Any]] = (),
    extrapolation: Mapping[str, Any] | None = None,
    title: str = "",
    validation: Any = None,
    test: Any = None,
    cv: Any = None,
    groups: Any = None,
    scoring: Any = None,
    baselines: bool | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    **data: Any,
) -> Result:
    """Sweep a model's settings, or the data's, `over` a grid or a list of stages.

    The model is a riskcurve or scikit-learn estimator, or a function of (settings, data, seed).
    X and y are arrays, frames, sparse matrices or tensors; or X alone is a source such as "mnist",
    a frame that holds its `target`, or a PyTorch dataset. `validation` and `test` are (X, y) pairs
    to use in place of drawn rows. `cv`, `groups` and `scoring` are as in scikit-learn, and each
    fold is a repeat. `basis` holds functions of X, whose values the model gets as its inputs.
    Further keywords are data settings, such as `train_size`. The rest is as in a study and `run`.
    """
    settings, inputs = model_table(model, scoring), Inputs.of(X, basis)
    arrays = given_source(X, y, {"validation": validation, "test": test}, inputs)
    datasets = Datasets(arrays, inputs, groups, cv)
    source = X if arrays is None else IN_MEMORY
    if cv is not None or groups is not None:
        data["split"] = "cv or groups passed in Python"
    table = {
        "title": title,
        "seed": seed,
        "repeats": repeats,
        "measures": measures,
        "delta": delta,
        "baselines": baselines,
        "data": {"source": source, "task": model.task if hasattr(model, "adopt") else None} | data,
        "model": settings,
        **grids(settings, over, arms or {}),
        "claims": claims,
        "extrapolation": extrapolation,
    }
    if cv is not None:
        if repeats is not None:
            raise InputError("each fold of cv is a repeat; for more, use RepeatedKFold or the like")
        first = expand(read_study(table), datasets)[0].steps[0].points[0]
        table["repeats"] = len(datasets[first.data].dealing.folds)
    return _run(read_study(table), datasets, out, jobs, progress)


def init(
    data: PathLike,
    target: str | int | None,
    family: str = USUAL_FAMILY,
    overrides: Mapping[str, Any] | None = None,
) -> str:
    """A commented study for a data file, with how that file reads. `overrides` are of `data.`"""
    if other := [key for key in overrides or () if not key.startswith("data.")]:
        raise InputError(f"init takes only data settings, not {other[0]}; edit what it prints")
    given = {key.removeprefix("data."): value for key, value in (overrides or {}).items()}
    path = Path(data).expanduser().absolute()
    # Any family's study reads the file alike, and this one suits both tasks.
    study = tomllib.loads(
        template(path, target, "linear" if family == "sklearn" else family, given)
    )
    job = Job(read_study(study), Datasets(), None, lasting=False)
    is_classes = job.curves[0].steps[0].points[0].shape.task == "classification"
    return template(Path(data), target, family, given, job.notes(), is_classes)


def preview(
    study: StudyLike,
    out: Path,
    *,
    target: str | int | None = None,
    overrides: Mapping[str, Any] | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    request: "Audit | None" = None,
) -> str:
    """Check a study, and describe the work that `run`, or an audit, would do."""
    job = Job(read_study(study, overrides, arms, target), Datasets(), jobs, lasting=True)
    stored = set()
    if is_ours(out):
        with open_for_reading(out) as store:
            stored = store.stored()
    text = plan_text(job, *job.plan(stored))
    return text if request is None else f"{text}\n{controls_text(job, request)}"


def load(folder: PathLike) -> Result:
    """Open a result folder. It needs neither the data nor any fitting."""
    path = Path(folder).expanduser()
    with open_for_reading(path) as store:
        return Result(store, path, Datasets())


def _run(
    study: Study,
    datasets: Datasets,
    out: PathLike | None,
    jobs: int | None,
    progress: bool | None,
    request: "Audit | None" = None,
    earlier: Origin | None = None,
) -> Result:
    folder, shown = _folder(out), sys.stderr.isatty() if progress is None else progress
    lasting = folder is not None or (earlier is not None and earlier.lasting)
    job = Job(study, datasets, jobs, lasting)
    if request:
        request.check(job)
    if folder:
        job.plan()  # a refusal must come before the folder is made
    with _opened(folder, job.data_hashes) as store:
        if earlier and not folder:
            store.restore(earlier.snapshot)
        job.run(store, shown)
        if request:
            request.run(job, store, shown)
        return _finished(store, folder, datasets, study)


def _folder(out: PathLike | None) -> Path | None:
    return None if out is None else Path(out).expanduser()


def _opened(folder: Path | None, data_hashes: Mapping[str, str]) -> AbstractContextManager[Store]:
    return open_for_run(folder, data_hashes) if folder else closing(Store())


def _finished(store: Store, folder: Path | None, datasets: Datasets, study: Study | None) -> Result:
    result = Result(store, folder, datasets, study)
    if folder:
        result.write_report()
    return result
