from typing import Annotated

import typer

import gates
from gates.cli.app import FAILED, Json, command
from gates.cli.import_options import ImportOptions, NetworkFile
from gates.cli.model_report import report_json, say_report
from gates.cli.output import say, say_json
from gates.cli.table_options import TABLE_HELP, TableOptions
from gates.files import check_writable


@command("import")
def import_(
    *,
    file: NetworkFile,
    source: Annotated[str, typer.Option("--table", metavar="TABLE", help=TABLE_HELP)],
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the model here.")] = None,
    importing: ImportOptions,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Make a model of your own dense network, and check it on every row."""
    if out:
        check_writable(out, file, source)
    model = importing.read(file, reading.read(source))
    if out:
        gates.save_model(model, out)
    if as_json:
        say_json(report_json(model) | {"file": out})
    else:
        say_report(model)
        say(f"Saved to {out}." if out else "Not saved: add --out FILE.")
    if not model.exact:
        raise typer.Exit(FAILED)
