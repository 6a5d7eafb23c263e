"""Time reading and preparing a CSV against pandas.read_csv: python benchmarks/tables.py"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from riskcurve.data.settings import DataSettings
from riskcurve.data.tables import prepare_table, read_table

COLUMNS = 50
MOST_RATIO = 2.0


def numeric(rows, rng):
    frame = pd.DataFrame(rng.normal(size=(rows, COLUMNS - 1)).round(5)).add_prefix("x")
    return frame.assign(y=(frame.x0 + rng.normal(size=rows)).round(5))


def mixed(rows, rng):
    """An identifier, a time, ten columns of text, gaps in twenty columns, and classes."""
    frame = numeric(rows, rng)
    frame["x0"] = [f"S{row:07}" for row in range(rows)]
    frame["x1"] = pd.date_range("2020-01-01", periods=rows, freq="min")
    for index in range(2, 12):
        frame[f"x{index}"] = rng.choice([f"level {k}" for k in range(3 * index)], rows)
    for index in range(7, 27):
        frame[f"x{index}"] = frame[f"x{index}"].mask(rng.random(rows) < 0.05)
    classes = pd.Series(rng.choice(["low", "middle", "high"], rows))
    return frame.assign(y=classes.mask(rng.random(rows) < 0.01)).rename(columns={"x0": "id"})


def ours(path):
    settings = DataSettings(source=str(path), target="y")
    frame, _ = read_table(path, settings)
    return prepare_table({"train": frame}, None, settings, path.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="of which the fastest counts")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter

    def timed(read, path):
        started = clock()
        read(path)
        return clock() - started

    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for make in (numeric, mixed):
            path = Path(folder) / f"{make.__name__}.csv"
            make(options.rows, np.random.default_rng(0)).to_csv(path, index=False)
            rounds = [(timed(pd.read_csv, path), timed(ours, path)) for _ in range(options.rounds)]
            plain, prepared = np.min(rounds, axis=0)
            ratios.append(prepared / plain)
            megabytes = path.stat().st_size / 1e6
            print(
                f"{make.__name__}, {options.rows:,} × {COLUMNS}, {megabytes:.0f} MB:"
                f" read_csv {plain:.2f} s, read and prepared {prepared:.2f} s,"
                f" ratio {ratios[-1]:.2f} (target {MOST_RATIO:g})",
                flush=True,
            )
    sys.exit(int(max(ratios) > MOST_RATIO))


if __name__ == "__main__":
    main()
