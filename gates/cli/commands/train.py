import os
from typing import TYPE_CHECKING, Annotated

import typer

import gates
from gates.cli.app import FAILED, BackendName, Json, command
from gates.cli.many_tables import expand_folders, is_folder, say_reports, train_all
from gates.cli.model_report import report_json, say_report
from gates.cli.output import say, say_json, training_progress
from gates.cli.recipe_options import RecipeOptions
from gates.cli.server_options import ServerOptions
from gates.cli.table_options import TABLE_HELP, TableOptions
from gates.errors import InputError
from gates.files import check_writable

if TYPE_CHECKING:
    from gates.summary import ModelInfo
    from gates.wire.training import TrainOptions


@command("train")
def train(
    *,
    sources: Annotated[
        list[str], typer.Argument(metavar="TABLE...", help=f"{TABLE_HELP} Or a folder of files.")
    ],
    out: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The model's file; for many tables, a folder."),
    ] = None,
    smallest: Annotated[
        bool, typer.Option("--smallest", help="Search for the narrowest exact network.")
    ] = False,
    generalize: Annotated[
        bool, typer.Option("--generalize", help="Search for the best one on rows not listed.")
    ] = False,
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
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train the tables on this Dask cluster.")
    ] = None,
    recipe_options: RecipeOptions,
    validation: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Recipe: stop early, judged on this table.")
    ] = None,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Make a network for a table, and check it on every row.

    With no preset or recipe, the solver decides everything and the model is exact.
    """
    from gates.export.formats import check_model_path

    if bool(server.address) != bool(name):
        raise InputError("--server and --name go together: a server stores a model under a name")
    options: TrainOptions = {
        "seed": seed,
        "backend": backend,
        "smallest": smallest,
        "generalize": generalize,
        "validation": None if validation is None else reading.read(validation),
        "construct": construct,
        "time_budget": time_budget,
    }
    into_folder = out and (out.endswith(("/", os.sep)) or is_folder(out))
    if len(sources) > 1 or scheduler or is_folder(sources[0]) or into_folder:
        if name:
            raise InputError("--server takes one table at a time, and --out a file")
        options["preset"], options["recipe"] = recipe_options.resolve(None, seed)
        reports = train_all(expand_folders(sources), reading, options, out, scheduler)
        raise typer.Exit(say_reports(reports, out, as_json))

    table = reading.read(sources[0])
    options["preset"], options["recipe"] = recipe_options.resolve(table, seed)
    if out:
        check_writable(out, sources[0], validation, recipe_options.recipe_file)
        check_model_path(out)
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
