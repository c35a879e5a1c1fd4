"""Everything that an operator can set. Each field is a flag and a GATES_* variable."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from gates.errors import InputError, quoted
from gates.limits import MAX_CELLS, MAX_PARAMETERS, MAX_STEPS
from gates.wire import DEFAULT_ADDRESS

MIB = 2**20
METRICS_ADDRESS, OFF = "127.0.0.1:9464", "off"


def _option(metavar: str, help: str, **bounds: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **bounds)


@dataclass(frozen=True)
class Settings:
    listen: Annotated[str, _option("HOST:PORT", "Port 0 takes any free one.")] = DEFAULT_ADDRESS
    store: Annotated[
        str | None,
        _option(
            "PATH_OR_URL", "A SQLite file or a PostgreSQL URL; else a file in your data folder."
        ),
    ] = None
    metrics_listen: Annotated[
        str | None,
        _option(
            "HOST:PORT", f"For /metrics and /ready, or {OFF}; else {METRICS_ADDRESS}, if free."
        ),
    ] = None

    tls_cert: Annotated[str | None, _option("FILE", "The server's certificate chain.")] = None
    tls_key: Annotated[str | None, _option("FILE", "Its key, unless in the same file.")] = None
    tls_client_ca: Annotated[
        str | None, _option("FILE", "Require client certificates from these authorities.")
    ] = None
    token_file: Annotated[
        str | None, _option("FILE", "Require one of these bearer tokens, or GATES_TOKEN.")
    ] = None
    predict_token_file: Annotated[
        str | None, _option("FILE", "Tokens that may only predict, like GATES_PREDICT_TOKEN.")
    ] = None
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Listen beyond loopback even if unprotected.")
    ] = False

    max_trainings: Annotated[int, _option("N", "Trainings that run at once.", min=1)] = 2
    max_queued: Annotated[int, _option("N", "Trainings that wait for their turn.", min=0)] = 64
    max_seconds: Annotated[
        float, _option("SECONDS", "The longest time budget of a training.", min=0.001)
    ] = 600
    max_parameters: Annotated[
        int, _option("N", "The largest network to train.", min=1, max=MAX_PARAMETERS)
    ] = MAX_PARAMETERS
    max_cells: Annotated[
        int, _option("N", "The largest table to train on: rows × outputs.", min=1, max=MAX_CELLS)
    ] = MAX_CELLS
    max_steps: Annotated[int, _option("N", "The longest recipe.", min=1, max=MAX_STEPS)] = MAX_STEPS
    max_worker_mib: Annotated[int, _option("MIB", "Memory for one worker.", min=256)] = 8192
    # The default admits the largest table, packed: 128 MiB of rows and 16 MiB of cells.
    max_message_mib: Annotated[int, _option("MIB", "The largest request.", min=1, max=2047)] = 160

    niceness: Annotated[
        int, _option("N", "How far trainings give way to other work.", min=0, max=19)
    ] = 10
    cache_mib: Annotated[int, _option("MIB", "Memory for loaded networks.", min=1)] = 1024
    refresh_seconds: Annotated[
        float, _option("SECONDS", "How soon Predict sees what another server changed.", min=0)
    ] = 1
    drain_seconds: Annotated[
        float, _option("SECONDS", "How long calls may go on after a signal to stop.", min=0)
    ] = 10

    def __post_init__(self) -> None:
        # A script's unset variable must not turn off a protection, or choose another store.
        for name, value in vars(self).items():
            if value == "":
                raise InputError(f"--{name.replace('_', '-')} is empty")


def split_address(address: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(.+):([0-9]{1,5})", address)
    if not parts or int(parts[2]) >= 2**16:
        raise InputError(f"listen on HOST:PORT, such as {DEFAULT_ADDRESS}, not {quoted(address)}")
    return parts[1], int(parts[2])
