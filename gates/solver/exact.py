"""The default aim: learn what can be learned, and construct the rest."""

from gates.driver import Result, Run
from gates.solver.goal import Goal
from gates.solver.learn import Learned, learn
from gates.solver.learner import Workshop
from gates.solver.problem import Problem, with_sigmoid
from gates.words import counted


def solve_exactly(problem: Problem, goal: Goal, workshop: Workshop) -> Result:
    learned, run = learn(problem, workshop, goal.max_parameters), workshop.run
    if len(learned.wrong):
        return _construct_rest(problem, learned, goal, run)
    return Result(with_sigmoid(problem.decoded(learned.network)), "learned", run.history)


def _construct_rest(problem: Problem, learned: Learned, goal: Goal, run: Run) -> Result:
    from gates.solver.construct import complete, plans  # SciPy is slow to import

    network, examples = problem.decoded(learned.network), problem.examples
    outcome = "out-of-time" if run.out_of_time else "stalled"
    cause = "stopped" if run.out_of_time else "was getting nowhere"
    note = (
        f"Learning {cause}, with {counted(len(learned.wrong), 'row')} wrong or too close to call."
    )
    unfinished = Result(with_sigmoid(network), outcome, run.history, notes=(note,))
    options = plans(network, learned.wrong, examples.rows, examples.cells)
    plan = min(options, key=lambda plan: plan.parameters)
    return complete(unfinished, plan, len(examples), goal, run)
