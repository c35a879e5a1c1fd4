"""How a command takes a network that was made elsewhere."""

from dataclasses import dataclass
from typing import Annotated

import typer

import gates
from gates.cli.waiting import waiting

NetworkFile = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A DL4J .zip, an .onnx, an exported .java or a .gates."),
]


@dataclass(frozen=True)
class ImportOptions:
    logits: Annotated[
        bool, typer.Option("--logits", help="A bit is 1 when its output is above 0, not 0.5.")
    ] = False
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Ignore the column names in the file.")
    ] = False

    def read(self, file: str, table: "gates.TruthTable") -> "gates.Model":
        from gates.importing import import_model

        with waiting(f"checking {file} on {len(table):,} rows"):
            return import_model(file, table, logits=self.logits, by_position=self.by_position)
