"""What every export of a network owes its model: the same bits."""

from collections.abc import Callable

import numpy as np

from gates.arrays import DONT_CARE, Bits, as_text
from gates.errors import InputError, quoted
from gates.model import Model
from gates.verification import evaluate, to_bits

_BLOCK_VALUES = 2**22


def require_same_bits(model: Model, predict: Callable[[Bits], Bits], format: str) -> None:
    """Refuse an export whose `predict` differs from the model on any specified cell."""
    size = max(1, _BLOCK_VALUES // max(model.layers))
    for block, values in evaluate(model.network, model.table):
        rows, cells = model.table.rows[block], model.table.cells[block]
        exported = np.vstack([predict(rows[at : at + size]) for at in range(0, len(rows), size)])
        changed = (exported != to_bits(values)) & (cells != DONT_CARE)
        if changed.any():
            row, output = np.unravel_index(changed.argmax(), changed.shape)
            [shown] = as_text(rows[[row]])
            raise InputError(
                f"as {format}, output {quoted(model.outputs[output])} would change on row "
                f"{quoted(shown)}: rounding takes its value, {values[row, output]}, across 0.5",
                "format",
            )
