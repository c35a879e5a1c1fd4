"""The tables of a Markdown document."""

import re
from collections.abc import Iterator

from gates.limits import check_limit
from gates.tables.grid import MAX_COLUMNS, Grid, grid_of

MAX_TABLES = 256

_UNDER_HEADER = re.compile(r"^(?=[^\n|]*+\|)(?=[^\n-]*+-)[ \t>|:-]++$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|__|[*_`$])([^*`$]+)\1")
_ESCAPE = re.compile(r"\\([|*_`#<>\[\]-])")


def is_markdown(text: str) -> bool:
    return any("---" in line or ":" in line for line in _UNDER_HEADER.findall(text[: 2**16]))


def markdown_grids(text: str) -> list[Grid]:
    lines, grids, end = text.split("\n"), list[Grid](), 0
    for index in range(1, len(lines)):
        if index > end and "|" in lines[index - 1] and _UNDER_HEADER.fullmatch(lines[index]):
            check_limit(len(grids) + 1, MAX_TABLES, "tables in one document")
            end = next((i for i in range(index, len(lines)) if "|" not in lines[i]), len(lines))
            rows = _rows(lines, [index - 1, *range(index + 1, end)])
            grids.append(grid_of(rows, f"The Markdown table at line {index}."))
    return grids


def _rows(lines: list[str], indices: list[int]) -> Iterator[tuple[int, list[str]]]:
    for index in indices:
        line = lines[index].lstrip("> \t").removeprefix("|")
        if any(sign in line for sign in "\\*_`$"):
            yield index + 1, [_plain(cell) for cell in _BAR.split(line, MAX_COLUMNS)]
        else:
            yield index + 1, line.split("|", MAX_COLUMNS)


def _plain(cell: str) -> str:
    cell = cell.strip()
    if emphasised := _EMPHASIS.fullmatch(cell):
        cell = emphasised[2]
    return _ESCAPE.sub(r"\1", cell)
