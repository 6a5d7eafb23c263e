"""Multilayer perceptrons: `model` trains a `network` by the `protocol`, on the `engine`."""
