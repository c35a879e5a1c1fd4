"""From a table and a goal to the search that serves it."""

from functools import cache
from pkgutil import resolve_name

import numpy as np

from gates.backends import Backend
from gates.driver import Result, Run
from gates.solver.goal import Goal
from gates.solver.learner import Workshop
from gates.solver.problem import Problem
from gates.tables import TruthTable

# Imported on first use: the last two need SciPy, which the default should not wait for.
_SEARCHES = {
    "exact": "gates.solver.exact:solve_exactly",
    "smallest": "gates.solver.smallest:solve_smallest",
    "generalize": "gates.solver.generalize:solve_generalizing",
}
_resolve = cache(resolve_name)


def solve(table: TruthTable, goal: Goal, backend: Backend, run: Run) -> Result:
    workshop = Workshop(backend, run, np.random.default_rng(goal.seed))
    result: Result = _resolve(_SEARCHES[goal.aim])(Problem.of(table), goal, workshop)
    return result
