"""The one function that may call a network exact."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Floats, as_text
from gates.backends import DEFAULT_BACKEND, Backend, get_backend
from gates.backends.protocol import require_capable
from gates.errors import InputError
from gates.network import Network
from gates.tables import TruthTable

LISTED_WRONG_ROWS = 10
_BLOCK_CELLS = 2**20
_BLOCK_WORK = 2**33  # rows × parameters


@dataclass(frozen=True)
class WrongRow:
    inputs: str
    expected: str
    predicted: str


@dataclass(frozen=True)
class Verification:
    wrong_rows: int
    first_wrong: tuple[WrongRow, ...]
    # How far the least certain cell's value is from 0.5: negative if wrong, and at most 0.5.
    margin: float

    @property
    def exact(self) -> bool:
        return self.wrong_rows == 0


def to_bits(values: Floats) -> Bits:
    """A bit is 1 when its value is above 0.5, whatever the output activation."""
    return (values > 0.5).view(np.uint8)


def verify(
    network: Network,
    table: TruthTable,
    backend: str | Backend = DEFAULT_BACKEND,
    poll: Callable[[], object] = lambda: None,
) -> Verification:
    """Check every specified cell, on the forward pass that predicts. `poll` may raise to stop."""
    wrong_rows, margin = 0, 0.5
    first_wrong: list[WrongRow] = []
    for block, values in evaluate(network, table, backend):
        cells = table.cells[block]
        least = _least_distance(values, cells)
        margin = min(margin, least if least >= -0.5 else -0.5)
        if not least > 0:  # or NaN
            bits = to_bits(values)
            wrong = ((bits != cells) | np.isnan(values)) & (cells != DONT_CARE)
            places = np.flatnonzero(wrong.any(axis=1))
            wrong_rows += len(places)
            listed = places[: LISTED_WRONG_ROWS - len(first_wrong)]
            texts = (as_text(part[listed]) for part in (table.rows[block], cells, bits))
            first_wrong += map(WrongRow, *texts)
        poll()
    return Verification(wrong_rows, tuple(first_wrong), margin)


def _least_distance(values: Floats, cells: Cells) -> float:
    """From 0.5, towards the right bit."""
    distances = values - 0.5
    distances *= 2 * cells - 1
    np.putmask(distances, cells == DONT_CARE, 0.5)
    return float(distances.min())


def evaluate(
    network: Network, table: TruthTable, backend: str | Backend = DEFAULT_BACKEND
) -> Iterator[tuple[slice, Floats]]:
    """The network's values on the table's rows, block by block."""
    inputs, *_, outputs = network.widths
    if (inputs, outputs) != (len(table.inputs), len(table.outputs)):
        raise InputError(
            f"the network has {inputs} inputs and {outputs} outputs, "
            f"but the table has {len(table.inputs)} and {len(table.outputs)}"
        )
    runner = get_backend(backend)
    require_capable(runner, network)
    for block in blocks(network, len(table)):
        yield block, runner.forward(network, table.rows[block])


def blocks(network: Network, row_count: int) -> list[slice]:
    """Runs of rows that the network gets through in bounded memory and time."""
    by_memory = _BLOCK_CELLS // network.layers[-1].units
    size = max(1, min(by_memory, _BLOCK_WORK // network.parameter_count))
    return [slice(start, start + size) for start in range(0, row_count, size)]
