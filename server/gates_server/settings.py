"""Everything that an operator can set. Each field is a flag and a GATES_* variable."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from gates.limits import MAX_PARAMETERS
from gates.wire import DEFAULT_ADDRESS

MIB = 2**20


def _option(metavar: str, help: str, **bounds: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **bounds)


@dataclass(frozen=True)
class Settings:
    listen: Annotated[str, _option("HOST:PORT", "Port 0 takes any free one.")] = DEFAULT_ADDRESS
    store: Annotated[
        str | None,
        _option("PATH_OR_URL", "A SQLite file or a database URL; else a file in your data folder."),
    ] = None
    max_trainings: Annotated[int, _option("N", "Trainings that run at once.", min=1)] = 2
    max_queued: Annotated[int, _option("N", "Trainings that wait for their turn.", min=0)] = 64
    max_seconds: Annotated[
        float, _option("SECONDS", "The longest time budget of a training.", min=0.001)
    ] = 600
    max_parameters: Annotated[
        int, _option("N", "The largest network to train.", min=1, max=MAX_PARAMETERS)
    ] = MAX_PARAMETERS
    # The default admits the largest table, packed: 128 MiB of rows and 16 MiB of cells.
    max_message_mib: Annotated[int, _option("MIB", "The largest request.", min=1, max=2047)] = 160
    cache_mib: Annotated[int, _option("MIB", "Memory for loaded networks.", min=1)] = 1024
    refresh_seconds: Annotated[
        float, _option("SECONDS", "How soon Predict sees what another server changed.", min=0)
    ] = 1
    drain_seconds: Annotated[
        float, _option("SECONDS", "How long calls may go on after a signal to stop.", min=0)
    ] = 10
