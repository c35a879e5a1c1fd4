"""How a command takes a table."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

import gates

TABLE_HELP = (
    "A file, - for standard input, a gate (xor), a family (adder:4), an output column (01-0), "
    "hex (0xE8) or an expression ('a & !b')."
)

TableSource = Annotated[str, typer.Argument(metavar="TABLE", help=TABLE_HELP)]


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"Table: {help}", show_default=False)


@dataclass(frozen=True)
class TableOptions:
    """The format, and a flag for each field of `ReadingOptions`."""

    table_format: Annotated[
        str | None, _option("--format", "NAME", "csv, pla, truth, … where no suffix says.")
    ] = None
    outputs: Annotated[
        str | None, _option("--outputs", "NAMES|N", "the output columns, or the last N.")
    ] = None
    inputs: Annotated[
        str | None, _option("--inputs", "NAMES|N", "the input columns, or the first N.")
    ] = None
    sheet: Annotated[
        str | None, _option("--sheet", "NAME|N", "which sheet, or which Markdown table.")
    ] = None
    hit_policy: Annotated[
        str, _option("--hit-policy", "POLICY", "for overlaps: unique (default), first or collect.")
    ] = "unique"
    marks: Annotated[bool, _option("--marks", None, "X marks an action; a blank is 0.")] = False
    unlisted: Annotated[
        str | None, _option("--unlisted", "VALUE", "what other rows are: dont-care or zero.")
    ] = None
    require_complete: Annotated[
        bool, _option("--require-complete", None, "refuse it if rules leave a gap.")
    ] = False

    def read(self, source: str) -> "gates.TruthTable":
        options = asdict(self)
        return gates.read_table(source, options.pop("table_format"), **options)
