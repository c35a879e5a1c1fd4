"""Several ReLU networks as a single network, whose sums are the mean of theirs."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from gates.network import Layer, Network


def averaged(members: Sequence[Network]) -> Network:
    deepest = max(len(member.layers) for member in members)
    stacks = [_deepened(_without_idle_units(member), deepest) for member in members]
    *hidden, last = zip(*stacks, strict=True)
    layers = []
    for depth, alike in enumerate(hidden):
        weights = [layer.weights for layer in alike]
        joined = block_diag(*weights) if depth else np.hstack(weights)
        layers.append(Layer(joined, np.concatenate([layer.arrays[1] for layer in alike]), "relu"))
    weights = np.vstack([layer.weights for layer in last]) / len(members)
    biases = np.mean([layer.arrays[1] for layer in last], axis=0)
    return Network((*layers, Layer(weights, biases, "identity")))


def _deepened(network: Network, depth: int) -> list[Layer]:
    *hidden, last = network.layers
    units = hidden[-1].units
    identity = Layer(np.eye(units, dtype=np.float32), np.zeros(units, np.float32), "relu")
    return [*hidden, *[identity] * (depth - len(network.layers)), last]


def _without_idle_units(network: Network) -> Network:
    """The L1 penalty leaves most units with weights of zero, but for the last steps' jitter."""
    layers = list(network.layers)
    for depth in reversed(range(len(layers) - 1)):
        below, above = layers[depth : depth + 2]
        say = np.abs(above.weights).max(axis=1)
        kept = say >= min(1e-3, say.max())
        layers[depth] = Layer(below.weights.compress(kept, axis=1), below.arrays[1][kept], "relu")
        layers[depth + 1] = Layer(above.weights[kept], above.biases, above.activation)
    return Network(tuple(layers))
