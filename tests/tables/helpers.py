import io
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from gates.arrays import DONT_CARE, all_rows, as_text
from gates.errors import InputError
from gates.tables import ReadingOptions, parse_table

FORMATS_FOLDER = Path(__file__).parents[1] / "data" / "formats"


def columns(table):
    """A string for each output over every row, with `-` for a row that is not listed."""
    places = table.find(all_rows(len(table.inputs)))
    return as_text(np.where(places[:, None] < 0, DONT_CARE, table.cells[places]).T)


def parse(content, format=None, **options):
    return parse_table(content, format, ReadingOptions(**options))


def refusal(content, format=None, error=InputError, **options):
    with pytest.raises(error) as caught:
        parse(content, format, **options)
    return str(caught.value)


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(data := io.BytesIO())
    return data.getvalue()
