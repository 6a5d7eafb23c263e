"""A family whose risks follow a script, so that the audit can be held to a known truth."""

import numpy as np

from riskcurve import seeds
from riskcurve.families import FAMILIES
from riskcurve.families.model import Cost, Model
from riskcurve.measures import FIT

SCRIPTS = {}


class Scripted(Model):
    script: int
    size: int = 1
    copies: int = 1  # a second capacity
    rule: float = 0.0
    other_rule: float = 0.0

    capacities = ("size", "copies")
    columns = ()
    remedies = {"a rule": {"rule": 1.0}}  # noqa: RUF012

    def n_params(self, shape):
        return self.size * self.copies * shape.outputs

    def batch(self):
        return self.all_but("size")

    @classmethod
    def cost(cls, models, shape, measures):
        return Cost(0.01 * len(models), 0, 0)

    @classmethod
    def run(cls, models, trial, measures):
        return [{FIT: model.risks(trial)} for model in models]

    def risks(self, trial):
        rows = trial.splits.shape.train
        own = seeds.generator(trial.seed, self.size, self.copies, rows, self.rule, self.other_rule)
        found = SCRIPTS[self.script](self, rows, own)
        loss, error = found if isinstance(found, tuple) else (found, 0.2)
        # A repeat is lucky or unlucky at every size, as its data would make it.
        loss *= float(np.exp(seeds.generator(trial.seed).normal(0, 0.2)))
        return {"test_mse": loss, "test_error": error, "train_mse": 0.0, "weight_norm": 1.0}

    def refitter(self, *_):
        raise NotImplementedError

    fit = refitter


def scripted_study(script, sweep, repeats=5, seed=0, source="sine"):
    """`script(model, training rows, generator)` gives a test loss, or that and an error rate."""
    FAMILIES["scripted"] = "scripted:Scripted"
    SCRIPTS[len(SCRIPTS)] = script
    return {
        "seed": seed,
        "repeats": repeats,
        "data": {"source": str(source), "train_size": 100, "validation_size": 10, "test_size": 50},
        "model": {"family": "scripted", "script": len(SCRIPTS) - 1},
        "sweep": sweep,
    }
