import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

import gates
from gates import TruthTable
from tests.tables.helpers import columns


def test_rows_are_sorted_and_repeats_merged():
    table = TruthTable.from_arrays([[1, 1], [0, 1], [1, 1]], [[np.nan, 0], [0, 1], [1, 0]])
    assert columns(table) == ["-0-1", "-1-0"]
    assert (table.ones, table.dont_cares, table.is_complete) == ([1, 1], [2, 2], False)


def test_a_table_never_shares_its_callers_array():
    cells = np.array([0, 1, 1, 0], np.int8)
    table = TruthTable.from_arrays(None, cells)
    cells[0] = 1
    assert table == gates.read_table("xor")
    with pytest.raises(ValueError, match="read-only"):
        table.rows[0, 0] = 1


@pytest.mark.parametrize(
    ("rows", "cells", "names", "message"),
    [
        (None, [0, 1, 1], {}, "this has 3"),
        (None, [0, 2], {}, r"cells\[1, 0\] is 2"),
        (None, np.array([0, 255], np.uint8), {}, "is 255"),
        (None, np.array([0, -2], np.int8), {}, "is -2"),
        (None, [0, 0.5], {}, "is 0.5"),
        (None, [], {}, "at least one row"),
        (None, ["0", "1"], {}, "array of numbers"),
        ([[0], [0]], [0, 1], {}, r"rows\[0\] and rows\[1\]"),
        ([[0], [2]], [0, 1], {}, r"rows\[1, 0\] is 2"),
        ([[0], [1, 1]], [0, 1], {}, "same length"),
        ([[0]], [0, 1], {}, "1 rows, but cells for 2"),
        (None, [0, 1, 1, 0], {"inputs": ["a", "a"]}, "two inputs"),
        (None, [0, 1], {"outputs": [""]}, "needs a name"),
        (None, [0, 1], {"outputs": [7]}, "needs a name"),
        (None, [0, 1], {"outputs": ["y" * 257]}, "limit is 256"),
        (np.zeros((1, 1025)), [0], {}, "too many inputs"),
        (None, np.zeros((2, 1025)), {}, "too many outputs"),
        (None, np.broadcast_to(0, (2**21, 1)), {}, "too many rows"),
        (None, np.broadcast_to(0, (2**20, 65)), {}, "too many cells"),
    ],
)
def test_bad_arrays(rows, cells, names, message):
    with pytest.raises(gates.InputError, match=message):
        TruthTable.from_arrays(rows, cells, **names)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_shows_every_row_and_names_stay_text():
    name = "<script>alert('&')</script>"
    page = Page(TruthTable.from_arrays(None, [1, -1], inputs=[name])._repr_html_())
    assert page.texts == [name, "y", "0", "1", "1", "-", "1 input, 1 output, 2 rows."]
    assert "script" not in page.tags


def test_a_notebook_summarises_a_large_table():
    html = gates.read_table("decoder:10")._repr_html_()
    assert len(html) < 40_000
    assert "1,024 outputs, 1,024 rows. The first 8 are shown" in html


def test_importing_loads_no_reader_library():
    code = "import sys, gates.tables; print({'lark', 'python_calamine', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
