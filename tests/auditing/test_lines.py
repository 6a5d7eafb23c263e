"""A control's points are the very points that a user's own study would have."""

import pytest

from riskcurve.auditing.lines import Line
from riskcurve.data.sources import Datasets
from riskcurve.runner.job import Job
from riskcurve.study.reading import read_study

WIDTHS = [2, 4, 8, 16, 32]


def job_of(model, widths=WIDTHS, rows=100):
    data, sweep = {"source": "mnist", "train_size": rows}, {"width": widths}
    study = {"repeats": 2, "data": data, "model": {"family": "mlp", **model}, "sweep": sweep}
    return Job(read_study(study), DATASETS, None, lasting=False)


DATASETS = Datasets()


@pytest.fixture
def line():
    return Line.of(job_of({"reuse_until": 8}).curves[0], DATASETS)


def same_points(line, job):
    points = [line.point(position, repeat) for position in line.positions for repeat in (0, 1)]
    return set(job.keyed(points).values()) == set(job.points)


def test_the_rules_that_differ_are_found(line):
    assert line.boundaries() == [(8, 16)]
    assert set(line.differences(line.stops[8], line.stops[16])) == {"reuse", "decay", "stop"}


def test_each_stage_throughout(line):
    assert same_points(line.throughout(line.stops[8]), job_of({"reuse_until": float("inf")}))
    assert same_points(line.throughout(line.stops[16]), job_of({"decay": 1.0}))
    assert not same_points(line.throughout(line.stops[16]), job_of({}))


def test_a_moved_boundary(line):
    assert same_points(line.with_rules("", {16: line.stops[8]}), job_of({"reuse_until": 16}))


def test_fewer_training_rows(line):
    halved = line.with_settings("", {"train_size": 50})
    assert same_points(halved, job_of({"reuse_until": 8}, rows=50))


def test_an_added_size_branches_off_a_chain(line):
    finer, added = line.with_size(6.2)
    assert added == 6
    assert finer.point(6, 0).parent.model.width == finer.point(8, 0).parent.model.width == 4
