"""Time whole commands, each in a new folder: python benchmarks/commands.py [ROW ...]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The arguments, the limit in seconds, and the rounds of which the median counts.
ROWS = {
    "help": ("--help", 0.5, 5),
    "quickstart": ("run quickstart", 20, 3),
    "oneto-polynomial": ("run oneto-polynomial", 20, 3),
    "oneto-mnist": ("run oneto-mnist", 600, 1),
    "almeida-reuse": ("run almeida-reuse --set repeats=1", 600, 1),
}
SCALING = "run almeida-reuse --set repeats=1 --set model.epochs=2000"
LEAST_SPEEDUP = 1.8


def timed(arguments, root):
    """The seconds, and the GiB that the largest process held."""
    folder = tempfile.mkdtemp(dir=root)
    command, started = [sys.executable, "-m", "riskcurve", *arguments.split()], time.perf_counter()
    with (Path(folder) / "log").open("w") as log:
        child = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit((Path(folder) / "log").read_text())
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def check(name, root):
    if name == "scaling":
        one, two = (timed(f"{SCALING} --jobs {jobs}", root)[0] for jobs in (1, 2))
        print(f"{SCALING}: {one:.0f} s with 1 job, {two:.0f} s with 2, ratio {one / two:.2f}")
        return one / two >= LEAST_SPEEDUP
    arguments, limit, rounds = ROWS[name]
    seconds, memory = sorted(timed(arguments, root) for _ in range(rounds))[rounds // 2]
    print(f"{arguments}: {seconds:.3g} s (target {limit} s), {memory:.1f} GiB", flush=True)
    return seconds < limit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*ROWS, "scaling"])
    parser.add_argument("--keep", help="an existing folder in which to leave the results")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        timed("run almeida-wide --set model.epochs=1", scratch)  # compiles the engine
        missed = [name for name in options.rows if not check(name, options.keep or scratch)]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
