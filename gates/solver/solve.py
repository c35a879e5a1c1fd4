"""Learn what can be learned, and construct the rest."""

from dataclasses import dataclass

import numpy as np

from gates.backends import Backend
from gates.driver import Result, Run
from gates.solver.learn import Learned, learn
from gates.solver.problem import Problem, with_sigmoid
from gates.tables import TruthTable

TIME_BUDGET = 120.0
# Every row is verified, so a table of many rows allows a smaller construction: rows × parameters.
MAX_CONSTRUCTED_WORK = 2**42


@dataclass(frozen=True)
class Goal:
    seed: int
    construct: bool
    max_parameters: int


def solve(table: TruthTable, goal: Goal, backend: Backend, run: Run) -> Result:
    problem = Problem.of(table)
    learned = learn(problem, backend, run, np.random.default_rng(goal.seed), goal.max_parameters)
    if not len(learned.wrong):
        return Result(with_sigmoid(problem.folded(learned.network)), "learned", learned.history)
    return _finish(problem, learned, goal, run)


def _finish(problem: Problem, learned: Learned, goal: Goal, run: Run) -> Result:
    from gates.solver.construct import plans  # it needs SciPy, which is slow to import

    network, examples = problem.folded(learned.network), problem.examples
    outcome = "out-of-time" if run.out_of_time else "stalled"
    cause = "ran out of time" if run.out_of_time else "was getting nowhere"
    stopped = f"Learning {cause}, with {len(learned.wrong):,} rows to go"
    plan = min(
        plans(network, learned.wrong, examples.rows, examples.cells),
        key=lambda plan: plan.parameters,
    )
    limit = min(goal.max_parameters, MAX_CONSTRUCTED_WORK // len(examples))
    if not goal.construct:
        note = f"{stopped}, and construction is off."
    elif plan.parameters > limit:
        note = (
            f"{stopped}. Constructing them takes {plan.parameters:,} parameters, "
            f"and the limit for this table is {limit:,}."
        )
    else:
        run.report(phase="constructing")
        note = f"{stopped}, so {plan.patched_rows:,} rows are constructed: memorised, not learned."
        built = with_sigmoid(plan.build())
        return Result(built, "constructed", learned.history, plan.patched_rows, (note,))
    return Result(with_sigmoid(network), outcome, learned.history, notes=(note,))
