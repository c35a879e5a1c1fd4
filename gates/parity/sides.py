"""What both kinds of comparison need: two backends, and a caller who watches."""

from collections.abc import Callable, Sequence

from gates.arrays import Bits
from gates.backends import DEFAULT_BACKEND, Backend, get_backend
from gates.driver import Flag
from gates.errors import CancelledError, InputError
from gates.network import Network
from gates.parity.ledger import Ledger
from gates.parity.result import TOLERANCES

DEFAULT_BACKENDS = (DEFAULT_BACKEND, "dl4j")

Backends = tuple[Backend, Backend]
Progress = Callable[[int, int], object]  # steps or rows done, and how many there are


def two_backends(backends: Sequence[str | Backend]) -> Backends:
    if isinstance(backends, str) or len(backends) != 2:
        raise InputError("parity compares two backends, such as numpy and dl4j", "backends")
    return get_backend(backends[0]), get_backend(backends[1])


def polling(total: int, progress: Progress | None, cancel: Flag | None) -> Callable[[int], None]:
    def poll(done: int) -> None:
        if cancel and cancel.is_set():
            raise CancelledError("the parity check was cancelled")
        if progress:
            progress(done, total)

    return poll


def first_layer_apart(backends: Backends, network: Network, rows: Bits) -> int:
    """Where a difference in the outputs begins: found by running ever more of the layers."""
    ledger = Ledger(TOLERANCES[network.dtype.name])
    for depth in range(1, len(network.layers)):
        first, second = (side.forward(Network(network.layers[:depth]), rows) for side in backends)
        ledger.compare("outputs", (first, second))
        if ledger.mismatches:
            return depth
    return len(network.layers)
