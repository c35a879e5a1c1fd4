"""Who may call what."""

import hashlib
import os
from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from gates.connection import is_loopback, tokens_in
from gates.errors import InputError
from gates.files import read_file
from gates_server.metrics import Metrics
from gates_server.renewal import Renewed
from gates_server.settings import Settings, split_address

_MIN_TOKEN_LENGTH = 16

_OPEN_TO_ALL = "/grpc.health.v1.Health/"
# A method that is not listed, such as any new one, needs a full token.
_OPEN_TO_PREDICTORS = {
    "/gates.v1.GatesService/Predict",
    "/gates.v1.GatesService/GetModel",
    "/inference.GRPCInferenceService/ServerLive",
    "/inference.GRPCInferenceService/ServerReady",
    "/inference.GRPCInferenceService/ServerMetadata",
    "/inference.GRPCInferenceService/ModelReady",
    "/inference.GRPCInferenceService/ModelMetadata",
    "/inference.GRPCInferenceService/ModelInfer",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    # Not served, but grpcurl asks for it first, and tries the one above only after UNIMPLEMENTED.
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
}


class Tokens:
    """The tokens of one kind, from a file and a variable: never a flag, which `ps` would show.

    They are kept as digests, so that the time of a look-up says nothing of a token.
    """

    def __init__(self, path: str | None, variable: str) -> None:
        self.required = bool(path) or variable in os.environ
        self._fixed = _digests(os.environ[variable], variable) if variable in os.environ else set()
        self._renewed = Renewed(
            [path],
            lambda: _digests(read_file(path), path) if path else set(),
            instead=lambda _: set(),  # whoever empties or removes the file means to revoke
        )

    def __contains__(self, token: str) -> bool:
        digest = _digest(token)
        return digest in self._fixed or digest in self._renewed.get()


class Guard(grpc.ServerInterceptor):
    """Refuses a call on its headers alone, before any of its message is parsed."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._full = Tokens(settings.token_file, "GATES_TOKEN")
        self._predict_only = Tokens(settings.predict_token_file, "GATES_PREDICT_TOKEN")
        self.needed = self._full.required or self._predict_only.required
        self._metrics = metrics

    def intercept_service(self, proceed: Callable[[Any], Any], call: Any) -> Any:
        if call.method.startswith(_OPEN_TO_ALL):
            return proceed(call)
        scheme, _, token = dict(call.invocation_metadata).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return self._refusal(
                grpc.StatusCode.UNAUTHENTICATED, "this server needs a bearer token"
            )
        # A token of both kinds gets the lesser rights.
        if token in self._predict_only:
            if call.method in _OPEN_TO_PREDICTORS:
                return proceed(call)
            return self._refusal(grpc.StatusCode.PERMISSION_DENIED, "this token may only predict")
        if token in self._full:
            return proceed(call)
        return self._refusal(grpc.StatusCode.UNAUTHENTICATED, "this server does not know the token")

    def _refusal(self, code: grpc.StatusCode, message: str) -> Any:
        def refuse(_: object, context: grpc.ServicerContext) -> NoReturn:
            context.abort(code, message)

        self._metrics.refusals.labels(code.name).inc()
        return grpc.stream_stream_rpc_method_handler(refuse)  # this kind waits for no request


def is_exposed(settings: Settings, has_tokens: bool) -> bool:
    """Whether strangers could call, or listen in. Unless that was asked for, it is refused."""
    host, _ = split_address(settings.listen)
    if is_loopback(host) or (settings.tls_cert and (has_tokens or settings.tls_client_ca)):
        return False
    if not settings.insecure:
        raise InputError(
            f"{settings.listen} is not loopback, so it needs TLS (--tls-cert, --tls-key) and "
            "either client certificates (--tls-client-ca) or a token (--token-file); "
            "if something else protects it, add --insecure"
        )
    return True


def _digests(content: str | bytes, source: str) -> set[bytes]:
    return set(map(_digest, tokens_in(content, source, _MIN_TOKEN_LENGTH)))


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
