"""Backends take the steps that a recipe or the solver asks for."""

from gates.backends.protocol import (
    Backend,
    Batches,
    Capabilities,
    Examples,
    OptimizerState,
    Trainer,
)
from gates.backends.registry import DEFAULT_BACKEND, backend_names, get_backend, list_backends

__all__ = [
    "DEFAULT_BACKEND",
    "Backend",
    "Batches",
    "Capabilities",
    "Examples",
    "OptimizerState",
    "Trainer",
    "backend_names",
    "get_backend",
    "list_backends",
]
