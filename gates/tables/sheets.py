"""From a file in any grid format to the one grid that holds its table."""

import re
from collections.abc import Callable, Sequence

from gates.errors import InputError, quoted
from gates.limits import check_limit
from gates.tables.delimited import delimited_grid
from gates.tables.grid import Grid
from gates.tables.layout import holds_table
from gates.tables.markdown import is_markdown, markdown_grids
from gates.tables.spellings import listed
from gates.tables.text import OLD_OFFICE, is_workbook, to_text

MAX_SHEETS_SEARCHED = 64


def read_grid(content: str | bytes, format: str | None, sheet: str | int | None) -> Grid:
    """The content decides among the grid formats, since a suffix is so often wrong."""
    if isinstance(content, bytes) and is_workbook(content):
        return _workbook_grid(content, sheet)
    text = to_text(content)
    if (format == "md" or is_markdown(text)) and (grids := markdown_grids(text)):
        names = [str(number) for number in range(1, len(grids) + 1)]
        return _choose(names, names, lambda name: grids[int(name) - 1], sheet, "table")
    if sheet is not None:
        raise InputError("--sheet applies only to workbooks and Markdown files", "sheet")
    return delimited_grid(text)


def _workbook_grid(data: bytes, sheet: str | int | None) -> Grid:
    if data.startswith(OLD_OFFICE):
        raise InputError("this workbook is an old .xls or has a password; save it as plain xlsx")
    from gates.tables.workbook import Workbook

    book = Workbook(data)
    return _choose(book.names, book.visible, book.grid, sheet, "sheet")


def _choose(
    names: Sequence[str],
    visible: Sequence[str],
    load: Callable[[str], Grid],
    wanted: str | int | None,
    noun: str,
) -> Grid:
    if wanted is not None:
        return load(_find(names, str(wanted), noun))
    if not visible:
        raise InputError(f"the file has no {noun} to read")
    check_limit(len(visible), MAX_SHEETS_SEARCHED, f"{noun}s to search without --sheet", "sheet")
    filled = {name: grid for name in visible if (grid := load(name)).codes.size}
    tables = {name: grid for name, grid in filled.items() if holds_table(grid)} or filled
    if len(tables) > 1:
        raise InputError(
            f"the file has several {noun}s; choose one with --sheet: {listed(list(tables))}",
            "sheet",
        )
    return next(iter(tables.values())) if tables else load(visible[0])


def _find(names: Sequence[str], wanted: str, noun: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if re.fullmatch("[1-9][0-9]{0,8}", wanted) and int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"there is no {noun} {quoted(wanted)}; choose from {listed(names)}", "sheet")
