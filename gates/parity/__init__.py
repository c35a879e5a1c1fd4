"""Do two backends, or two models, compute the same thing?"""

from gates.parity.models import compare_models
from gates.parity.recipes import DEFAULT_PRESET, check_parity
from gates.parity.result import TOLERANCES, Mismatch, Parity
from gates.parity.sides import DEFAULT_BACKENDS

__all__ = [
    "DEFAULT_BACKENDS",
    "DEFAULT_PRESET",
    "TOLERANCES",
    "Mismatch",
    "Parity",
    "check_parity",
    "compare_models",
]
