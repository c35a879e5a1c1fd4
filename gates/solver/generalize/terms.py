"""Terms: what a network may look at. Each is the XOR of some inputs, most often of just one."""

from collections.abc import Sequence

import numpy as np

from gates.arrays import Bits
from gates.network import Layer, Network

Term = tuple[int, ...]  # input columns, ascending


def term_values(rows: Bits, terms: Sequence[Term]) -> Bits:
    """[N, terms]."""
    values = rows.take([term[0] for term in terms], axis=1)
    for place, term in enumerate(terms):
        for column in term[1:]:
            values[:, place] ^= rows[:, column]
    return values


def on_inputs(network: Network, terms: Sequence[Term], inputs: int) -> Network:
    """From a network that takes the terms' values, one that takes the table's own inputs."""
    first, *rest = network.layers
    # With s of its inputs on, a term is relu(s) - 2·relu(s - 1) + 2·relu(s - 2) - …
    units = [(place, level) for place, term in enumerate(terms) for level in range(len(term))]
    counting = np.zeros((inputs, len(units)), np.float32)
    for unit, (place, _) in enumerate(units):
        counting[terms[place], unit] = 1
    if len(units) == len(terms):
        weights = np.zeros((inputs, first.units), np.float32)
        weights[[column for (column,) in terms]] = first.weights
        return Network((Layer(weights, first.biases, first.activation), *rest))
    places, levels = np.array(units).T
    factors = np.where(levels, 2 * (-1) ** levels, 1).astype(np.float32)
    return Network(
        (
            Layer(counting, -levels.astype(np.float32), "relu"),
            Layer(factors[:, None] * first.weights[places], first.biases, first.activation),
            *rest,
        )
    )
