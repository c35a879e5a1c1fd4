from typing import TYPE_CHECKING, Annotated

import typer

import gates
from gates.cli.app import FAILED, BackendName, Json, command
from gates.cli.model_report import report_json, say_report
from gates.cli.output import say, say_json, training_progress
from gates.cli.recipe_options import RecipeOptions
from gates.cli.server_options import ServerOptions
from gates.cli.table_options import TableOptions, TableSource
from gates.errors import InputError
from gates.files import check_writable

if TYPE_CHECKING:
    from gates.summary import ModelInfo
    from gates.wire.training import TrainOptions


@command("train")
def train(
    *,
    source: TableSource,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the model here.")] = None,
    server: ServerOptions,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The model's name on the server.")
    ] = None,
    backend: BackendName = "numpy",
    seed: Annotated[int | None, typer.Option(help="The recipe's, or else 0.")] = None,
    time_budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For learning; the solver's is 120.")
    ] = None,
    construct: Annotated[
        bool, typer.Option(help="Construct the rows that cannot be learned.")
    ] = True,
    recipe_options: RecipeOptions,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Make a network for a table, and check it on every row.

    With no preset or recipe, the solver decides everything and the model is exact.
    """
    if bool(server.address) != bool(name):
        raise InputError("--server and --name go together: a server stores a model under a name")
    table = reading.read(source)
    preset, recipe = recipe_options.resolve(table, seed)
    if out:
        check_writable(out)
    options: TrainOptions = {
        "seed": seed,
        "backend": backend,
        "preset": preset,
        "recipe": recipe,
        "construct": construct,
        "time_budget": time_budget,
    }
    model: gates.Model | ModelInfo
    if name:
        model = _train_there(table, options, out, server, name)
        whereabouts = _stored(model)
    else:
        model = _train_here(table, options, out)
        whereabouts = [] if out else ["Not saved: add --out FILE, or --server ADDRESS --name NAME."]
    if as_json:
        say_json(report_json(model) | {"file": out})
    else:
        say_report(model)
        for sentence in whereabouts:
            say(sentence)
        if out:
            say(f"Saved to {out}.")
    if not model.exact:
        raise typer.Exit(FAILED)


def _train_here(
    table: "gates.TruthTable", options: "TrainOptions", out: str | None
) -> "gates.Model":
    with training_progress() as progress:
        model = gates.train(table, progress=progress, **options)
    if out:
        gates.save_model(model, out)
    return model


def _train_there(
    table: "gates.TruthTable",
    options: "TrainOptions",
    out: str | None,
    server: ServerOptions,
    name: str,
) -> "ModelInfo":
    with server.connect() as client:
        with training_progress() as progress:
            model = client.train(table, name=name, progress=progress, **options)
        if out:
            gates.save_model(client.fetch_model(name, version=model.version), out)
    return model


def _stored(model: "ModelInfo") -> list[str]:
    reference = f"{model.name}@{model.version}"
    if model.current:
        return [f"Stored as {reference}."]
    reason = "its columns differ" if model.exact else "it is not exact"
    return [
        f"Stored as {reference}. It does not take over the name {model.name}, because {reason}.",
        f"To use it anyway: gates models promote {reference}",
    ]
