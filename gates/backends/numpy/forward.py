"""The forward pass in plain NumPy."""

from collections.abc import Iterator

import numpy as np

from gates.arrays import Bits, Floats
from gates.backends.numpy.activations import ACTIVATIONS
from gates.blas import one_blas_thread
from gates.network import Layer, Network

_BLOCK_VALUES = 2**15  # of one layer at a time: few enough to stay in the processor's cache
_MIN_BLOCK_ROWS = 128
SPARSE_WEIGHTS = 2**18


def trace(network: Network, inputs: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each layer's sums and activations, both [N, units]."""
    for layer in network.layers:
        sums = _weighted(inputs, layer)
        if layer.biases is not None:
            sums += layer.biases
        inputs = ACTIVATIONS[layer.activation].forward(sums, layer.slope)
        yield sums, inputs


def outputs(network: Network, inputs: Floats) -> Floats:
    for _, activations in trace(network, inputs):
        inputs = activations
    return inputs


def forward(network: Network, rows: Bits) -> Floats:
    """The values for any number of rows, in bounded memory."""
    size = block_rows(network)
    if len(rows) <= size:
        return outputs(network, rows.astype(network.dtype))
    values = np.empty((len(rows), network.layers[-1].units), network.dtype)
    with one_blas_thread():
        for start in range(0, len(rows), size):
            values[start : start + size] = forward(network, rows[start : start + size])
    return values


def block_rows(network: Network) -> int:
    widest = max(network.widths)
    # A very wide layer gets fewer rows still, so that a block never outgrows memory.
    return max(_BLOCK_VALUES // widest, min(_MIN_BLOCK_ROWS, 2**24 // widest), 1)


def _weighted(inputs: Floats, layer: Layer) -> Floats:
    # In a constructed network nearly every unit is off on any run of neighbouring rows.
    if layer.weights.size >= SPARSE_WEIGHTS:
        live = np.flatnonzero(inputs.any(axis=0))
        if 2 * len(live) < inputs.shape[1]:
            return inputs[:, live] @ layer.weights[live]
    return np.asarray(np.dot(inputs, layer.weights))
