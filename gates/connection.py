"""The channel to a server: plain or TLS, with a client certificate or a bearer token."""

import ipaddress
import re
import ssl
from collections.abc import Callable
from typing import Any, TypedDict

import grpc

from gates.errors import InputError
from gates.files import PathLike, read_file
from gates.tables.text import to_text

_TOKEN = re.compile(r"[!-~]+")
_TOKEN_RULE = "a token is one word of printable ASCII characters"
# Left alone, a channel would go on failing for up to two minutes after its server is back.
_RECONNECT_SOON = ("grpc.max_reconnect_backoff_ms", 1000)


class Credentials(TypedDict, total=False):
    """How a client and a server come to trust each other. The files are PEM.

    Attributes:
        token: A bearer token.
        tls: By default, on if a file is given or a token would leave this machine.
        ca_cert: The authorities that may vouch for the server; by default the public ones.
        client_cert: The certificate to show the server.
        client_key: Its key, unless that is in the same file.
    """

    token: str | None
    tls: bool | None
    ca_cert: PathLike | None
    client_cert: PathLike | None
    client_key: PathLike | None


def open_channel(address: str, credentials: Credentials) -> grpc.Channel:
    if unknown := credentials.keys() - Credentials.__optional_keys__:
        raise TypeError(f"unexpected argument {min(unknown)!r}")
    token, tls = credentials.get("token"), credentials.get("tls")
    if token is not None and not _TOKEN.fullmatch(token := token.strip()):
        raise InputError(_TOKEN_RULE, "token")
    has_files = any(credentials.get(file) for file in ("ca_cert", "client_cert", "client_key"))
    is_local = is_loopback(address.rpartition(":")[0])
    if tls is None:
        tls = has_files or bool(token and not is_local)
    # gRPC would send even a loopback call through `http_proxy`, and its token in the clear.
    options = [_RECONNECT_SOON, ("grpc.enable_http_proxy", int(not is_local))]
    if tls:
        channel = grpc.secure_channel(address, _tls(credentials), options)
    elif has_files:
        raise InputError("certificates are of no use with TLS turned off", "tls")
    else:
        channel = grpc.insecure_channel(address, options)
    return grpc.intercept_channel(channel, _Bearer(token)) if token else channel


def is_loopback(host: str) -> bool:
    """Whether `host` can only mean this machine. No name is looked up: an answer can change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_authorities(path: PathLike) -> bytes:
    """gRPC takes any bytes, and then fails every handshake without saying why."""
    pem = read_file(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise InputError(f"{path} holds no PEM certificate") from None
    return pem


def read_identity(certificate: PathLike, key: PathLike | None) -> tuple[bytes, bytes]:
    """A private key and its certificate chain, checked to belong together."""
    key = key or certificate
    chain = read_authorities(certificate)
    identity = read_file(key), chain
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password="")
    except OSError:
        raise InputError(f"{key} does not hold the unencrypted PEM key of {certificate}") from None
    return identity


def tokens_in(content: str | bytes, source: str, min_length: int = 1) -> list[str]:
    """One on each line that is neither blank nor a comment. An error never shows a line."""
    tokens = []
    for number, line in enumerate(to_text(content).splitlines(), 1):
        if not (token := line.strip()) or token.startswith("#"):
            continue
        if not _TOKEN.fullmatch(token):
            raise InputError(f"{source}, line {number}: {_TOKEN_RULE}")
        if len(token) < min_length:
            raise InputError(
                f"{source}, line {number}: a token needs {min_length} characters or more"
            )
        tokens.append(token)
    if not tokens:
        raise InputError(f"{source} holds no token")
    return tokens


def _tls(credentials: Credentials) -> grpc.ChannelCredentials:
    authorities = credentials.get("ca_cert")
    certificate, key = credentials.get("client_cert"), credentials.get("client_key")
    if key and not certificate:
        raise InputError("a client key needs its certificate", "client_cert")
    identity = read_identity(certificate, key) if certificate else ()
    return grpc.ssl_channel_credentials(
        read_authorities(authorities) if authorities else None, *identity
    )


class _Bearer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    """gRPC's own call credentials start a thread for every call, and work only over TLS."""

    def __init__(self, token: str) -> None:
        self._metadata = (("authorization", f"Bearer {token}"),)

    def intercept_unary_unary(self, proceed: Callable[..., Any], call: Any, request: Any) -> Any:
        return proceed(call._replace(metadata=self._metadata), request)

    def intercept_unary_stream(self, proceed: Callable[..., Any], call: Any, request: Any) -> Any:
        return self.intercept_unary_unary(proceed, call, request)
