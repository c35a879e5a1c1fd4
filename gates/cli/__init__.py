"""The `gates` command. Nothing here imports NumPy until a command runs, so help is instant."""

import re
import sys
from importlib import import_module
from itertools import pairwise
from pkgutil import iter_modules

from gates.cli import commands
from gates.cli.app import BAD_INPUT, app
from gates.cli.output import complain
from gates.errors import GatesError


def main() -> None:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    try:
        app(_with_columns_kept(sys.argv[1:]), prog_name="gates")
    except GatesError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)


def _with_columns_kept(arguments: list[str]) -> list[str]:
    """`-110` is an output column, not an option. Spelled `x110`, the parser lets it through."""
    return [
        f"x{word[1:]}" if re.fullmatch(r"-[01-]{3}[01,-]*", word) and before[:2] != "--" else word
        for before, word in pairwise(["", *arguments])
    ]
