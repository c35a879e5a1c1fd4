"""A grid of cells: what a spreadsheet, a CSV file and a Markdown table all come down to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gates.arrays import Indices
from gates.limits import MAX_ROWS, check_limit
from gates.tables.spellings import kind_of

MAX_COLUMNS = 2**14
MAX_GRID_CELLS = 2**27
MAX_TEXTS = 2 * MAX_ROWS  # different ones

MISSING = 0  # the code of a cell past the end of its line
_BATCH_CELLS = 2**18

Codes = NDArray[np.unsignedinteger[Any]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Each cell is a code for its text, so that a million rows cost a few arrays."""

    codes: Codes  # [rows, columns]
    texts: Sequence[str]  # by code
    lines: Indices  # where each row stands in the file, from 1
    source: str  # what the file is, as a sentence
    line_word: str = "line"

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """The `Kind` of each code."""
        return np.fromiter(map(kind_of, self.texts), np.uint8, len(self.texts))

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row].tolist()]

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"


class GridBuilder:
    """Gathers rows of any lengths, and refuses a grid that is too large before it is laid out."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count(MISSING + 1).__next__)
        self._blocks: list[tuple[Codes, Indices, Indices]] = []
        self._height = self._width = 0

    def encode(self, texts: Iterable[str]) -> Codes:
        codes = np.fromiter(map(self._codes.__getitem__, texts), np.uint32)
        check_limit(len(self._codes), MAX_TEXTS, "different cells")
        return codes.astype(np.min_scalar_type(len(self._codes)))

    def add_block(self, codes: Codes, lengths: Indices, lines: Indices) -> None:
        """Add rows as their cells end to end, with each row's length and line number."""
        self._height += len(lengths)
        self._width = max(self._width, int(lengths.max(initial=0)))
        check_limit(self._width, MAX_COLUMNS, "columns")
        check_limit(self._height * self._width, MAX_GRID_CELLS, "cells (lines × columns)")
        self._blocks.append((codes, lengths, lines))

    def add_rows(self, rows: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Add rows as pairs of a line number and cells."""
        lines, lengths, cells = [], [], list[str]()
        for line, row in chain(rows, [(0, None)]):
            if row:
                lines.append(line)
                lengths.append(len(row))
                cells += row
            if cells and (row is None or len(cells) > _BATCH_CELLS):
                self.add_block(self.encode(cells), np.array(lengths), np.array(lines))
                lines, lengths, cells = [], [], []

    def build(self, source: str, line_word: str = "line") -> Grid:
        grid = np.zeros((self._height, self._width), np.min_scalar_type(len(self._codes)))
        numbers, start = np.zeros(self._height, np.intp), 0
        for codes, lengths, lines in self._blocks:
            block = slice(start, start := start + len(lengths))
            grid[block][np.arange(self._width) < lengths[:, None]] = codes
            numbers[block] = lines
        return Grid(grid, ["", *self._codes], numbers, source, line_word)


def grid_of(
    rows: Iterable[tuple[int, Sequence[str]]], source: str, line_word: str = "line"
) -> Grid:
    builder = GridBuilder()
    builder.add_rows(rows)
    return builder.build(source, line_word)
