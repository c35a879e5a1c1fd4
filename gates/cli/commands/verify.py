from typing import Annotated

import typer

import gates
from gates.cli.app import FAILED, Json, command
from gates.cli.import_options import ImportOptions, NetworkFile
from gates.cli.model_report import report_json, say_report
from gates.cli.output import say_json
from gates.cli.table_options import TableOptions, TableSource
from gates.errors import GatesError
from gates.files import check_writable
from gates.words import counted

# How the network was made is no part of the verdict.
_REPORTED = ("exact", "rows", "wrong_rows", "first_wrong", "margin", "layers", "notes")


@command("verify")
def verify(
    *,
    file: NetworkFile,
    source: TableSource,
    junit: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the result as JUnit XML.")
    ] = None,
    importing: ImportOptions,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Check the network in a file against a table, on every row.

    Exits with 1 if they differ, so that a build fails.
    """
    from gates.junit import write_junit

    def record(failure: str | None) -> None:
        if junit:
            write_junit(junit, "gates verify", {f"{file} matches {source}": failure})

    if junit:
        check_writable(junit, file, source)
    try:
        model = importing.read(file, reading.read(source))
    except GatesError as error:
        record(str(error))  # or the last build's pass would stand
        raise
    record(None if model.exact else _failure(model))
    if as_json:
        report = report_json(model)
        say_json({key: report[key] for key in _REPORTED} | {"file": file})
    else:
        say_report(model)
    if not model.exact:
        raise typer.Exit(FAILED)


def _failure(model: "gates.Model") -> str:
    rows = (
        f"{row.inputs}: expected {row.expected}, predicted {row.predicted}"
        for row in model.verification.first_wrong
    )
    summary = f"wrong on {model.wrong_rows:,} of {counted(len(model.table), 'row')}"
    return "\n".join([summary, *rows, *model.origin.notes])
