"""Grids with a delimiter between cells: CSV, TSV and nand2tetris `.cmp`."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gates.errors import InputError
from gates.limits import check_limit
from gates.tables.buses import declared_width
from gates.tables.grid import MAX_GRID_CELLS, Grid, GridBuilder
from gates.tables.spaced import spaced_grid
from gates.tables.spellings import LAST_VALUE, kind_of

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_SAMPLE_CHARACTERS = 2**19
_BLOCK_CHARACTERS = 2**18
_WHOLE_CELL = re.compile(r'[^"]*|"[^"]*"')
_FIRST_BYTES = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


def delimited_grid(text: str) -> Grid:
    delimiter = _choose_delimiter(text)
    if delimiter is None:
        return spaced_grid(text)
    check_limit(text.count(delimiter), MAX_GRID_CELLS, "cells")
    builder = GridBuilder()
    start, line = 0, 1
    while start < len(text):
        stop = _line_end(text, start + _BLOCK_CHARACTERS)
        if not _add_short_cells(builder, text[start:stop], delimiter, line):
            lines = _Lines(text, start)
            builder.add_rows(_records(lines, stop, delimiter, line))
            stop = lines.position  # a quoted cell may have run on past the block
        start, line = stop, line + text.count("\n", start, stop)
    return builder.build(f"Cells between {_DELIMITERS[delimiter]}.")


def _choose_delimiter(text: str) -> str | None:
    """The delimiter that lays bare the most truth values, or None for spaces.

    The suffix is no guide, since `.csv` files come with any of them, and titles mislead a sniffer.
    """
    lines = text[:_SAMPLE_CHARACTERS].replace('"', "").split("\n", 200)[:200]

    def score(delimiter: str | None) -> tuple[int, bool]:
        cells = Counter(cell for line in lines for cell in line.split(delimiter))
        values = sum(count for cell, count in cells.items() if kind_of(cell) <= LAST_VALUE)
        return values, cells.total() > len(lines)

    best = max(_DELIMITERS, key=score)
    # Spaces also split names and notes, such as `Over 100`, so they must win by a distance.
    if score(None)[0] > 1.5 * score(best)[0]:
        return None
    # Logisim's text has one bar too, and its hex does not look like values.
    is_logisim = best == "|" and any(declared_width(w) for line in lines for w in line.split())
    return None if is_logisim else best


def _line_end(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


@dataclass
class _Lines:
    text: str
    position: int

    def __iter__(self) -> Iterator[str]:
        while (start := self.position) < len(self.text):
            self.position = _line_end(self.text, start)
            yield self.text[start : self.position]


def _records(
    lines: _Lines, stop: int, delimiter: str, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for record in reader:
            if first_line + reader.line_num > line + 1 and _runs_away(record, delimiter):
                raise InputError(f"line {line}: a quotation mark is never closed")
            yield line, record
            if lines.position >= stop:
                return
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quotation mark never closed?") from None


def _runs_away(record: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines has swallowed a row, as after a stray quote in a note."""
    for cell in record:
        for line in cell.split("\n")[1:]:
            parts = line.split(delimiter, 2)[:2]
            if len(parts) == 2 and kind_of(parts[1]) <= LAST_VALUE:
                return True
    return False


def _add_short_cells(builder: GridBuilder, block: str, delimiter: str, first_line: int) -> bool:
    """Add lines without making a string of each cell, if none is over 8 bytes or needs a parser."""
    if len(block) > 4 * _BLOCK_CHARACTERS:  # one enormous line
        return False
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
    cells = [cell.decode().lstrip(" ") for cell in distinct.astype("<u8").view("S8").tolist()]
    if not all(map(_WHOLE_CELL.fullmatch, cells)):
        return False
    codes = builder.encode(cell.strip('"') for cell in cells)
    lengths = np.diff(np.flatnonzero(characters[ends] == ord("\n")), prepend=-1)
    lines = first_line + np.arange(len(lengths))
    builder.add_block(codes[np.searchsorted(distinct, keys)], lengths, lines)
    return True
