"""A table as the solver learns it, and the way back to a network of 0/1 inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gates.arrays import DONT_CARE, Bits, Floats, Mask
from gates.backends import Examples
from gates.network import Layer, Network
from gates.tables import TruthTable

# A row counts as learned when every output's sum is this far on the right side of 0. Training aims
# at 1, and float32 rounding moves such a sum by about 1e-5, in any order of addition.
MARGIN = 1 / 16
# Sums are multiplied by this before the sigmoid, so that values read as certainties.
_SHARPNESS = 8
_SPAN = 3.0  # between an input's 0 and its 1


@dataclass(frozen=True)
class Problem:
    examples: Examples
    silent: Mask | None  # outputs that are all don't-care, which give 0 and not noise

    @classmethod
    def of(cls, table: TruthTable) -> Self:
        rows, cells, silent = table.rows, table.cells, None
        if cells.min() == DONT_CARE:
            is_open = cells == DONT_CARE
            specified, silent = ~is_open.all(axis=1), np.asarray(is_open.all(axis=0))
            if specified.any() and not specified.all():
                rows, cells = rows[specified], cells[specified]
        coding = centred_coding(rows, is_complete=len(rows) == 1 << rows.shape[1])
        return cls(Examples(rows, cells, coding), silent)

    @property
    def inputs(self) -> int:
        return int(self.examples.rows.shape[1])

    @property
    def outputs(self) -> int:
        return int(self.examples.cells.shape[1])

    def decoded(self, network: Network) -> Network:
        """From a network that learned these examples, one for the table."""
        assert self.examples.coding is not None
        return self.silenced(folded(network, self.examples.coding))

    def silenced(self, network: Network) -> Network:
        if self.silent is None:
            return network
        *hidden, last = network.layers
        weights = np.where(self.silent, 0, last.weights)
        biases = np.where(self.silent, -1, last.arrays[1])
        return Network((*hidden, Layer(weights, biases, last.activation)))


def centred_coding(rows: Bits, is_complete: bool = False) -> Floats:
    """Each input centred on its mean over these rows, or sparse tables barely learn."""
    ones = 0.5 if is_complete else rows.mean(axis=0)
    coding = np.empty((2, rows.shape[1]), np.float32)
    coding[0], coding[1] = -ones * _SPAN, (1 - ones) * _SPAN
    return coding


def folded(network: Network, coding: Floats) -> Network:
    """The same sums from plain 0/1 inputs."""
    first, *rest = network.layers
    # No BLAS here: its order of addition can depend on its number of threads.
    biases = first.biases + (coding[0, :, None] * first.weights).sum(axis=0)
    return Network((Layer(_SPAN * first.weights, biases, first.activation), *rest))


def with_sigmoid(network: Network) -> Network:
    """Turn output sums, whose sign is the bit, into values from 0 to 1."""
    *hidden, last = network.layers
    weights, biases = (_SHARPNESS * array for array in last.arrays)
    return Network((*hidden, Layer(weights, biases, "sigmoid")))
