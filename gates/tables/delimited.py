"""Grids with a delimiter between cells: CSV, TSV and nand2tetris `.cmp`."""

import csv
import io
from collections import Counter
from collections.abc import Iterator

import numpy as np

from gates.errors import InputError
from gates.limits import check_limit
from gates.tables.grid import MAX_GRID_CELLS, Grid, GridBuilder
from gates.tables.spaced import spaced_grid
from gates.tables.spellings import LAST_VALUE, kind_of

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SAMPLE_CHARACTERS = 2**19
_BLOCK_CHARACTERS = 2**18
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


def delimited_grid(text: str) -> Grid:
    delimiter = _choose_delimiter(text)
    if delimiter is None:
        return spaced_grid(text)
    check_limit(text.count(delimiter), MAX_GRID_CELLS, "cells")
    builder = GridBuilder()
    # Only a quoted cell can span lines, so after the last quote any line may start a block.
    start = _line_end(text, text.rfind('"') + 1)
    builder.add_rows(_records(text[:start], delimiter, 1))
    line = 1 + text.count("\n", 0, start)
    while start < len(text):
        block = text[start : (start := _line_end(text, start + _BLOCK_CHARACTERS))]
        if not _add_short_cells(builder, block, delimiter, line):
            builder.add_rows(_records(block, delimiter, line))
        line += block.count("\n")
    return builder.build(f"Cells between {_DELIMITERS[delimiter]}.")


def _choose_delimiter(text: str) -> str | None:
    """The delimiter that lays bare the most truth values, or None for spaces.

    The suffix is no guide, since `.csv` files come with any of them, and titles mislead a sniffer.
    """
    lines = text[:_SAMPLE_CHARACTERS].replace('"', "").split("\n", 200)[:200]

    def values(delimiter: str | None) -> int:
        cells = Counter(cell for line in lines for cell in line.split(delimiter))
        return sum(count for cell, count in cells.items() if kind_of(cell) <= LAST_VALUE)

    return max([*_DELIMITERS, None], key=values)


def _line_end(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _records(text: str, delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for record in reader:
            if first_line + reader.line_num > line + 1 and _runs_away(record, delimiter):
                raise InputError(f"line {line}: a quotation mark is never closed")
            yield line, record
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def _runs_away(record: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines has swallowed a row, as after a stray quote in a note."""
    for cell in record:
        for line in cell.split("\n")[1:]:
            parts = line.split(delimiter, 2)[:2]
            if len(parts) == 2 and kind_of(parts[1]) <= LAST_VALUE:
                return True
    return False


def _add_short_cells(builder: GridBuilder, block: str, delimiter: str, first_line: int) -> bool:
    """Add unquoted lines without making a string of each cell, if no cell is over 8 bytes."""
    data = block.removesuffix("\n").encode(errors="replace") + b"\n" + bytes(8)
    characters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((characters == ord(delimiter)) | (characters == ord("\n")))
    starts = np.r_[0, ends[:-1] + 1]
    sizes = ends - starts
    if sizes.max() > 8:
        return False
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    keys = words[starts] & _FIRST_BYTES[sizes]
    ordered = np.sort(keys)
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    codes = builder.encode(cell.decode() for cell in distinct.astype("<u8").view("S8").tolist())
    lengths = np.diff(np.flatnonzero(characters[ends] == ord("\n")), prepend=-1)
    lines = first_line + np.arange(len(lengths))
    builder.add_block(codes[np.searchsorted(distinct, keys)], lengths, lines)
    return True
