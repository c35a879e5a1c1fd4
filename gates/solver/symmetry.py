"""Inputs that a table treats alike."""

import numpy as np

from gates.arrays import Bits, Cells, Floats


def symmetric_groups(rows: Bits, cells: Cells) -> Floats:
    """[inputs, groups] of 0 and 1: swapping two inputs of one group changes no cell.

    A table that lacks rows gets a group for each input.
    """
    inputs = rows.shape[1]
    if len(rows) != 1 << inputs:
        return np.eye(inputs)

    def swappable(first: int, second: int) -> bool:
        by_pair = cells.reshape(1 << first, 2, 1 << (second - first - 1), 2, -1)
        return np.array_equal(by_pair[:, 0, :, 1], by_pair[:, 1, :, 0])

    leaders: list[int] = []
    for column in range(inputs):
        alike = (leader for leader in dict.fromkeys(leaders) if swappable(leader, column))
        leaders.append(next(alike, column))
    return np.equal.outer(leaders, np.unique(leaders)).astype(float)
