"""Calibration of the audit: python benchmarks/audit.py [--seed N] [PART]...

The parts are null, bump, noisy, minimum-norm and cost. It exits with 1 if a target is missed.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from itertools import count, product

import numpy as np
from scripted import scripted_study

import riskcurve as rc

SIZES = 20
PLACE = np.linspace(0, 1, SIZES)
# Log risks. The first halves, and the second falls and rises again by 65%.
SHAPES = {"falling": 0.7 * (1 - PLACE) ** 2, "U": 2 * (PLACE - 0.5) ** 2, "flat": 0 * PLACE}
TAILS = {"light": lambda rng: rng.normal(), "heavy": lambda rng: rng.standard_t(3) / 3**0.5}
REPEATS = (3, 5, 10)


def verdict(result):
    return result.summary["arms"]["main"]["verdict"]


def peak_confirmed(result):
    return result.summary["arms"]["main"]["peak"] is not None


def prominence(logs):
    left, right = np.minimum.accumulate(logs), np.minimum.accumulate(logs[::-1])[::-1]
    return (logs - np.maximum(left, right)).max()


def with_bump(logs, rng):
    """A bump one to five sizes wide, at a random place, whose rise and fall are 20% at least."""
    top, width = rng.integers(3, SIZES - 3), rng.choice([0.3, 1, 2])
    bump = np.exp(-(((np.arange(SIZES) - top) / width) ** 2))
    heights = np.linspace(0, 2, 2001)
    return next(logs + h * bump for h in heights if prominence(logs + h * bump) >= np.log(1.2))


def scripted(seeds, noises, each, bumped=False):
    for shape, noise, tails, repeats, _ in product(SHAPES, noises, TAILS, REPEATS, range(each)):
        seed = next(seeds)
        logs = with_bump(SHAPES[shape], np.random.default_rng(seed)) if bumped else SHAPES[shape]

        def script(model, rows, rng, logs=logs, noise=noise, draw=TAILS[tails]):
            return float(np.exp(logs[model.size - 1] + noise * draw(rng)))

        study = scripted_study(script, {"size": list(range(1, SIZES + 1))}, repeats, seed)
        yield f"{shape}, noise {noise:.0%}", rc.audit(study, jobs=1)


def gaussian(seed, inputs, noise=0.5):
    """Later inputs matter less, so that least squares gives a U before its threshold."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3000, inputs))
    weights = 1 / np.arange(1, inputs + 1)
    return X, X @ weights + noise * rng.normal(size=len(X))


def fitted_nulls(seeds):
    """Real models. That their curves have no peak is checked on the mean over all sweeps."""
    net = rc.MLP(epochs=40, batch_size=32, learning_rate=0.01, momentum=0.9)
    kinds = {
        "small nets": (net, 8, {"width": [1, 2, 3, 4, 6, 8, 12, 16, 24, 32]}, 300),
        "tuned ridge": (rc.ReluFeatures(ridge="loo"), 8, {"features": "auto"}, 60),
        "least squares, p < n": (rc.Linear(), 60, {"features": list(range(3, 61, 3))}, 100),
    }
    for name, (model, inputs, over, rows) in kinds.items():
        logs = []
        for repeats, _ in product(REPEATS, range(8)):
            seed = next(seeds)
            sizes = {"train_size": rows, "test_size": 1000, "validation_size": 100}
            X, y = gaussian(seed, inputs)
            result = rc.sweep(model, X, y, over=over, repeats=repeats, seed=seed, jobs=1, **sizes)
            logs.append(np.log(result.curves[0].values("test_mse")))
            yield name, rc.audit(result, jobs=1)
        bump = np.expm1(prominence(np.vstack(logs).mean(axis=0)))
        print(f"{name}: the mean curve's highest bump is {bump:.1%}")


def minimum_norm(seeds):
    families = {"linear": rc.Linear(), "ReLU": rc.ReluFeatures(), "Fourier": rc.FourierFeatures()}
    grids = {"auto": None, "skipping": (0.05, 0.15, 0.4, 2.5, 5)}
    for family, grid, rows, repeats, _ in product(families, grids, (30, 80), REPEATS, range(4)):
        seed = next(seeds)
        X, y = gaussian(seed, 5 * rows if family == "linear" else 10)
        sizes = [round(rows * each) for each in grids[grid]] if grids[grid] else "auto"
        split = {"train_size": rows, "test_size": 500, "validation_size": 100}
        result = rc.sweep(
            families[family], X, y, over={"features": sizes}, repeats=repeats, seed=seed, **split
        )
        yield f"{family}, {grid} grid", rc.audit(result, jobs=1)


def tally(title, *sources):
    """Print a row for each kind of sweep, and return the shares of all."""
    rows = defaultdict(Counter)
    for source in sources:
        for kind, result in source:
            # A confirmed peak counts as declared even where its kind stays undecided.
            found = ["sweeps", verdict(result), *["confirmed"] * peak_confirmed(result)]
            rows[kind].update(found)
    rows["all"] = sum(rows.values(), Counter())
    columns = ("sweeps", "no_peak", "inconclusive", "confirmed", "interpolation_peak")
    print(f"\n| {title} | {' | '.join(columns)} |")
    for kind, counts in rows.items():
        print(f"| {kind} | {' | '.join(str(counts[each]) for each in columns)} |", flush=True)
    return {each: rows["all"][each] / rows["all"]["sweeps"] for each in columns}


def cost(seeds):
    """Seconds for an audit from nothing, over those for its study alone: 20 sizes, 5 repeats."""

    def features(rows, ridge):
        sizes = np.geomspace(rows / 10, 4 * rows, SIZES).round().astype(int).tolist()
        data = {"source": "mnist", "train_size": rows, "test_size": 1000}
        return data, {"family": "relu_features", "ridge": ridge}, {"features": sizes}

    def sine(model, key, sizes):
        return {"source": "sine", "train_size": 40}, model, {key: list(sizes)}

    studies = {
        "MNIST features, n = 1,000": features(1000, 0.0),
        "MNIST features, n = 100": features(100, 0.0),
        "the same with a tuned ridge": features(100, "loo"),
        "polynomials, n = 40": sine({"family": "polynomial", "ridge": 1e-6}, "degree", range(20)),
        "small nets": sine({"family": "mlp", "epochs": 2000}, "width", range(2, 42, 2)),
    }
    print("\n| study | verdict | run | audit | ratio |")
    ratios = []
    for name, (data, model, sweep) in studies.items():
        study = {"repeats": 5, "data": data, "model": model, "sweep": sweep}
        rc.run(study | {"repeats": 1})  # imports and compiles
        seconds, verdicts = {rc.run: 0.0, rc.audit: 0.0}, []
        for seed, call in product([next(seeds) for _ in range(3)], seconds):
            started = time.perf_counter()
            result = call(study | {"seed": seed})
            seconds[call] += (time.perf_counter() - started) / 3
            verdicts += [verdict(result)] if call is rc.audit else []
        ratios.append(seconds[rc.audit] / seconds[rc.run])
        times = " | ".join(f"{each:.2f} s" for each in seconds.values())
        print(f"| {name} | {', '.join(dict.fromkeys(verdicts))} | {times} | {ratios[-1]:.1f} |")
    return max(ratios) <= 4


def null(seeds):
    shares = tally("no true peak", scripted(seeds, (0.02, 0.05), 6), fitted_nulls(seeds))
    return shares["confirmed"] <= 0.05 and shares["no_peak"] >= 0.8


def bump(seeds):
    return tally("a bump of 20%", scripted(seeds, (0.02, 0.05, 0.2), 3, True))["no_peak"] <= 0.05


def noisy(seeds):
    """Where noise leaves no room to exclude 10%, the audit must still declare no false peak."""
    return tally("no true peak", scripted(seeds, (0.1, 0.3), 3))["confirmed"] <= 0.05


def interpolating(seeds):
    return tally("minimum norm", minimum_norm(seeds))["interpolation_peak"] >= 0.95


PARTS = {"null": null, "bump": bump, "noisy": noisy, "minimum-norm": interpolating, "cost": cost}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=100_000, help="the first sweep's seed")
    arguments = parser.parse_args()
    starts = dict(zip(PARTS, count(arguments.seed, 1000)))
    missed = [name for name in arguments.parts if not PARTS[name](count(starts[name]))]
    print(f"\nMissed: {', '.join(missed) or 'none'}")
    sys.exit(bool(missed))
