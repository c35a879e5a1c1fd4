"""The smallest exact network: no hidden layer where that is possible, else the narrowest found."""

from dataclasses import replace

import numpy as np

from gates.backends import DEFAULT_BACKEND
from gates.blas import one_blas_thread
from gates.driver import Result
from gates.errors import InputError
from gates.limits import check_limit
from gates.network import Layer, Network, count_parameters
from gates.separability import Conflict, Threshold, separate
from gates.solver.exact import solve_exactly
from gates.solver.goal import Goal
from gates.solver.learner import Workshop
from gates.solver.narrowing import FEWEST_UNITS, narrowest
from gates.solver.problem import Problem, with_sigmoid

_EXACT_IN_FLOAT32 = 2**20  # whole sums up to here stay exact, even scaled for DL4J's export


def solve_smallest(problem: Problem, goal: Goal, workshop: Workshop) -> Result:
    run = workshop.run
    if workshop.backend.name != DEFAULT_BACKEND:
        raise InputError(
            f"the search for the smallest network takes steps that only {DEFAULT_BACKEND} has; "
            "its model then runs on any backend",
            "backend",
        )
    units, obstacle = _threshold_units(problem, workshop)
    if len(units) == problem.outputs:
        size = count_parameters([problem.inputs, problem.outputs])
        check_limit(size, goal.max_parameters, "parameters", "max_parameters")
        note = "Proved minimal: each output is a threshold function, so no hidden layer is needed."
        return Result(
            _perceptron(units), "learned", run.history, notes=(note,), proved_minimal=True
        )

    # First the usual network, so that the result is exact whatever the search finds.
    usual = solve_exactly(problem, goal, workshop)
    with one_blas_thread():
        found = None if run.out_of_time else narrowest(problem, workshop, goal.max_parameters)
    if found is None:
        note = "No exact network with one tanh layer was found, so this is the usual one."
        return replace(usual, notes=(*usual.notes, note), proved_minimal=False)

    proved = isinstance(obstacle, Conflict) and found.layers[0].units == FEWEST_UNITS
    if proved:
        note = "Proved minimal: an output is not linearly separable, so it needs 2 hidden units."
    else:
        note = "The smallest found, not proved minimal."
    network = with_sigmoid(problem.decoded(found))
    return Result(network, "learned", run.history, notes=(note,), proved_minimal=proved)


def _threshold_units(
    problem: Problem, workshop: Workshop
) -> tuple[list[Threshold], Threshold | Conflict | None]:
    """A unit for each output up to the first that has none, and what stood in the way there."""
    run = workshop.run
    units: list[Threshold] = []
    for cells in problem.examples.cells.T:
        run.report(phase="searching")
        answer = separate(
            problem.examples.rows, cells, (run.time_budget - run.seconds) / 4, run.report
        )
        if not isinstance(answer, Threshold) or sum(map(abs, answer.weights)) > _EXACT_IN_FLOAT32:
            return units, answer
        units.append(answer)
    return units, None


def _perceptron(units: list[Threshold]) -> Network:
    weights = np.array([unit.weights for unit in units], np.float32).T.copy()
    biases = np.array([1 - unit.threshold for unit in units], np.float32)
    return Network((Layer(weights, biases, "step"),))
