"""The rows that a user asks a model about, and what its table said of each."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gates.arrays import DONT_CARE, Bits, Cells, as_rows
from gates.errors import InputError, quoted
from gates.files import PathLike
from gates.limits import MAX_ROWS, check_limit
from gates.tables import TruthTable
from gates.tables.buses import bit_names
from gates.tables.grid_columns import Column, Role, find_columns
from gates.tables.grid_table import stack_bits
from gates.tables.layout import find_layout
from gates.tables.read import opened
from gates.tables.sheets import read_grid
from gates.tables.spellings import Kind, kind_of, listed, tidy
from gates.tables.text import is_workbook, to_text

Named = Mapping[str, object]
Query = ArrayLike | str | Named | Sequence[str | Named]

_ASSIGNMENT = re.compile(r"[\s,;]*+(.+?)=\s*+([^\s,;=]++)(?![^\s,;])[\s,;]*+", re.DOTALL)
_NAMED_ROW = re.compile(r"\s*+(?!sep=)([^=\n,;\t]++=[01][ ,;]*+)++$", re.MULTILINE)


class Standing(StrEnum):
    """What a table says of a row. Only a specified output is a promise; the rest are guesses."""

    SPECIFIED = "specified"
    DONT_CARE = "dont-care"  # in at least one output
    ABSENT = "absent"


def parse_rows(query: Query, inputs: Sequence[str]) -> Bits:
    """[N, inputs] from an array, or from rows such as `011`, `a=1 b=0` and `{"a": 1, "b": 0}`.

    A named row may be split over several strings, as a shell splits it.
    """
    items: Any = [query] if isinstance(query, str | Mapping) else query
    if not isinstance(items, list | tuple) or not any(map(_is_named, items)):
        return as_rows(items, len(inputs))
    check_limit(len(items), MAX_ROWS, "rows", "rows")
    return as_rows(list(_spelled_rows(items, _Names(inputs))), len(inputs))


def read_rows(source: PathLike, inputs: Sequence[str], sheet: str | int | None = None) -> Bits:
    """[N, inputs] from a file of rows, or from standard input for `-`."""
    with opened(source) as (data, format):
        return parse_row_file(data, inputs, format, sheet)


def parse_row_file(
    content: str | bytes,
    inputs: Sequence[str],
    format: str | None = None,
    sheet: str | int | None = None,
) -> Bits:
    """[N, inputs] from a grid in any format or from lines of `a=1 b=0`. This never opens a path.

    Columns are matched by name and the others ignored; with no header they must be the inputs.
    """
    if not is_workbook(content):
        content = to_text(content)
        if _NAMED_ROW.match(content):
            return parse_rows(list(filter(None, map(str.strip, content.split("\n")))), inputs)
    layout = find_layout(read_grid(content, format, sheet), inputs)
    check_limit(len(layout.body), MAX_ROWS, "rows", "rows")
    columns = find_columns(layout)
    if layout.header is None:
        columns = [column for column in columns if column.role == Role.VALUES]
        order = list(range(sum(column.width for column in columns)))
        if len(order) != len(inputs):
            raise InputError(
                f"with no header, each row needs {len(inputs)} inputs, not {len(order)}", "rows"
            )
    else:
        columns, order = _matching(columns, _Names(inputs))
    cells = stack_bits(columns)
    _refuse_dont_cares(cells, columns)
    return np.ascontiguousarray(cells[:, order], np.uint8)


def specified_cells(table: TruthTable, rows: Bits) -> Cells:
    """[N, outputs]: what the table asks for on each row, `DONT_CARE` where it asks nothing."""
    places = table.find(rows)
    return np.where((places < 0)[:, None], np.int8(DONT_CARE), table.cells[places])


def standings(table: TruthTable, rows: Bits) -> list[Standing]:
    places = table.find(rows)
    ranks = np.where(places < 0, 2, (table.cells[places] == DONT_CARE).any(axis=1))
    return list(map(list(Standing).__getitem__, ranks.tolist()))


class _Names:
    """A model's inputs by name. Letter case counts only where it tells two of them apart."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = inputs
        self._exact = {name: place for place, name in enumerate(inputs)}
        self._loose: dict[str, int | None] = {}
        for place, name in enumerate(inputs):
            key = tidy(name).casefold()
            self._loose[key] = None if key in self._loose else place

    def find(self, name: str) -> int | None:
        return self._exact.get(name, self._loose.get(tidy(name).casefold()))

    def assign(self, name: str, value: object) -> Iterator[tuple[int, str]]:
        """The place and digit of one input, or of each bit of a bus, as in `a=0101`."""
        text = str(value)
        kind, place = kind_of(text), self.find(name)
        if place is not None:
            if kind > Kind.ONE:
                raise InputError(f"{quoted(name)} is {quoted(text)}; it must be 0 or 1", "rows")
            yield place, str(int(kind))
            return
        is_bus = len(text) <= len(self.inputs) and re.fullmatch("[01]+", text)
        found = [self.find(bit) for bit in bit_names(name, len(text))] if is_bus else [None]
        if None in found:
            raise InputError(
                f"there is no input {quoted(name)}; the inputs are {listed(self.inputs)}", "rows"
            )
        yield from ((p, digit) for p, digit in zip(found, text, strict=True) if p is not None)

    def lacking(self, given: Iterable[int]) -> str:
        places = set(given)
        return listed([name for place, name in enumerate(self.inputs) if place not in places])


def _is_named(item: object) -> bool:
    return isinstance(item, Mapping) or (isinstance(item, str) and "=" in item)


def _spelled_rows(items: Sequence[Any], names: _Names) -> Iterator[str]:
    digits: dict[int, str] = {}
    number = 1

    def unfinished() -> InputError:
        return InputError(f"row {number} has no value for {names.lacking(digits)}", "rows")

    for item in items:
        if digits and not (isinstance(item, str) and "=" in item):
            raise unfinished()
        if not _is_named(item):
            yield str(item)
            number += 1
            continue
        for name, value in item.items() if isinstance(item, Mapping) else _assignments(item):
            for place, digit in names.assign(str(name), value):
                if place in digits:
                    twice = quoted(names.inputs[place])
                    raise InputError(f"row {number} gives {twice} twice", "rows")
                digits[place] = digit
        if len(digits) == len(names.inputs):
            yield "".join(digits[place] for place in range(len(digits)))
            digits, number = {}, number + 1
        elif isinstance(item, Mapping):
            raise unfinished()
    if digits:
        raise unfinished()


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    """The pairs of `a=1 b=0` or `a=1,b=0`. A name may hold spaces, or an = as in `age>=18`."""
    position = 0
    while position < len(text):
        if not (match := _ASSIGNMENT.match(text, position)):
            raise InputError(f"{quoted(text[position:])} is not NAME=VALUE, as in a=1", "rows")
        yield match[1], match[2]
        position = match.end()


def _matching(columns: list[Column], names: _Names) -> tuple[list[Column], list[int]]:
    """The columns that hold inputs, and where each input stands among their bits."""
    used, bits, width = [], dict[int, int](), 0
    named = [column for column in columns if column.name]
    exact = {column.name for column in named}
    for column in named:
        place = names.find(column.name)
        if place is not None and not column.declared:
            # A column `A` is not the input `a` where the file has an `a` as well.
            if column.name != names.inputs[place] and names.inputs[place] in exact:
                continue
            column.declared = [names.inputs[place]]
        places = [names.find(bit) for bit in column.bit_names]
        if any(place is not None for place in places):
            used.append(column)
            for offset, place in enumerate(places, width):
                if place is not None and bits.setdefault(place, offset) != offset:
                    raise InputError(f"two columns are named {quoted(names.inputs[place])}", "rows")
            width += len(places)
    if len(bits) < len(names.inputs):
        raise InputError(f"the header has no column for {names.lacking(bits)}", "rows")
    return used, [bits[place] for place in range(len(bits))]


def _refuse_dont_cares(cells: Cells, columns: list[Column]) -> None:
    if (unset := cells == DONT_CARE).any():
        row, bit = divmod(int(unset.argmax()), cells.shape[1])
        column = [column for column in columns for _ in range(column.width)][bit]
        found = quoted(text) if (text := column.text(row)) else "blank"
        raise InputError(f"{column.place(row)}, {column} is {found}; it must be 0 or 1", "rows")
