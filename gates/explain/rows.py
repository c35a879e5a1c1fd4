"""What the network does on each row, or on a sample of the rows where there are too many."""

from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Floats, Indices, Mask, as_rows, as_text
from gates.backends.numpy.forward import forward
from gates.model import Model
from gates.verification import to_bits

ALL_ROWS_UP_TO, SUMMARY_ROWS = 32, 16
_MAX_ROWS, _MAX_VALUES, _MAX_WORK = 2**16, 2**24, 2**33  # rows, × units, × parameters


@dataclass(frozen=True)
class Row:
    place: int  # in the table, from 0
    inputs: str
    expected: str
    predicted: str
    wrong: bool
    # The rest is about the row's weakest cell. All are None if the table specifies no cell here.
    output: str | None
    value: float | None
    margin: float | None  # the value's distance from 0.5: negative if wrong, and at most 0.5

    @property
    def certainty(self) -> float | None:
        """How sure the network is of its bit, right or wrong: from 0.5, a coin's toss, to 1."""
        return None if self.margin is None else 0.5 + abs(self.margin)

    @property
    def value_text(self) -> str:
        if self.value is None:
            return "overflow"
        return f"{self.value:z.3f}" if abs(self.value) < 100 else f"{self.value:.3g}"


@dataclass(frozen=True)
class Sample:
    """The rows that were examined: all, or a random part with the wrong rows that are known."""

    places: Indices
    rows: Bits
    cells: Cells
    values: Floats
    margins: Floats  # of each cell, and infinite for a don't-care
    wrong: Mask  # of each cell


def unit_name(layer: int, unit: int) -> str:
    """h1, h2, … in the first hidden layer, then i1, i2, … in the next."""
    return f"{chr(ord('h') + layer % 16)}{unit + 1}"


def random_places(count: int, most: int) -> Indices:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def examine(model: Model) -> Sample:
    table = model.table
    most = min(_MAX_ROWS, _MAX_VALUES // sum(model.layers), _MAX_WORK // model.parameter_count)
    places = random_places(len(table), max(most, SUMMARY_ROWS))
    if known := [row.inputs for row in model.verification.first_wrong]:
        places = np.union1d(places, table.find(as_rows(known, len(table.inputs))))
    rows, cells = table.rows[places], table.cells[places]
    values = forward(model.network, rows)
    specified = cells != DONT_CARE
    margins = np.nan_to_num((values - 0.5) * (2 * cells - 1), nan=-0.5).clip(-0.5, 0.5) + 0.0
    wrong = ((to_bits(values) != cells) | np.isnan(values)) & specified
    return Sample(places, rows, cells, values, np.where(specified, margins, np.inf), wrong)


def rows_to_show(model: Model, sample: Sample) -> tuple[Row, ...]:
    """The wrong rows first. Then the rest of a small table, or the least certain of a large one."""
    right = ~sample.wrong.any(axis=1)
    if len(model.table) <= ALL_ROWS_UP_TO:
        order = np.argsort(right, kind="stable")
    else:
        order = np.lexsort([sample.margins.min(axis=1), right])[:SUMMARY_ROWS]
    return tuple(_row(model, sample, index) for index in order)


def _row(model: Model, sample: Sample, index: int) -> Row:
    [inputs], [expected] = as_text(sample.rows[[index]]), as_text(sample.cells[[index]])
    [predicted] = as_text(to_bits(sample.values[[index]]))
    weakest = np.lexsort([~sample.wrong[index], sample.margins[index]])[0]
    value, margin = float(sample.values[index, weakest]), float(sample.margins[index, weakest])
    specified = np.isfinite(margin)
    return Row(
        int(sample.places[index]),
        inputs,
        expected,
        predicted,
        bool(sample.wrong[index].any()),
        model.outputs[weakest] if specified else None,
        value if specified and np.isfinite(value) else None,
        margin if specified else None,
    )
