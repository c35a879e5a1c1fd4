"""What a comparison found, as plain data."""

from dataclasses import dataclass

TOLERANCES = {"float64": 1e-12, "float32": 2e-4}


@dataclass(frozen=True)
class Mismatch:
    quantity: str  # a key of `Parity.differences`
    step: int | None  # from 1; None where trained models are compared
    layer: int | None  # from 1; None for a quantity of the whole network
    place: str  # such as "weights[0, 2]" or "row 011, unit 0"; empty for a single number
    values: tuple[float, float]  # from each side
    difference: float

    def describe(self, sides: tuple[str, str]) -> str:
        step = f"step {self.step:,}" if self.step else ""
        layer = f"layer {self.layer}" if self.layer else ""
        where = ", ".join(filter(None, (step, layer, self.quantity)))
        found = " but ".join(f"{s} has {v!r}" for s, v in zip(sides, self.values, strict=True))
        return f"{where}{f' at {self.place}' if self.place else ''}: {found}"


@dataclass(frozen=True)
class Parity:
    """A difference is max|a - b| / max(1, max|a|) over one array, or infinite against a NaN."""

    sides: tuple[str, str]  # the backends, or the models
    tolerance: float | None  # None where only the bits must agree
    rows: int
    steps: int  # compared: the last is the one that failed, if any did
    differences: dict[str, float]  # the largest for each quantity
    mismatches: tuple[Mismatch, ...]  # the first for each quantity, in the order of computing
    # Values past the tolerance that magnified rounding explains. `differences` leaves them out.
    excused_values: int = 0
    delicate_cells: int = 0  # in those steps: on a kink, or where the loss magnifies the last bit
    diverged: bool = False  # both sides overflowed after `steps`, so there was no more to compare

    @property
    def passed(self) -> bool:
        return not self.mismatches

    @property
    def max_difference(self) -> float:
        return max(self.differences.values(), default=0.0)

    @property
    def failures(self) -> dict[str, str | None]:
        """For each quantity, its first mismatch in words, or None."""
        found = {mismatch.quantity: mismatch.describe(self.sides) for mismatch in self.mismatches}
        return dict.fromkeys(self.differences) | found

    def __str__(self) -> str:
        pair = " and ".join(self.sides)
        if self.mismatches:
            return f"{pair} differ, first in {self.mismatches[0].describe(self.sides)}"
        scope = f"at each of {self.steps:,} steps" if self.steps else f"on all {self.rows:,} rows"
        if self.tolerance is None:
            return f"{pair} give the same bits {scope}"
        return f"{pair} agree {scope}, to {self.max_difference:.2g} (allowed: {self.tolerance:g})"
