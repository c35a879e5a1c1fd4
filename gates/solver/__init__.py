"""What `train` does with no recipe. The solver is fast and untrusted: verification has the say."""

from gates.solver.goal import MIN_SAMPLE_ROWS, TIME_BUDGET, Goal
from gates.solver.solve import solve

__all__ = ["MIN_SAMPLE_ROWS", "TIME_BUDGET", "Goal", "solve"]
