from typing import Annotated

import typer

import gates
from gates.cli.app import BackendName, Json, ModelFile, command
from gates.cli.output import say_grid, say_json


@command("predict")
def predict(
    model_file: ModelFile,
    rows: Annotated[list[str], typer.Argument(metavar="ROW...", help="Inputs, such as 011.")],
    backend: BackendName = "numpy",
    as_json: Json = False,
) -> None:
    """Run a model on some rows."""
    from gates.arrays import as_text
    from gates.verification import to_bits

    values = gates.load_model(model_file).values(rows, backend)
    bits = as_text(to_bits(values))
    if as_json:
        say_json({"bits": bits, "values": values.tolist()})
    else:
        shown = (" ".join(f"{value:.4f}" for value in row) for row in values)
        say_grid(["row", "bits", "values"], zip(rows, bits, shown, strict=True))
