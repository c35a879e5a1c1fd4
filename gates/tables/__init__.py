"""Truth tables, and a reader for each way of writing one down."""

from gates.arrays import DONT_CARE
from gates.tables.read import FORMATS, parse_table, read_table
from gates.tables.table import TruthTable

__all__ = ["DONT_CARE", "FORMATS", "TruthTable", "parse_table", "read_table"]
