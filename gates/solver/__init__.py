"""What `train` does with no recipe. The solver is fast and untrusted: verification has the say."""

from gates.solver.solve import TIME_BUDGET, Goal, solve

__all__ = ["TIME_BUDGET", "Goal", "solve"]
