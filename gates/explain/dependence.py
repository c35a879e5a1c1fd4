"""Which inputs each output depends on: flip one input of a row, and see which bits change."""

from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Bits, Floats
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.forward import block_rows, forward, outputs, trace
from gates.explain.rows import random_places
from gates.model import Model
from gates.network import Network
from gates.verification import to_bits

_MAX_WORK = 2**35  # multiplications
_UNIT_COST = 96  # an activation takes about as long as this many


@dataclass(frozen=True)
class Dependence:
    influence: Floats  # [inputs, outputs]: the share of rows where flipping one changes the other
    rows: int  # how many of the table's rows that was measured on


def measure_dependence(model: Model) -> Dependence:
    table, network = model.table, model.network
    if table.is_complete:
        if model.exact and not (table.cells == DONT_CARE).any():
            return _among_neighbours(table.rows, table.cells.view(np.uint8))
        if len(table) * _cost(network) <= _MAX_WORK:
            return _among_neighbours(table.rows, to_bits(forward(network, table.rows)))
    flip_cost = _cost(network) - network.layers[0].weights.size
    most = max(_MAX_WORK // (len(table.inputs) * flip_cost), 1)
    rows = table.rows[random_places(len(table), most)]
    size = -(-block_rows(network) // len(table.inputs))
    changes = sum(_flips(network, rows[at : at + size]) for at in range(0, len(rows), size))
    return Dependence(np.asarray(changes) / len(rows), len(rows))


def _cost(network: Network) -> int:
    return network.parameter_count + _UNIT_COST * sum(network.widths[1:])


def _among_neighbours(rows: Bits, bits: Bits) -> Dependence:
    """In a complete table, a flipped row is another row, whose bits are known already."""
    columns = np.ascontiguousarray(bits.T)
    changes = []
    for index, inputs in enumerate(rows.T):
        stride = len(rows) >> (index + 1)
        off = inputs[:-stride] == 0
        changes.append([np.count_nonzero((c[:-stride] != c[stride:]) & off) for c in columns])
    return Dependence(2 * np.array(changes) / len(rows), len(rows))


def _flips(network: Network, rows: Bits) -> Floats:
    """A flip adds one row of weights to the first layer's sums, so those are computed once."""
    first, *others = network.layers
    rest = Network(tuple(others)) if others else None

    def bits(sums: Floats) -> Bits:
        values = ACTIVATIONS[first.activation].forward(sums, first.slope)
        return to_bits(outputs(rest, values) if rest else values)

    inputs = rows.astype(network.dtype)
    sums, _ = next(trace(network, inputs))
    flipped = (1 - 2 * inputs)[:, :, None] * first.weights  # [rows, inputs, units]
    flipped += sums[:, None]
    after = bits(flipped.reshape(-1, first.units)).reshape(*rows.shape, -1)
    return np.asarray((after != bits(sums)[:, None]).sum(axis=0))
