"""Trained models, on every row."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gates.arrays import DONT_CARE, Bits, Mask, as_text, sort_keys
from gates.backends import DEFAULT_BACKEND, Backend
from gates.driver import Flag
from gates.errors import InputError, quoted
from gates.model import Model
from gates.parity.ledger import Ledger
from gates.parity.result import TOLERANCES, Parity
from gates.parity.sides import DEFAULT_BACKENDS, Progress, first_layer_apart, polling, two_backends
from gates.tables import TruthTable
from gates.verification import to_bits

_BLOCK_CELLS = 2**18
_BLOCK_WORK = 2**32  # rows × parameters


def compare_models(
    first: Model,
    second: Model | None = None,
    *,
    backends: Sequence[str | Backend] | None = None,
    tolerance: float | None = None,
    progress: Progress | None = None,
    cancel: Flag | None = None,
) -> Parity:
    """Run one model on two backends, or two models, on every row that their tables list.

    The bits must agree wherever a table specifies one.

    Args:
        backends: By default numpy and dl4j for one model, and numpy twice for two.
        tolerance: For the values. One model must meet its type's by default. Two models need
            only give the same bits, since two trainings seldom end on the same weights.
        progress: Called with the rows done and their total.
        cancel: Once this is set, the check stops with `CancelledError`.
    """
    if tolerance is not None and not 0 <= tolerance < np.inf:
        raise InputError("the tolerance must be a number, 0 or more", "tolerance")
    if second is None:
        runners, second = two_backends(backends or DEFAULT_BACKENDS), first
        sides = (runners[0].name, runners[1].name)
        tolerance = TOLERANCES[first.network.dtype.name] if tolerance is None else tolerance
    else:
        runners = two_backends(backends or [DEFAULT_BACKEND] * 2)
        sides = ("the first model", "the second model")
    rows, specified = _rows_of_either(first.table, second.table)
    poll = polling(len(rows), progress, cancel)
    values, bits = Ledger(np.inf if tolerance is None else tolerance), Ledger(0.0)
    largest = max(first.parameter_count, second.parameter_count)
    size = max(1, min(_BLOCK_CELLS // len(first.outputs), _BLOCK_WORK // largest))
    for start in range(0, len(rows), size):
        poll(start)
        block, counted = rows[start : start + size], specified[start : start + size]
        left, right = first.values(block, runners[0]), second.values(block, runners[1])
        name = partial(_cell_name, block, first.outputs)
        if second is first:
            layer = partial(first_layer_apart, runners, first.network, block)
            values.compare("outputs", (left, right), layer, name)
        else:
            both = np.where(counted, left, 0), np.where(counted, right, 0)
            values.compare("outputs", both, name=name)
        bits.compare("bits", (to_bits(left) & counted, to_bits(right) & counted), name=name)
    mismatches = (*values.mismatches.values(), *bits.mismatches.values())
    return Parity(sides, tolerance, len(rows), 0, values.differences | bits.differences, mismatches)


def _rows_of_either(first: TruthTable, second: TruthTable) -> tuple[Bits, Mask]:
    """The rows that either table lists, and the cells [N, outputs] that either specifies."""
    if (first.inputs, first.outputs) != (second.inputs, second.outputs):
        columns = (quoted(f"{' '.join(t.inputs)} | {' '.join(t.outputs)}") for t in (first, second))
        raise InputError(f"the models have different columns: {' and '.join(columns)}")
    listed = np.vstack([first.rows, second.rows])
    _, firsts, places = np.unique(sort_keys(listed), return_index=True, return_inverse=True)
    specified = np.zeros((len(firsts), len(first.outputs)), bool)
    specified[places[: len(first)]] = first.cells != DONT_CARE
    specified[places[len(first) :]] |= second.cells != DONT_CARE
    return listed[firsts], specified


def _cell_name(rows: Bits, outputs: tuple[str, ...], index: tuple[int, ...]) -> str:
    [row] = as_text(rows[[index[0]]])
    return f"row {row}, output {quoted(outputs[index[1]])}"
