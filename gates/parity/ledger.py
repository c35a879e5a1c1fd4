"""Measures how far two sides' arrays are apart, and remembers the worst and the first."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from gates.arrays import Floats, Indices
from gates.network import Network
from gates.parity.result import Mismatch


def scale_of(array: Floats) -> float:
    """Sums grow with the rows, so a difference is relative to the array, once that exceeds 1."""
    return float(np.abs(array).max(initial=1, where=np.isfinite(array)))


def arrays_of(shape: Network) -> Iterator[tuple[int, str, Indices]]:
    """Each array's layer, kind and places in the vector: last layer first, as gradients come."""
    end = shape.parameter_count
    for number, layer in reversed(list(enumerate(shape.layers, 1))):
        start = end = end - sum(array.size for array in layer.arrays)
        for kind, array in zip(("weights", "biases"), layer.arrays, strict=False):
            yield number, kind, np.arange(start, start + array.size).reshape(array.shape)
            start += array.size


class Ledger:
    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.step: int | None = None
        self.excused = 0  # values that needed their slack to pass
        self.differences: dict[str, float] = {}
        self.mismatches: dict[str, Mismatch] = {}

    @np.errstate(invalid="ignore", over="ignore")
    def compare(
        self,
        quantity: str,
        pair: tuple[ArrayLike, ArrayLike],
        layer: int | Callable[[], int] | None = None,
        name: Callable[[tuple[int, ...]], str] = lambda index: "",
        slack: Callable[[], ArrayLike] = lambda: 0.0,
    ) -> None:
        """Note the difference. A value may exceed the tolerance by its `slack`.

        The functions may be slow: they are called only for a difference past the tolerance.
        """
        first, second = (np.asarray(side, np.float64) for side in pair)
        if first.shape != second.shape:
            place, sizes = f"shape {first.shape} against {second.shape}", (first.size, second.size)
            self.differences[quantity] = np.inf
            self.mismatches.setdefault(
                quantity, Mismatch(quantity, self.step, None, place, sizes, np.inf)
            )
            return
        same = (first == second) | (np.isnan(first) & np.isnan(second))
        scale = scale_of(first)
        gaps = np.where(same, 0, np.abs(first - second) / scale)
        gaps[np.isnan(gaps)] = np.inf
        if (over := gaps > self.tolerance).any():
            explained = over & (gaps < self.tolerance + np.asarray(slack()) / scale)
            gaps[explained] = 0
            self.excused += int(explained.sum())
        difference = float(gaps.max())
        self.differences[quantity] = max(self.differences.get(quantity, 0.0), difference)
        if difference > self.tolerance and quantity not in self.mismatches:
            index = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
            values = (np.asarray(pair[0])[index].item(), np.asarray(pair[1])[index].item())
            number = layer() if callable(layer) else layer
            self.mismatches[quantity] = Mismatch(
                quantity, self.step, number, name(index), values, difference
            )

    def compare_vectors(
        self,
        quantity: str,
        pair: tuple[Floats, Floats],
        shape: Network,
        slack: Callable[[], Floats] | None = None,
        prefix: str = "",
    ) -> None:
        """`compare` for vectors laid out as `shape.parameters()`, array by array."""
        if not pair[0].shape == pair[1].shape == (shape.parameter_count,):
            self.compare(quantity, pair)
            return
        slacks = cache(slack or (lambda: np.zeros(shape.parameter_count)))

        def compare_array(layer: int, kind: str, places: Indices) -> None:
            self.compare(
                quantity,
                (pair[0][places], pair[1][places]),
                layer,
                lambda index: f"{prefix}{kind}{list(index)}",
                lambda: slacks()[places],
            )

        for array in arrays_of(shape):
            compare_array(*array)
