"""What every handler needs of its call: a status for each error, and word that the call ended."""

import inspect
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

import grpc

from gates.errors import CancelledError, GatesError
from gates.wire.errors import ServerError, StoreError
from gates.wire.status import status_of

log = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Ended:
    """A flag that is set once the call is cancelled, passes its deadline or loses its client."""

    def __init__(self, context: grpc.ServicerContext) -> None:
        self._context = context

    def is_set(self) -> bool:
        return not self._context.is_active()

    def check(self) -> None:
        if self.is_set():
            raise CancelledError("the call was cancelled")


@contextmanager
def cancelling_after(seconds: float, context: grpc.ServicerContext) -> Iterator[None]:
    """For a block that waits on the client, such as a `yield` of a response."""
    timer = threading.Timer(seconds, context.cancel)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def rpc(handler: Handler) -> Handler:
    """Turn a handler's errors into statuses. An interceptor would cost each call far more."""

    def unary(self: object, request: object, context: grpc.ServicerContext) -> object:
        try:
            return handler(self, request, context)
        except Exception as error:
            _abort(context, error, handler.__name__)

    def streaming(self: object, request: object, context: grpc.ServicerContext) -> Iterator[object]:
        try:
            yield from handler(self, request, context)
        except Exception as error:
            _abort(context, error, handler.__name__)

    wrapper = streaming if inspect.isgeneratorfunction(handler) else unary
    return cast(Handler, wraps(handler)(wrapper))


def _abort(context: grpc.ServicerContext, error: Exception, method: str) -> NoReturn:
    if not isinstance(error, GatesError):
        log.error("%s failed", method, exc_info=error)
        error = ServerError("the server failed; its log has the cause")
    elif isinstance(error, StoreError):
        log.error("%s: %s", method, error)
    context.abort_with_status(status_of(error))
