"""Puts a service on the server, with every call parsed and timed in the same way."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from gates.errors import InputError
from gates.wire.status import status_of
from gates_server.metrics import Metrics


def add_service(
    server: grpc.Server, name: str, contract: ServiceDescriptor, servicer: object, metrics: Metrics
) -> None:
    handlers = {
        method.name: _handler(method, getattr(servicer, method.name), metrics)
        for method in contract.methods
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    server.add_registered_method_handlers(name, handlers)  # type: ignore[attr-defined]


def _handler(
    method: MethodDescriptor, answer: Callable[..., Any], metrics: Metrics
) -> "grpc.RpcMethodHandler[bytes, Any]":
    from_bytes = GetMessageClass(method.input_type).FromString
    to_bytes = GetMessageClass(method.output_type).SerializeToString
    succeeded = metrics.calls.labels(method.name, "OK").observe

    def failed(context: Any, seconds: float) -> None:
        code = context.code() or grpc.StatusCode.CANCELLED
        metrics.calls.labels(method.name, code.name).observe(seconds)

    # Left to gRPC, parsing would hold up the thread that all calls share, and fail as INTERNAL.
    def parse(data: bytes, context: grpc.ServicerContext) -> object:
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
