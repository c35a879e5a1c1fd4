"""How a command reaches a server, and names a model on it."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from gates.errors import InputError, quoted
from gates.wire import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from gates.client import Client


@dataclass(frozen=True)
class ServerOptions:
    address: Annotated[
        str | None,
        typer.Option("--server", metavar="ADDRESS", help=f"A server, such as {DEFAULT_ADDRESS}."),
    ] = None

    def connect(self) -> "Client":
        from gates.client import Client

        return Client(self.address or DEFAULT_ADDRESS)


def parse_reference(text: str) -> tuple[str, int | None]:
    """`xor` is a name's current version, and `xor@2` is its second."""
    name, at, version = text.partition("@")
    if at and not re.fullmatch("[1-9][0-9]{0,8}", version):
        raise InputError(f"{quoted(text)} is not NAME or NAME@VERSION, such as xor@2")
    return name, int(version) if at else None
