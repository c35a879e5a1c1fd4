"""The one map between errors and gRPC statuses."""

import re
from typing import NamedTuple

import grpc
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]
from grpc import StatusCode
from grpc_status import rpc_status

from gates.errors import CancelledError, GatesError, InputError, LimitError, UnavailableError
from gates.wire.errors import (
    AccessError,
    BusyError,
    ConflictError,
    DeadlineError,
    ForbiddenError,
    NotFoundError,
    ServerError,
    StoreError,
)

DOMAIN = "gates"
# A status travels in a trailer, escaped and twice over, and clients drop trailers past 8 KiB.
_MAX_MESSAGE_BYTES = 1200


class Kind(NamedTuple):
    code: StatusCode
    reason: str  # of the ErrorInfo


# Where errors share a code, the first stands for a status that came with no ErrorInfo.
KINDS: dict[type[GatesError], Kind] = {
    InputError: Kind(StatusCode.INVALID_ARGUMENT, "BAD_INPUT"),
    LimitError: Kind(StatusCode.INVALID_ARGUMENT, "LIMIT_EXCEEDED"),
    NotFoundError: Kind(StatusCode.NOT_FOUND, "MODEL_NOT_FOUND"),
    ConflictError: Kind(StatusCode.ALREADY_EXISTS, "REQUEST_ID_REUSED"),
    BusyError: Kind(StatusCode.RESOURCE_EXHAUSTED, "SERVER_BUSY"),
    UnavailableError: Kind(StatusCode.UNAVAILABLE, "BACKEND_UNAVAILABLE"),
    StoreError: Kind(StatusCode.UNAVAILABLE, "STORE_UNAVAILABLE"),
    AccessError: Kind(StatusCode.UNAUTHENTICATED, "UNAUTHENTICATED"),
    ForbiddenError: Kind(StatusCode.PERMISSION_DENIED, "PERMISSION_DENIED"),
    CancelledError: Kind(StatusCode.CANCELLED, "CANCELLED"),
    DeadlineError: Kind(StatusCode.DEADLINE_EXCEEDED, "DEADLINE_EXCEEDED"),
    GatesError: Kind(StatusCode.FAILED_PRECONDITION, "FAILED"),
    ServerError: Kind(StatusCode.INTERNAL, "INTERNAL"),
}

# gRPC tells these apart only in its message.
_WHY_NO_ANSWER = {
    "WRONG_VERSION_NUMBER": "it does not use TLS, and this client does",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted; is --ca-cert its authority?",
    "Hostname Verification": "its certificate is for another host name",
    "Socket closed|Connection reset|Broken pipe": (
        "it hung up; has it stopped, or does it need TLS (--ca-cert) or another --client-cert?"
    ),
}


def status_of(error: GatesError) -> grpc.Status:
    kind = next(KINDS[base] for base in type(error).__mro__ if base in KINDS)
    field = error.field if isinstance(error, InputError) else None
    # The message names the field too, since some clients never decode a status's details.
    text = f"{field}: {error}" if field else str(error)
    message = text.encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=kind.code.value[0], message=message)
    metadata = {"field": field} if field else {}
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(reason=kind.reason, domain=DOMAIN, metadata=metadata)
    )
    return rpc_status.to_status(status)


def error_of(failure: grpc.RpcError, address: str) -> GatesError:
    """The error that the server raised, or else the nearest to what gRPC itself reports."""
    code, message = failure.code(), failure.details() or ""
    info = error_details_pb2.ErrorInfo()
    status = rpc_status.from_call(failure)  # type: ignore[arg-type]
    if status and any(detail.Unpack(info) for detail in status.details):
        field = info.metadata.get("field")
        message = message.removeprefix(f"{field}: ")
    elif code == StatusCode.UNAVAILABLE:
        causes = (why for sign, why in _WHY_NO_ANSWER.items() if re.search(sign, message))
        why = next(causes, "is gates-server running?")
        return UnavailableError(f"no answer from {address}: {why} ({message})")
    elif code == StatusCode.RESOURCE_EXHAUSTED and "larger than max" in message:
        return LimitError(f"the request is too large for the server at {address} ({message})")
    else:
        field, message = None, f"the call to {address} failed with {code.name}: {message}"
    by_reason = [error for error, kind in KINDS.items() if kind.reason == info.reason]
    by_code = [error for error, kind in KINDS.items() if kind.code == code]
    error_type = (by_reason or by_code or [ServerError])[0]
    return error_type(message, field) if issubclass(error_type, InputError) else error_type(message)
