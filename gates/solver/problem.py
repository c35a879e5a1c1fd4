"""A table as the solver learns it, and the way back to a network of 0/1 inputs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gates.arrays import DONT_CARE, Floats, Mask
from gates.backends import Examples
from gates.network import Layer, Network
from gates.tables import TruthTable

# A row counts as learned when every output's sum is this far on the right side of 0. Training aims
# at 1, and float32 rounding moves such a sum by about 1e-5, in any order of addition.
MARGIN = 1 / 16
# Sums are multiplied by this before the sigmoid, so that values read as certainties.
_SHARPNESS = 8


@dataclass(frozen=True)
class Problem:
    examples: Examples
    coding: Floats
    never_one: Mask  # [outputs]: these need no learning, and are 0 even on unlisted rows

    @classmethod
    def of(cls, table: TruthTable) -> Self:
        rows, cells = table.rows, table.cells
        if cells.min() == DONT_CARE:
            specified = (cells != DONT_CARE).any(axis=1)
            if specified.any() and not specified.all():
                rows, cells = rows[specified], cells[specified]
        # Inputs become ±1, less their mean: without centring, sparse tables barely learn.
        is_complete = len(rows) == 1 << rows.shape[1]
        ones = np.full(rows.shape[1], 0.5) if is_complete else rows.mean(axis=0)
        coding = np.array([-2 * ones, 2 - 2 * ones], np.float32)
        return cls(Examples(rows, cells, coding), coding, ~(cells == 1).any(axis=0))

    @property
    def inputs(self) -> int:
        return int(self.examples.rows.shape[1])

    @property
    def outputs(self) -> int:
        return int(self.examples.cells.shape[1])

    def folded(self, network: Network) -> Network:
        """The same sums from plain 0/1 inputs."""
        first, *rest = network.layers
        low, high = self.coding
        # No BLAS here: its order of addition can depend on its number of threads.
        biases = first.biases + (low[:, None] * first.weights).sum(axis=0)
        weights = (high - low)[:, None] * first.weights
        *hidden, last = (Layer(weights, biases, first.activation), *rest)
        if self.never_one.any():
            assert last.biases is not None
            weights = np.where(self.never_one, 0, last.weights)
            last = replace(last, weights=weights, biases=np.where(self.never_one, -1, last.biases))
        return Network((*hidden, last))


def with_sigmoid(network: Network) -> Network:
    """Turn output sums, whose sign is the bit, into values from 0 to 1."""
    *hidden, last = network.layers
    weights, biases = (_SHARPNESS * array for array in last.arrays)
    return Network((*hidden, Layer(weights, biases, "sigmoid")))
