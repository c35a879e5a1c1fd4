"""The failures that only a service has, and the way an error comes to name a request's field."""

from collections.abc import Iterator
from contextlib import contextmanager

from gates.errors import GatesError, InputError, UnavailableError


class NotFoundError(InputError):
    """There is no such model or version."""


class ConflictError(InputError):
    """A request id already belongs to a different request."""


class BusyError(UnavailableError):
    """The server has no room for more of this work just now."""


class StoreError(UnavailableError):
    """The store cannot be opened, read or written."""


class AccessError(GatesError):
    """The server needs a token, and the call had none that it knows."""


class ForbiddenError(AccessError):
    """The token does not allow this call."""


class DeadlineError(GatesError):
    """The call's time ran out."""


class ServerError(GatesError):
    """The server failed in a way that it did not expect."""


@contextmanager
def blaming(field: str, **renamed: str) -> Iterator[None]:
    """Lay bad input at a request's `field`, or at the field that `renamed` gives for its own."""
    try:
        yield
    except InputError as error:
        error.field = renamed.get(error.field or "", field)
        raise
