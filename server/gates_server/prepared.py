"""What is worked out once for a served model, so that each call has little left to do.

For a single row, the fixed cost of each NumPy call would be most of the server's work. So beside
each method for arrays stands one for a row of text, which makes as few of them as it can.
"""

import numpy as np
from numpy.typing import NDArray

from gates.arrays import DONT_CARE, Bits, Floats, all_rows, as_text, byte_keys
from gates.backends import get_backend
from gates.backends.numpy.backend import compile_forward
from gates.network import Network
from gates.tables import TruthTable
from gates.verification import to_bits
from gates.wire.prediction import Guesses

# Within these, the network's whole function takes megabytes to keep and milliseconds to compute.
_MAX_TABULATED_CELLS = 2**20
_MAX_TABULATED_WORK = 2**30  # rows × parameters
_CLEAR_OF_ZERO = 1e-4  # from here on, no rounding takes a sigmoid to 0.5
_DIGITS_TO_BITS = bytes.maketrans(b"01", b"\0\1")


class Forward:
    """The default backend's forward pass for one network."""

    def __init__(self, network: Network) -> None:
        inputs, *_, self._outputs = network.widths
        self._network, self._compiled, self._spelled = network, None, ""
        self._ends_in_sigmoid = network.layers[-1].activation == "sigmoid"
        if (
            self._outputs << inputs <= _MAX_TABULATED_CELLS
            and network.parameter_count << inputs <= _MAX_TABULATED_WORK
        ):
            # For a complete table, this is the very call that verified the network.
            self._tabulated = get_backend().forward(network, all_rows(inputs))
            [self._spelled] = as_text(to_bits(self._tabulated).reshape(1, -1))
            self._powers = 1 << np.arange(inputs, dtype=np.int32)[::-1]
            self.size = self._tabulated.nbytes + len(self._spelled)
        else:
            self._compiled = compile_forward(network)
            self.size = self._compiled.nbytes if self._compiled else 0

    def __call__(self, rows: Bits) -> Floats:
        if self._spelled:
            numbers: NDArray[np.int32] = np.einsum("ri,i", rows, self._powers)
            return self._tabulated.take(numbers, axis=0)
        if self._compiled:
            return self._compiled(rows)
        return get_backend().forward(self._network, rows)

    def bits(self, row: str) -> str:
        """For a checked row such as `011`."""
        if self._spelled:
            start = int(row, 2) * self._outputs
            return self._spelled[start : start + self._outputs]
        rows: Bits = np.ndarray((1, len(row)), np.uint8, row.encode().translate(_DIGITS_TO_BITS))
        if self._compiled and self._ends_in_sigmoid:
            [sums] = self._compiled.sums(rows).tolist()
            if min(map(abs, sums)) > _CLEAR_OF_ZERO:
                return "".join(["1" if total > 0 else "0" for total in sums])
        return as_text(to_bits(self(rows)))[0]


class Promises:
    """Which cells a model's table specifies. The model's answers elsewhere are guesses."""

    def __init__(self, table: TruthTable) -> None:
        dont_cares = table.cells == DONT_CARE
        self.everywhere = table.is_complete and not dont_cares.any()
        kept = slice(0 if self.everywhere else None)
        self._keys = byte_keys(table.rows[kept])
        # The extra row stands for all that are absent.
        self._dont_cares = np.vstack([dont_cares[kept], np.ones(len(table.outputs), bool)])
        self.size = self._keys.nbytes + self._dont_cares.nbytes

    def guesses(self, rows: Bits) -> Guesses | None:
        """None if the table specifies every output of these rows."""
        if self.everywhere:
            return None
        keys = byte_keys(rows)
        places = self._keys.searchsorted(keys)
        absent = self._keys.take(places, mode="clip") != keys
        places[absent] = -1
        dont_cares = self._dont_cares.take(places, axis=0)
        return Guesses(absent, dont_cares) if dont_cares.any() else None

    def guess(self, row: str, bits: str) -> tuple[bool, str] | None:
        """Whether the row is absent, and `bits` with a `-` for each guess; None if none is one."""
        if self.everywhere:
            return None
        keys = self._keys
        # NumPy's strings have no zeros at their end.
        key = (int(row, 2) << (-len(row) % 8)).to_bytes(keys.itemsize).rstrip(b"\0")
        place = int(keys.searchsorted(key))
        if place == len(keys) or keys.item(place) != key:
            return True, "-" * len(bits)
        if not any(dont_cares := self._dont_cares[place].tolist()):
            return None
        pairs = zip(dont_cares, bits, strict=True)
        return False, "".join(["-" if dont_care else bit for dont_care, bit in pairs])
