"""Running a served network, whichever protocol asked."""

import numpy as np

from gates.arrays import Bits, Floats
from gates.backends import DEFAULT_BACKEND, get_backend
from gates.backends.protocol import require_capable
from gates_server.cache import Served
from gates_server.calls import Ended

_BLOCK_WORK = 2**31  # rows × parameters between two looks at whether anyone still waits


def infer(served: Served, rows: Bits, backend: str, ended: Ended) -> Floats:
    """The values [N, outputs] for checked rows. An empty `backend` means the default."""
    runner = get_backend(backend or DEFAULT_BACKEND)
    if backend:  # the default runs everything
        require_capable(runner, served.network)
    size = _BLOCK_WORK // served.parameter_count
    if len(rows) <= size:
        return runner.forward(served.network, rows)
    blocks = []
    for start in range(0, len(rows), size):
        ended.check()
        blocks.append(runner.forward(served.network, rows[start : start + size]))
    return np.concatenate(blocks)
