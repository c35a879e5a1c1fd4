"""The `gates-server` command."""

import gc
import logging
import signal
import sys
import time

import typer

from gates.cli.app import BAD_INPUT, with_option_groups
from gates.cli.output import complain
from gates.errors import GatesError
from gates_server.settings import Settings

log = logging.getLogger(__name__)

# A call needs the interpreter several times, and by default a busy thread keeps it 5 ms each.
_SWITCH_SECONDS = 0.0005

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command(
    context_settings={
        "auto_envvar_prefix": "GATES",
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
    }
)
@with_option_groups
def serve(settings: Settings) -> None:
    """Train, store and serve exact networks over gRPC.

    Each flag is also a variable: --max-queued is GATES_MAX_QUEUED.
    """
    from gates_server.server import Server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("gates_server").setLevel(logging.INFO)
    sys.setswitchinterval(_SWITCH_SECONDS)
    received: list[int] = []

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    with Server(settings):
        gc.freeze()  # or each full collection would stop every call, to walk Numba's many objects
        while not received:
            time.sleep(0.1)
        log.info("stopping; calls have %g s to finish", settings.drain_seconds)


def main() -> None:
    try:
        app(prog_name="gates-server")
    except GatesError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
