"""Multilayer perceptrons: a `learner` trains a `network` on the `engine`, or on a `device`."""
