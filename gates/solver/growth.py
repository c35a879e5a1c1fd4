"""Networks for the solver to start from, and larger ones that compute what a smaller one did."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gates.arrays import Floats
from gates.network import Layer, Network

# Standard deviations of new weights, as multiples of 1/√fan-in.
_HIDDEN_SCALE, _OUTPUT_SCALE, _IDENTITY_NOISE = 1.1, 0.57, 0.1


def fresh(widths: Sequence[int], random: np.random.Generator, scale: float = 1) -> Network:
    *hidden, last = pairwise(widths)
    layers = [_unbiased(_drawn(shape, scale * _HIDDEN_SCALE, random), "relu") for shape in hidden]
    return Network((*layers, _unbiased(_drawn(last, _OUTPUT_SCALE, random), "identity")))


def grown(network: Network, widths: Sequence[int], random: np.random.Generator) -> Network:
    """Deepen and widen a network, keeping what it has learned (Net2Net: Chen et al. 2016).

    A new layer starts near the identity, which ReLU passes on. A new unit has random inputs, and no
    say in the old units above it until training gives it one.
    """
    *layers, last = network.layers
    while len(layers) + 2 < len(widths):
        units = layers[-1].units
        noise = _drawn((units, units), _IDENTITY_NOISE, random)
        layers.append(_unbiased(np.eye(units, dtype=np.float32) + noise, "relu"))
    shapes = zip([*layers, last], pairwise(widths), strict=True)
    return Network(tuple(_widened(layer, shape, random) for layer, shape in shapes))


def _widened(layer: Layer, shape: tuple[int, int], random: np.random.Generator) -> Layer:
    (inputs, units), (old_weights, old_biases) = layer.weights.shape, layer.arrays
    weights, biases = np.zeros(shape, np.float32), np.zeros(shape[1], np.float32)
    weights[:inputs, :units], biases[:units] = old_weights, old_biases
    weights[:, units:] = _drawn((shape[0], shape[1] - units), _HIDDEN_SCALE, random)
    return Layer(weights, biases, layer.activation)


def _drawn(shape: tuple[int, int], scale: float, random: np.random.Generator) -> Floats:
    return random.standard_normal(shape, np.float32) * (scale / math.sqrt(shape[0]))


def _unbiased(weights: Floats, activation: str) -> Layer:
    return Layer(weights, np.zeros(weights.shape[1], np.float32), activation)
