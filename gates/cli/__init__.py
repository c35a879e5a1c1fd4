"""The `gates` command. Nothing here imports NumPy until a command runs, so help is instant."""

import sys
from importlib import import_module
from pkgutil import iter_modules

from gates.cli import commands
from gates.cli.app import BAD_INPUT, app
from gates.cli.output import complain
from gates.errors import GatesError


def main() -> None:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    try:
        app(prog_name="gates")
    except GatesError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
