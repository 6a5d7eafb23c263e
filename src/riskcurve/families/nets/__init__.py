"""What every family of nets shares: a `model` trains a `learner` by the `protocol`."""
