"""A model's accuracy on another table, with the rows that it was trained on counted apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Mask
from gates.backends import DEFAULT_BACKEND, Backend
from gates.errors import InputError, quoted
from gates.files import PathLike
from gates.model import Model
from gates.tables import TruthTable, as_table
from gates.verification import blocks
from gates.words import listed


@dataclass(frozen=True)
class Tally:
    """Don't-cares count neither way, and nor does a row that has nothing else."""

    rows: int = 0
    wrong_rows: int = 0
    cells: int = 0
    wrong_cells: int = 0

    @property
    def accuracy(self) -> float | None:
        """The share of cells that are right, or None if there are none."""
        return 1 - self.wrong_cells / self.cells if self.cells else None

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            self.wrong_rows + other.wrong_rows,
            self.cells + other.cells,
            self.wrong_cells + other.wrong_cells,
        )


@dataclass(frozen=True)
class Score:
    outputs: tuple[str, ...]  # those that the model and the table share
    seen: Tally  # cells that the model's own table specifies too
    unseen: Tally
    overall: Tally


def score(
    model: Model,
    table: TruthTable | PathLike,
    backend: str | Backend = DEFAULT_BACKEND,
    poll: Callable[[], object] = lambda: None,
) -> Score:
    """Columns match by name: the table needs all the model's inputs, and any of its outputs."""
    table = as_table(table)
    if missing := [name for name in model.inputs if name not in table.inputs]:
        raise InputError(f"the table lacks the model's inputs {_names(missing)}", "table")
    outputs = tuple(name for name in model.outputs if name in table.outputs)
    if not outputs:
        raise InputError(f"the table has none of the outputs {_names(model.outputs)}", "table")
    inputs = _places(model.inputs, table.inputs)
    ours, theirs = _places(outputs, model.outputs), _places(outputs, table.outputs)

    seen = unseen = overall = Tally()
    for block in blocks(model.network, len(table)):
        rows, cells = table.rows[block].take(inputs, axis=1), table.cells[block][:, theirs]
        wrong, specified = model.predict(rows, backend)[:, ours] != cells, cells != DONT_CARE
        places = model.table.find(rows)
        trained = (places >= 0)[:, None] & (model.table.cells[places][:, ours] != DONT_CARE)
        seen += _tally(wrong, specified & trained)
        unseen += _tally(wrong, specified & ~trained)
        overall += _tally(wrong, specified)
        poll()
    return Score(outputs, seen, unseen, overall)


def _tally(wrong: Mask, counted: Mask) -> Tally:
    wrong = wrong & counted
    masks = (counted.any(axis=1), wrong.any(axis=1), counted, wrong)
    return Tally(*(int(np.count_nonzero(mask)) for mask in masks))


def _places(names: Sequence[str], among: Sequence[str]) -> list[int]:
    return [among.index(name) for name in names]


def _names(names: Sequence[str]) -> str:
    return listed([quoted(name) for name in names])
