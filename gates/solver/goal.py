"""What the caller asks of the solver."""

from dataclasses import dataclass

TIME_BUDGET = 120.0
MIN_SAMPLE_ROWS = 20  # for "generalize", which holds some out


@dataclass(frozen=True)
class Goal:
    aim: str  # "exact", "smallest" or "generalize"
    seed: int
    construct: bool
    max_parameters: int
