"""Tables written as one string for each output: typed columns, hex, and `.truth` files."""

import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gates.arrays import DONT_CARE, Cells
from gates.errors import InputError, quoted
from gates.limits import MAX_OUTPUTS, check_limit, check_table_size
from gates.tables.table import TruthTable, inputs_of_complete

_Cell = TypeVar("_Cell", bound=np.generic)

# A shell command takes a leading - for an option, so a column may open with x and then use it.
_COLUMNS = re.compile(r"[01-][01,;\s-]*+|x[01x,;\s-]++", re.IGNORECASE)
_ABC_ORDER = "The leftmost cell is the all-ones row, and the first input is the lowest bit."


def is_columns(text: str) -> bool:
    return bool(_COLUMNS.fullmatch(text))


def is_hex(text: str) -> bool:
    return text[:2].lower() == "0x" and "." not in text


def parse_columns(text: str) -> TruthTable:
    """`0110`, or `0110,0001` for two outputs: row 0 first."""
    cells = _stack(_typed_parts(text.lower().replace("x", "-")), as_hex=False)
    return TruthTable.from_arrays(None, cells, reading=["Output columns, row 0 first."])


def parse_hex(text: str) -> TruthTable:
    """`0xE8`, or `0x96,0xE8` for two outputs: in ABC's order."""
    return _from_abc_order(_stack(_typed_parts(text), as_hex=True), "Hex")


def parse_truth(text: str) -> TruthTable:
    """A `.truth` file: a line for each output, binary or hex, in ABC's order."""
    lines = [
        (f"line {number}", content)
        for number, line in enumerate(text.split("\n"), 1)
        if (content := "".join(line.partition("#")[0].split()))
    ]
    # Digits alone never make a file hex: a stray 2 among bits is a mistake to report.
    as_hex = bool(lines) and all(is_hex(line) or re.search("[a-fA-F]", line) for _, line in lines)
    return _from_abc_order(_stack(lines, as_hex), f"A {'hex ' * as_hex}.truth file")


def _typed_parts(text: str) -> list[tuple[str, str]]:
    parts = re.split(r"[,;\n]", text.strip().rstrip(",;"), maxsplit=MAX_OUTPUTS)
    check_limit(len(parts), MAX_OUTPUTS, "outputs")
    return [(f"column {number}", "".join(part.split())) for number, part in enumerate(parts, 1)]


def _stack(columns: Sequence[tuple[str, str]], as_hex: bool) -> Cells:
    """[rows, outputs] from the place and the text of each output."""
    if not columns:
        raise InputError("the table is empty")
    if as_hex:
        columns = [(place, text[2:] if is_hex(text) else text) for place, text in columns]
    cells_a_character = 4 if as_hex else 1
    first_place, first = columns[0]
    for place, text in columns:
        if stray := re.search("[^0-9a-fA-F]" if as_hex else "[^01-]", text):
            expected = "a hex digit" if as_hex else "0, 1 or -"
            raise InputError(
                f"{place}, character {stray.start() + 1}: {quoted(stray[0])} is not {expected}"
            )
        if len(text) != len(first):
            raise InputError(
                f"{place} has {len(text):,} characters, but {first_place} has {len(first):,}"
            )
    inputs = inputs_of_complete(len(first) * cells_a_character, f"cells in {first_place}")
    check_table_size(inputs, len(columns))
    return np.column_stack([(_hex if as_hex else _binary)(text) for _, text in columns])


def _binary(text: str) -> Cells:
    characters = np.frombuffer(text.encode(), np.int8)
    return np.where(characters == ord("-"), np.int8(DONT_CARE), characters & 1)


def _hex(text: str) -> Cells:
    packed = np.frombuffer(bytes.fromhex(text.ljust(2, "0")), np.uint8)
    return np.unpackbits(packed, count=4 * len(text)).view(np.int8)


def swap_input_order(cells: NDArray[_Cell]) -> NDArray[_Cell]:
    """Reorder a complete table's cells, so that its lowest input becomes its highest."""
    inputs = len(cells).bit_length() - 1
    by_input = cells.reshape((2,) * inputs + (-1,))  # an axis for each input
    return by_input.transpose(*reversed(range(inputs)), inputs).reshape(cells.shape)


def _from_abc_order(cells: Cells, source: str) -> TruthTable:
    reading = [f"{source}, in ABC's order.", _ABC_ORDER]
    return TruthTable.from_arrays(None, swap_input_order(cells[::-1]), reading=reading)
