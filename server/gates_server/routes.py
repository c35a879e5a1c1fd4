"""Puts services on the server, with every call admitted, parsed and timed in the same way."""

import threading
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from gates.errors import InputError
from gates.wire.errors import BusyError
from gates.wire.status import status_of
from gates_server.metrics import Metrics
from gates_server.settings import MIB

_LARGE_BYTES = MIB
_MAX_HELD_BYTES = 2048 * MIB


class Routes:
    def __init__(self, server: grpc.Server, metrics: Metrics) -> None:
        self._server, self._metrics, self._room = server, metrics, _Room()

    def add(self, name: str, contract: ServiceDescriptor, servicer: object) -> None:
        handlers = {
            method.name: _handler(method, getattr(servicer, method.name), self._metrics, self._room)
            for method in contract.methods
        }
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, handlers)]
        )
        self._server.add_registered_method_handlers(name, handlers)


class _Room:
    """Bounds the large requests that are held at once, or full queues could hold 20 GiB."""

    def __init__(self) -> None:
        self._held, self._lock = 0, threading.Lock()

    def hold(self, size: int, context: grpc.ServicerContext) -> None:
        def release() -> None:
            with self._lock:
                self._held -= size

        with self._lock:
            if self._held + size > _MAX_HELD_BYTES:
                busy = BusyError("too many large requests at once; try again later")
                context.abort_with_status(status_of(busy))
            self._held += size
        if not context.add_callback(release):  # the call has ended already
            release()


def _handler(
    method: MethodDescriptor, answer: Callable[..., Any], metrics: Metrics, room: _Room
) -> "grpc.RpcMethodHandler[bytes, Any]":
    from_bytes = GetMessageClass(method.input_type).FromString
    to_bytes = GetMessageClass(method.output_type).SerializeToString
    succeeded = metrics.calls.labels(method.name, "OK").observe

    def failed(context: Any, seconds: float) -> None:
        code = context.code() or grpc.StatusCode.CANCELLED
        metrics.calls.labels(method.name, code.name).observe(seconds)

    # Left to gRPC, parsing would hold up the thread that all calls share, and fail as INTERNAL.
    def parse(data: bytes, context: grpc.ServicerContext) -> object:
        if len(data) > _LARGE_BYTES:
            room.hold(len(data), context)
        try:
            return from_bytes(data)
        except DecodeError:
            error = InputError(f"the request is not a valid {method.input_type.name}")
            context.abort_with_status(status_of(error))

    def unary(data: bytes, context: grpc.ServicerContext) -> object:
        started = perf_counter()
        try:
            response = answer(parse(data, context), context)
        except BaseException:
            failed(context, perf_counter() - started)
            raise
        succeeded(perf_counter() - started)
        return response

    def streaming(data: bytes, context: grpc.ServicerContext) -> Iterator[object]:
        started = perf_counter()
        try:
            yield from answer(parse(data, context), context)
        except BaseException:
            failed(context, perf_counter() - started)
            raise
        succeeded(perf_counter() - started)

    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, None, to_bytes)
    return grpc.unary_unary_rpc_method_handler(unary, None, to_bytes)
