"""The search for the network that does best on rows that the table does not list."""

from gates.solver.generalize.solve import solve_generalizing

__all__ = ["solve_generalizing"]
