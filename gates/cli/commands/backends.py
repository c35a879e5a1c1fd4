from dataclasses import asdict

from gates.cli.app import Json, command
from gates.cli.output import say_grid, say_json


@command("backends")
def backends(as_json: Json = False) -> None:
    """List the backends, and what any of them lacks."""
    from gates.backends import Capabilities, list_backends

    statuses = list_backends()
    if as_json:
        say_json({"backends": [{"ready": not s.missing} | asdict(s) for s in statuses]})
        return
    everything = asdict(Capabilities())

    def offers(capabilities: Capabilities | None) -> str:
        if capabilities is None:
            return ""
        limits = (
            f"no {kind}" if not offered else f"{kind}: {', '.join(offered)}"
            for kind, offered in asdict(capabilities).items()
            if offered != everything[kind]
        )
        return "; ".join(limits) or "every recipe"

    say_grid(
        ["backend", "status", "runs"],
        ((s.name, s.missing or "ready", offers(s.capabilities)) for s in statuses),
    )
