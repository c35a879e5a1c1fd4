"""What is worked out once for a served model, so that each call has little left to do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gates.arrays import DONT_CARE, Bits, Floats, all_rows
from gates.backends import get_backend
from gates.backends.numpy.backend import compile_forward
from gates.network import Network
from gates.tables import TruthTable
from gates.verification import to_bits
from gates.wire.prediction import Guesses

# Within these, the network's whole function takes megabytes to keep and milliseconds to compute.
_MAX_TABULATED_CELLS = 2**20
_MAX_TABULATED_WORK = 2**30  # rows × parameters


class Forward:
    """The default backend's forward pass for one network."""

    def __init__(self, network: Network) -> None:
        inputs, *_, outputs = network.widths
        self._network, self._compiled = network, None
        self.tabulated: Floats | None = None  # the values on every row, counting upward
        if (
            outputs << inputs <= _MAX_TABULATED_CELLS
            and network.parameter_count << inputs <= _MAX_TABULATED_WORK
        ):
            # For a complete table, this is the very call that verified the network.
            self.tabulated = get_backend().forward(network, all_rows(inputs))
            self._powers = 1 << np.arange(inputs, dtype=np.int32)[::-1]
            self.size = self.tabulated.nbytes
        else:
            self._compiled = compile_forward(network)
            self.size = self._compiled.nbytes if self._compiled else 0

    def __call__(self, rows: Bits) -> Floats:
        if self.tabulated is not None:
            return self.tabulated.take(np.einsum("ri,i", rows, self._powers), axis=0)
        if self._compiled:
            return self._compiled(rows)
        return get_backend().forward(self._network, rows)


class Promises:
    """Which cells a model's table specifies. The model's answers elsewhere are guesses."""

    def __init__(self, table: TruthTable, forward: Forward) -> None:
        self._inputs, self._outputs = len(table.inputs), len(table.outputs)
        dont_cares = table.cells == DONT_CARE
        self.everywhere = table.is_complete and not dont_cares.any()
        kept = slice(0 if self.everywhere else None)
        self._keys = _keys(table.rows[kept])
        # The extra row stands for all that are absent.
        self._dont_cares = np.vstack([dont_cares[kept], np.ones(self._outputs, bool)])
        self._spelled = "" if forward.tabulated is None else self._spell(forward.tabulated)
        self.size = self._keys.nbytes + self._dont_cares.nbytes + len(self._spelled)

    def guesses(self, rows: Bits) -> Guesses | None:
        """None if the table specifies every output of these rows."""
        if self.everywhere:
            return None
        keys = _keys(rows)
        places = self._keys.searchsorted(keys)
        absent = self._keys.take(places, mode="clip") != keys
        places[absent] = -1
        dont_cares = self._dont_cares.take(places, axis=0)
        return Guesses(absent, dont_cares) if np.count_nonzero(dont_cares) else None

    def look_up(self, row: str) -> str | None:
        """The network's bits for a row such as `011`, if they are tabulated and none is a guess.

        For a single row, the fixed cost of a few NumPy calls would be most of the server's work.
        """
        if not self._spelled or len(row) != self._inputs or row.strip("01"):
            return None
        start = int(row, 2) * self._outputs
        bits = self._spelled[start : start + self._outputs]
        return None if "-" in bits else bits

    def _spell(self, values: Floats) -> str:
        characters = to_bits(values) + np.uint8(ord("0"))
        if not self.everywhere and (guesses := self.guesses(all_rows(self._inputs))):
            characters[guesses.dont_cares] = ord("-")
        return characters.tobytes().decode()


def _keys(rows: Bits) -> NDArray[Any]:
    """As `sort_keys`, in a number of NumPy calls that does not grow with the inputs."""
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    return packed.view(f"S{packed.shape[1]}")[:, 0]
