from typing import Annotated

import typer

import gates
from gates.cli.app import BackendName, Json, command
from gates.cli.output import say_grid, say_json
from gates.cli.server_options import ServerOptions, parse_reference

_MODEL_HELP = "A model file or, with --server, NAME or NAME@VERSION."


@command("predict")
def predict(
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL_HELP)],
    rows: Annotated[list[str], typer.Argument(metavar="ROW...", help="Inputs, such as 011.")],
    backend: BackendName = "numpy",
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """Run a model on some rows."""
    from gates.arrays import as_text
    from gates.verification import to_bits

    if server.address:
        name, version = parse_reference(model)
        with server.connect() as client:
            values = client.values(name, rows, version=version, backend=backend)
    else:
        values = gates.load_model(model).values(rows, backend)
    bits = as_text(to_bits(values))
    if as_json:
        say_json({"bits": bits, "values": values.tolist()})
    else:
        shown = (" ".join(f"{value:.4f}" for value in row) for row in values)
        say_grid(["row", "bits", "values"], zip(rows, bits, shown, strict=True))
