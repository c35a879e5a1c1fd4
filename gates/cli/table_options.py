"""How a command takes a table."""

from dataclasses import dataclass
from typing import Annotated

import typer

import gates

TABLE_HELP = "A file, a gate (xor), a family (adder:4), an output column (0110) or hex (0xE8)."

TableSource = Annotated[str, typer.Argument(metavar="TABLE", help=TABLE_HELP)]


@dataclass(frozen=True)
class TableOptions:
    def read(self, source: str) -> "gates.TruthTable":
        return gates.read_table(source)
