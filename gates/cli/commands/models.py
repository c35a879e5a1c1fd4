from pathlib import Path
from typing import Annotated

import typer

from gates.cli.app import Json, app, with_option_groups
from gates.cli.model_report import report_json
from gates.cli.output import say, say_grid, say_json
from gates.cli.server_options import ServerOptions, parse_reference
from gates.errors import InputError
from gates.words import counted, shape

models = typer.Typer(rich_markup_mode=None)
app.add_typer(models, name="models")

Reference = Annotated[str, typer.Argument(metavar="MODEL", help="NAME, or NAME@VERSION.")]


@models.callback(invoke_without_command=True)
@with_option_groups
def main(context: typer.Context, server: ServerOptions, as_json: Json = False) -> None:
    """List, fetch, promote and delete the models on a server.

    With no command, list them. With no --server, ask the one on this machine.
    """
    if context.invoked_subcommand:  # options before the command count as if they came after it
        context.default_map = {context.invoked_subcommand: context.params}
    else:
        _list(server, None, as_json)


@models.command("list")
@with_option_groups
def list_(
    *,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this model.")] = None,
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """List every stored version."""
    _list(server, name, as_json)


@models.command()
@with_option_groups
def fetch(
    *,
    reference: Reference,
    target: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Its suffix picks the format; else NAME.gates."),
    ] = None,
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """Download a model, as a model file or in any export format."""
    name, version = parse_reference(reference)
    with server.connect() as client:
        model = client.get_model(name, version=version)
        if not target:
            target = f"{name}.gates"
            if Path(target).exists():
                raise InputError(f"{target} exists; to replace it, name it as the FILE")
        client.download_model(name, target, version=model.version)
    if as_json:
        say_json(report_json(model) | {"file": target})
    else:
        say(f"Wrote {name}@{model.version} to {target}." + " It is not exact." * (not model.exact))


@models.command()
@with_option_groups
def promote(
    reference: Annotated[str, typer.Argument(metavar="NAME@VERSION", help="Such as xor@2.")],
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """Make a version the one that its bare name means. An older version rolls back."""
    name, version = parse_reference(reference)
    if version is None:
        raise InputError(f"say which version to promote, as in {name}@2")
    with server.connect() as client:
        model = client.promote_model(name, version)
    if as_json:
        say_json(report_json(model))
    else:
        say(f"{name} now means {name}@{version}." + " It is not exact." * (not model.exact))


@models.command()
@with_option_groups
def delete(reference: Reference, server: ServerOptions, as_json: Json = False) -> None:
    """Delete one version or, given a bare name, every version."""
    name, version = parse_reference(reference)
    with server.connect() as client:
        result = client.delete_model(name, version=version)
    if as_json:
        say_json(result._asdict())
    elif version is None:
        say(f"Deleted {counted(result.deleted, 'version')} of {name}.")
    elif result.current_version is None:
        say(f"Deleted {reference}. {name} has no current version.")
    else:
        say(f"Deleted {reference}. {name} means {name}@{result.current_version}.")


def _list(server: ServerOptions, name: str | None, as_json: bool) -> None:
    with server.connect() as client:
        stored = list(client.list_models(name))
    if as_json:
        say_json({"models": [report_json(model) for model in stored]})
    elif stored:
        lines = (
            [
                f"{model.name}@{model.version}",
                "yes" if model.current else "",
                "yes" if model.exact else f"{counted(model.wrong_rows, 'row')} wrong",
                shape(model.layers),
                model.backend,
                f"{model.create_time.astimezone():%Y-%m-%d %H:%M}",
            ]
            for model in stored
        )
        say_grid(["model", "current", "exact", "network", "backend", "stored"], lines)
    else:
        train = f"gates train xor --server {client.address} --name {name or 'xor'}"
        say(f"No models{f' named {name}' if name else ''}. Try: {train}")
