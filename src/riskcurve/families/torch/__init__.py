"""A user's PyTorch modules: `model` builds one, `trainer` trains it and `evaluator` runs it.

Only `model`, `estimator` and `runtime` can be imported without PyTorch.
"""
