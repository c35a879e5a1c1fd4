"""Truth tables, and a reader for each way of writing one down."""

from gates.arrays import DONT_CARE
from gates.tables.gaps import Gaps, find_gaps
from gates.tables.options import ReadingOptions
from gates.tables.read import FORMATS, as_table, parse_table, read_table
from gates.tables.table import TruthTable

__all__ = [
    "DONT_CARE",
    "FORMATS",
    "Gaps",
    "ReadingOptions",
    "TruthTable",
    "as_table",
    "find_gaps",
    "parse_table",
    "read_table",
]
