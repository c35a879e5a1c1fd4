import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from gates.cli.app import Json, command
from gates.cli.output import say, say_grid, say_json


@command("presets")
def presets(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Print this one as a recipe file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the recipes that reproduce well-known tutorials, or show one."""
    from gates.errors import require_one_of
    from gates.presets import PRESETS

    if name is None:
        if as_json:
            say_json({"presets": [{"name": name} | asdict(p) for name, p in PRESETS.items()]})
        else:
            say_grid(["preset", "summary"], ((name, p.summary) for name, p in PRESETS.items()))
        return
    require_one_of(name, PRESETS, "preset")
    preset = PRESETS[name]
    if as_json:
        say_json({"name": name} | asdict(preset))
    else:
        say(f"# {preset.summary}")
        _say_toml(asdict(preset.recipe))


def _say_toml(fields: dict[str, Any], prefix: str = "") -> None:
    """In the form that --recipe reads. For these values, JSON's notation is also TOML's."""
    for key, value in fields.items():
        if isinstance(value, dict):
            _say_toml(value, f"{key}.")
        elif value is not None:
            say(f"{prefix}{key} = {json.dumps(value)}")
