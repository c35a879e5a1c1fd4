"""Finds backends, ours and plug-ins alike, by entry point."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from gates.backends.protocol import Backend, Capabilities
from gates.errors import UnavailableError, require_one_of

DEFAULT_BACKEND = "numpy"


@dataclass(frozen=True)
class BackendStatus:
    name: str
    capabilities: Capabilities | None  # None if the backend does not even load
    missing: str | None  # None if it is ready


def backend_names() -> list[str]:
    return sorted(_entry_points(), key=lambda name: (name != DEFAULT_BACKEND, name))


def get_backend(backend: str | Backend = DEFAULT_BACKEND) -> Backend:
    """The backend of this name, ready to work. An instance stands for itself."""
    if isinstance(backend, str):
        require_one_of(backend, _entry_points(), "backend")
        backend = _load(backend)
    if missing := backend.missing():
        raise UnavailableError(f"the {backend.name} backend is not available: {missing}")
    return backend


def list_backends() -> list[BackendStatus]:
    return [_status(name) for name in backend_names()]


def _status(name: str) -> BackendStatus:
    try:
        backend = _load(name)
    except UnavailableError as error:
        return BackendStatus(name, None, str(error))
    return BackendStatus(name, backend.capabilities, backend.missing())


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="gates.backends")}


@cache
def _load(name: str) -> Backend:
    try:
        backend: Backend = _entry_points()[name].load()()
    except Exception as error:  # a broken plug-in must not take the other backends with it
        raise UnavailableError(f"the {name} backend does not load: {error}") from error
    if backend.name != name:
        raise UnavailableError(f"the backend registered as {name} calls itself {backend.name}")
    return backend
