"""Running a served network, whichever protocol asked."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gates.arrays import Bits, Floats
from gates.backends import DEFAULT_BACKEND, get_backend
from gates.backends.protocol import require_capable
from gates_server.cache import Served
from gates_server.calls import Ended

_BLOCK_WORK = 2**31  # rows × parameters between two looks at whether anyone still waits


def infer(served: Served, rows: Bits, backend: str, ended: Ended) -> Floats:
    """The values [N, outputs] for checked rows. An empty `backend` means the default."""
    forward: Callable[[Bits], Floats] = served.forward
    if backend and backend != DEFAULT_BACKEND:
        runner = get_backend(backend)
        require_capable(runner, served.network)
        forward = partial(runner.forward, served.network)
    size = _BLOCK_WORK // served.parameter_count
    if len(rows) <= size:
        return forward(rows)
    blocks = []
    for start in range(0, len(rows), size):
        ended.check()
        blocks.append(forward(rows[start : start + size]))
    return np.concatenate(blocks)
