"""What the caller asks of the solver."""

from dataclasses import dataclass

TIME_BUDGET = 120.0


@dataclass(frozen=True)
class Goal:
    aim: str  # "exact", "smallest" or "generalize"
    seed: int
    construct: bool
    max_parameters: int
