"""The last resort: networks that are written down, not learned. They are memory, and say so.

Networks here take 0/1 inputs and end in sums whose sign is the bit. Every unit that is added has
small whole weights, so its value is exact in any floating-point runtime.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from gates.arrays import DONT_CARE, Bits, Cells, Indices, Mask, all_rows, numbers_of
from gates.backends.numpy.forward import forward
from gates.driver import Result, Run
from gates.limits import MAX_COMPLETE_INPUTS
from gates.network import Layer, Network, count_parameters
from gates.solver.goal import Goal
from gates.solver.problem import with_sigmoid

# Every row is verified, so a table of many rows allows a smaller construction: rows × parameters.
MAX_CONSTRUCTED_WORK = 2**42


@dataclass(frozen=True)
class Plan:
    """A construction whose size is known before anything is allocated."""

    parameters: int
    patched_rows: int
    build: Callable[[], Network]


def complete(unfinished: Result, plan: Plan, row_count: int, goal: Goal, run: Run) -> Result:
    """Carry out the plan, or say why the result stays as it is."""
    limit = min(goal.max_parameters, MAX_CONSTRUCTED_WORK // row_count)
    if not goal.construct:
        return replace(unfinished, notes=(*unfinished.notes, "Construction is turned off."))
    if plan.parameters > limit:
        note = (
            f"Constructing the rest takes {plan.parameters:,} parameters, "
            f"and the limit for this table is {limit:,}."
        )
        return replace(unfinished, notes=(*unfinished.notes, note))
    run.report(phase="constructing")
    note = (
        f"Rows that are constructed, and so memorised rather than learned: {plan.patched_rows:,}."
    )
    return replace(
        unfinished,
        network=with_sigmoid(plan.build()),
        outcome="constructed",
        patched_rows=plan.patched_rows,
        notes=(*unfinished.notes, note),
    )


def plans(network: Network, wrong: Indices, rows: Bits, cells: Cells) -> list[Plan]:
    """Ways to be right on every row, given a learned network and the rows that it gets `wrong`."""
    common = commoner_values(cells)
    uncommon = np.flatnonzero((cells == ~common).any(axis=1))
    found = [
        patching(network, rows, cells, wrong, len(wrong)),
        # A large network that got little right is not worth its parameters.
        patching(constant(rows.shape[1], common), rows, cells, uncommon, len(rows)),
    ]
    if 2 <= rows.shape[1] <= MAX_COMPLETE_INPUTS:
        found.append(_decoding(rows, cells))
    return found


def commoner_values(cells: Cells) -> Mask:
    return np.asarray((cells == 1).sum(axis=0) > (cells == 0).sum(axis=0))


def constant(inputs: int, values: Mask) -> Network:
    idle = _layer(np.zeros((inputs, 1)), [0], "relu")
    return Network((idle, _layer(np.zeros((1, len(values))), np.where(values, 1, -1), "identity")))


def patching(network: Network, rows: Bits, cells: Cells, wrong: Indices, unlearned: int) -> Plan:
    inputs, first, *middle, outputs = network.widths
    carried = min(len(wrong), 2 * outputs)
    widths = [inputs, first + len(wrong), *(units + carried for units in middle), outputs]
    return Plan(
        count_parameters(widths), unlearned, lambda: _patched(network, rows[wrong], cells[wrong])
    )


def _patched(network: Network, rows: Bits, cells: Cells) -> Network:
    """Add a unit for each row, which fires on that row alone and pushes its outputs right."""
    signs = np.where(cells == DONT_CARE, 0, 2 * cells - 1)
    pushes = signs * np.ceil(np.maximum(1 - signs * forward(network, rows), 0))
    first, *middle, last = network.layers
    patches = _matching(rows)
    weights = np.hstack([first.weights, patches.weights])
    layers = [_layer(weights, np.r_[first.biases, patches.biases], "relu")]
    for layer in middle:
        # Later layers carry each patch, or each output's total push up and down if that is less.
        if len(pushes) > 2 * last.units:
            carry = np.maximum(np.hstack([pushes, -pushes]), 0)
            pushes = np.vstack([np.eye(last.units), -np.eye(last.units)])
        else:
            carry = np.eye(len(pushes))
        biases = np.r_[layer.biases, np.zeros(len(pushes))]
        layers.append(_layer(block_diag(layer.weights, carry), biases, "relu"))
    return Network((*layers, _layer(np.vstack([last.weights, pushes]), last.arrays[1], "identity")))


def _decoding(rows: Bits, cells: Cells) -> Plan:
    inputs, outputs = rows.shape[1], cells.shape[1]

    def parameters(short: int) -> int:
        lines = (1 << short) + (1 << (inputs - short))
        return count_parameters([inputs, lines, outputs << short, outputs])

    short = min(range(1, inputs), key=parameters)
    return Plan(parameters(short), len(rows), lambda: _decoder(rows, cells, short))


def _decoder(rows: Bits, cells: Cells, short: int) -> Network:
    """A read-only memory, at about 1.1 parameters a cell.

    The first layer decodes the first `short` inputs to one-hot lines, and the others likewise. The
    second has a unit for each short line and output: it fires when its line is on and the long line
    that is on picks a 1 from the table. An output adds up its units.
    """
    inputs, outputs = rows.shape[1], cells.shape[1]
    shorts, longs = _matching(all_rows(short)), _matching(all_rows(inputs - short))
    lines = _layer(
        block_diag(shorts.weights, longs.weights), np.r_[shorts.biases, longs.biases], "relu"
    )

    ones = np.zeros((1 << inputs, outputs), np.float32)
    ones[numbers_of(rows)] = cells == 1
    by_long = ones.reshape(shorts.units, longs.units, outputs).transpose(1, 0, 2)
    selectors = np.eye(shorts.units, dtype=np.float32).repeat(outputs, axis=1)
    weights = np.vstack([selectors, by_long.reshape(longs.units, -1)])
    picks = _layer(weights, np.full(weights.shape[1], -1), "relu")

    sums = np.tile(2 * np.eye(outputs, dtype=np.float32), (shorts.units, 1))
    return Network((lines, picks, _layer(sums, np.full(outputs, -1), "identity")))


def _matching(rows: Bits) -> Layer:
    """A unit for each row: 1 less the number of inputs that differ from it, cut off at 0."""
    return _layer(2 * rows.T.astype(np.float32) - 1, 1 - rows.sum(axis=1, dtype=int), "relu")


def _layer(weights: ArrayLike, biases: ArrayLike, activation: str) -> Layer:
    return Layer(
        np.ascontiguousarray(weights, np.float32), np.asarray(biases, np.float32), activation
    )
