"""The sheets of an xlsx workbook."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gates.errors import InputError, quoted
from gates.limits import check_limit
from gates.tables.grid import Grid, grid_of
from gates.tables.screening import MAX_SHEET_CELLS, screen
from gates.tables.spellings import LAST_VALUE, kind_of


class Workbook:
    def __init__(self, data: bytes) -> None:
        safe, self._refusal = screen(data)
        with self._reading():
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(safe))
        self._cells_read = 0
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def grid(self, name: str) -> Grid:
        with self._reading():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        # Any number of sheets may point at one part of the file, so the bound is on them all.
        self._count(len(rows) * len(rows[0]) if rows else 0)
        cells = [[_text(cell) for cell in row] for row in rows]
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            self._spread(cells, top, left, bottom, right)
        return grid_of(enumerate(cells, 1), f"Sheet {quoted(name)} of a workbook.", "row")

    def _spread(self, cells: list[list[str]], top: int, left: int, bottom: int, right: int) -> None:
        """A merged value holds in every cell under it, where a blank would mean a don't-care."""
        if not (top <= bottom and top < len(cells) and left <= right and left < len(cells[top])):
            return
        text, rows = cells[top][left], cells[top : bottom + 1]
        # A title or a heading over several columns is said once.
        width = min(right + 1, len(rows[0])) - left if kind_of(text) <= LAST_VALUE else 1
        self._count(len(rows) * width)
        for row in rows:
            row[left : left + width] = [text] * width

    def _count(self, cells: int) -> None:
        self._cells_read += cells
        check_limit(self._cells_read, 2 * MAX_SHEET_CELLS, "cells in the workbook")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in Rust arrives as a BaseException of a class that cannot be imported.
            panic = type(error).__name__ == "PanicException"
            if not (
                panic or isinstance(error, CalamineError | OSError | ValueError | OverflowError)
            ):
                raise
            damage = InputError(f"the workbook cannot be read: {quoted(str(error), 80)}")
            raise self._refusal or damage from None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, CellError):
        return cell.value
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
