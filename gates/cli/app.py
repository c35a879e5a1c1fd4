"""The Typer application, and the way commands join it."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

FAILED, BAD_INPUT = 1, 2  # exit statuses

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
BackendName = Annotated[
    str, typer.Option("--backend", metavar="NAME", help="numpy, dl4j or a plug-in.")
]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A model file.")]

app = typer.Typer(
    help="Turn any truth table into a neural network that is right on every row.",
    epilog="Try: gates train xor --out xor.gates",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Command = Callable[..., None]


def with_option_groups(function: Command) -> Command:
    """Let a command take a dataclass of options, so that commands can share a set of them."""
    parameters = inspect.signature(function).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in parameters.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }

    @wraps(function)
    def gathered(**options: Any) -> None:
        built = {
            name: parameters[name].annotation(**{field: options.pop(field) for field in fields})
            for name, fields in groups.items()
        }
        function(**options, **built)

    flat = [
        option.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for option in (groups[name].values() if name in groups else [parameter])
    ]
    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {option.name: option.annotation for option in flat}
    return gathered


def command(name: str) -> Callable[[Command], Command]:
    def register(function: Command) -> Command:
        summary = (function.__doc__ or "").partition("\n")[0]  # given, it is wrapped and not cut
        return app.command(name, short_help=summary)(with_option_groups(function))

    return register
