from typing import Annotated

import typer

import gates
from gates.cli.app import Json, ModelFile, command
from gates.cli.output import say, say_json
from gates.cli.waiting import waiting

_FORMATS = (
    "The suffix picks the format: .onnx, .zip (DL4J) or .java for the network; "
    ".csv, .pla or .truth for its whole function."
)


@command("export")
def export(
    model_file: ModelFile,
    target: Annotated[str, typer.Argument(metavar="FILE", help=_FORMATS)],
    package: Annotated[
        str | None, typer.Option(metavar="NAME", help="The package of a .java file's class.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a model for another program."""
    model = gates.load_model(model_file)
    with waiting(f"writing and checking {target}"):
        gates.export_model(model, target, package=package)
    if as_json:
        say_json({"file": target, "exact": model.exact})
    else:
        say(f"Wrote {target}." + ("" if model.exact else " The model is not exact."))
