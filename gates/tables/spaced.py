"""Grids with spaces between cells: Logisim's text export, and tables typed by hand."""

import re
from collections.abc import Iterator

from gates.errors import InputError, quoted
from gates.limits import check_limit
from gates.tables.buses import check_declared, declared_width
from gates.tables.grid import MAX_COLUMNS, MAX_GRID_CELLS, Grid, grid_of

_NIBBLES = str.maketrans(
    {f"{digit:x}": f"{digit:04b}" for digit in range(16)} | {"x": "----", "-": "----"}
)


def spaced_grid(text: str) -> Grid:
    return grid_of(_rows(text.split("\n")), "Cells between spaces.")


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    widths: list[int] = []
    for number, line in enumerate(lines, 1):
        cells = (
            line.partition("#")[0].replace("||", "|").replace("|", " | ").split(None, MAX_COLUMNS)
        )
        if not widths and "]" in line and any(map(declared_width, cells)):
            check_declared(cells)
            widths = [declared_width(heading) or 1 for heading in cells]
            check_limit(sum(widths) * (len(lines) - number), MAX_GRID_CELLS, "cells")
        elif len(cells) == len(widths):
            cells = [
                _binary(cell, width, number) for cell, width in zip(cells, widths, strict=True)
            ]
        yield number, cells


def _binary(cell: str, width: int, line: int) -> str:
    """Logisim's rule: a cell as long as its column is wide is binary, and any other is hex."""
    if width in (1, len(cell)) or not re.fullmatch(
        "[0-9a-fx-]*[0-9a-f][0-9a-fx-]*", cell[:300].lower()
    ):
        return cell
    bits = cell.lower().translate(_NIBBLES)
    if len(cell) != -(-width // 4) or "1" in bits[:-width]:
        raise InputError(f"line {line}: {quoted(cell)} is not {width} bits, in binary or in hex")
    return bits[-width:]
