"""How a command reaches a server, and names a model on it."""

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gates.errors import InputError, quoted
from gates.files import read_file
from gates.wire import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from gates.client import Client


def _file(flag: str, variable: str, help: str) -> Any:
    return typer.Option(flag, envvar=variable, show_envvar=False, metavar="FILE", help=help)


@dataclass(frozen=True)
class ServerOptions:
    address: Annotated[
        str | None,
        typer.Option("--server", metavar="ADDRESS", help=f"A server, such as {DEFAULT_ADDRESS}."),
    ] = None
    # A token is never a flag's value, which `ps` and the shell's history would show.
    token_file: Annotated[
        str | None, _file("--token-file", "GATES_TOKEN_FILE", "Its token; or set GATES_TOKEN.")
    ] = None
    tls: Annotated[
        bool | None,
        typer.Option(
            "--tls/--no-tls",
            envvar="GATES_TLS",
            show_envvar=False,
            help="On by default with a certificate, or a token for another machine.",
        ),
    ] = None
    ca_cert: Annotated[
        str | None, _file("--ca-cert", "GATES_CA_CERT", "The authority that vouches for it.")
    ] = None
    client_cert: Annotated[
        str | None, _file("--client-cert", "GATES_CLIENT_CERT", "The certificate to show it.")
    ] = None
    client_key: Annotated[
        str | None, _file("--client-key", "GATES_CLIENT_KEY", "That certificate's key.")
    ] = None

    def __post_init__(self) -> None:
        if self.address == "":  # a script's unset variable must not reach this machine's server
            raise InputError("--server is empty")

    def connect(self) -> "Client":
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # or it logs what our error says anyway
        from gates.client import Client
        from gates.connection import tokens_in

        token = os.environ.get("GATES_TOKEN") or None
        if self.token_file:
            token = tokens_in(read_file(self.token_file), self.token_file)[0]
        return Client(
            self.address or DEFAULT_ADDRESS,
            token=token,
            tls=self.tls,
            ca_cert=self.ca_cert,
            client_cert=self.client_cert,
            client_key=self.client_key,
        )


def parse_reference(text: str) -> tuple[str, int | None]:
    """`xor` is a name's current version, and `xor@2` is its second."""
    name, at, version = text.partition("@")
    if at and not re.fullmatch("[1-9][0-9]{0,8}", version):
        raise InputError(f"{quoted(text)} is not NAME or NAME@VERSION, such as xor@2")
    return name, int(version) if at else None
