"""A small convolutional net, whose width `cnn.toml` sweeps."""

from torch import nn


def make_cnn(channels, input_shape, outputs):
    height, width = input_shape
    return nn.Sequential(
        nn.Unflatten(1, (1, height)),  # MNIST's rows come without an axis for colour
        nn.Conv2d(1, channels, kernel_size=5, stride=2, padding=2),
        nn.ReLU(),
        nn.Conv2d(channels, 2 * channels, kernel_size=3, stride=2, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(2 * channels * ((height + 3) // 4) * ((width + 3) // 4), outputs),
    )
