"""The failures that Gates expects. Each message is written for the person who will read it."""

from collections.abc import Collection


class GatesError(Exception):
    """Anything that is not a bug in Gates."""


class InputError(GatesError, ValueError):
    """A table, recipe, file or row cannot be used. `field` names the argument, where known."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class LimitError(InputError):
    """Something is larger than a stated limit."""


class UnavailableError(GatesError):
    """A backend or a server cannot work just now."""


class CancelledError(GatesError):
    """The caller asked for the work to stop."""


def quoted(text: str, most: int = 40) -> str:
    """Show a user's text inside a message: escaped, and short however long it was."""
    return repr(text if len(text) <= most else text[:most] + "…")


def require_one_of(name: str, known: Collection[str], field: str) -> None:
    if name not in known:
        raise InputError(f"unknown {field} {quoted(name)}; choose from {', '.join(known)}", field)
