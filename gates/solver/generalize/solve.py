"""Hold some rows out, search on the rest, measure on those held out, and memorise what is wrong."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices
from gates.backends import get_backend
from gates.blas import one_blas_thread
from gates.driver import Result, Run
from gates.estimate import Estimate, estimate
from gates.network import Network
from gates.solver.construct import commoner_values, complete, constant, patching
from gates.solver.exact import solve_exactly
from gates.solver.generalize.committee import averaged
from gates.solver.generalize.search import Search
from gates.solver.generalize.trials import Bench, Trial
from gates.solver.goal import MIN_SAMPLE_ROWS, Goal
from gates.solver.learner import Workshop
from gates.solver.problem import MARGIN, Problem, with_sigmoid
from gates.verification import blocks

_TEST_SHARE, _VALIDATION_SHARE, _MOST_HELD_OUT = 0.1, 0.15, 8192
_MEMBERS, _COMMITTEE_WORK = 9, 2e11  # rows × parameters


def solve_generalizing(problem: Problem, goal: Goal, workshop: Workshop) -> Result:
    rows, cells, run = problem.examples.rows, problem.examples.cells, workshop.run
    if len(rows) == 1 << problem.inputs:
        return _as_usual(problem, goal, workshop, "The table has no unseen rows to generalize to.")
    if len(rows) < MIN_SAMPLE_ROWS or cells.max() == DONT_CARE:
        reason = (
            f"Generalizing takes at least {MIN_SAMPLE_ROWS} rows, so that some can be held out."
        )
        return _as_usual(problem, goal, workshop, reason)

    shares = (_TEST_SHARE, _VALIDATION_SHARE)
    cuts = np.cumsum([min(int(share * len(rows)), _MOST_HELD_OUT) for share in shares])
    test, validation, training = np.split(workshop.random.permutation(len(rows)), cuts)
    bench = Bench(problem.examples, training, validation, workshop)
    common = commoner_values(cells[np.r_[training, validation]])
    with one_blas_thread():
        run.report(phase="searching")
        finalists = Search(bench, goal.max_parameters // 2).finalists()
        network = bench.on_inputs(finalists[0])
        guesses = (_sums(network, problem, validation, run) > 0).view(np.uint8)
        validated = estimate(guesses, cells[validation], common)
        if validated.accuracy >= validated.baseline:
            network = _committee(finalists, bench, goal)
        else:
            network = constant(problem.inputs, common)
        if network.parameter_count > goal.max_parameters:
            return _as_usual(problem, goal, workshop, "Generalizing takes more parameters.")
        network = problem.silenced(network)
        sums = _sums(network, problem, np.arange(len(rows)), run)

    # A patch changes its own row alone, so this measure holds for the finished network too.
    measured = estimate((sums[test] > 0).view(np.uint8), cells[test], common)
    result = Result(
        with_sigmoid(network), "learned", run.history, notes=_say(measured), estimate=measured
    )
    wrong = np.flatnonzero(((sums * (2 * cells - 1) < MARGIN) & (cells != DONT_CARE)).any(axis=1))
    if not len(wrong):
        return result
    plan = patching(network, rows, cells, wrong, len(wrong))
    result = complete(replace(result, outcome="stalled"), plan, len(rows), goal, run)
    if goal.construct and not result.patched_rows:
        reason = f"Generalizing would leave {len(wrong):,} rows to memorise, which is too many."
        return _as_usual(problem, goal, workshop, reason)
    return result


def _committee(finalists: list[Trial], bench: Bench, goal: Goal) -> Network:
    """The finalists trained again, on the validation rows too, and averaged.

    That evens out the luck of their starts, and of the choice among them.
    """
    run = bench.workshop.run
    rows, stop = np.r_[bench.training, bench.validation], bench.work + _COMMITTEE_WORK
    members: list[Network] = []
    for finalist in islice(cycle(finalists), _MEMBERS):
        if run.out_of_time or bench.work > stop:
            break
        trial = bench.run(finalist.setting, rows)
        joined = [*members, bench.on_inputs(trial)]
        # It has seen the validation rows, so if it does worse there than before, it failed.
        is_sound = not run.out_of_time and trial.error <= finalist.error + 1 / len(bench.validation)
        if is_sound and averaged(joined).parameter_count <= goal.max_parameters // 2:
            members = joined
    return averaged(members or [bench.on_inputs(finalists[0])])


def _sums(network: Network, problem: Problem, rows: Indices, run: Run) -> Floats:
    parts = []
    for block in blocks(network, len(rows)):
        parts.append(get_backend().forward(network, problem.examples.rows[rows[block]]))
        run.report()
    return np.vstack(parts)


def _as_usual(problem: Problem, goal: Goal, workshop: Workshop, reason: str) -> Result:
    result = solve_exactly(problem, goal, workshop)
    return replace(result, notes=(f"{reason} This is the usual network.", *result.notes))


def _say(measured: Estimate) -> tuple[str, ...]:
    figures = (
        f"On unseen rows, expect {measured.accuracy:.1%} right (95% interval {measured.low:.1%} to "
        f"{measured.high:.1%}, from {measured.rows:,} held-out rows); "
        f"always giving the commoner value gets {measured.baseline:.1%}."
    )
    if measured.learned:
        return (figures,)
    return (figures, "It learned nothing that the held-out rows can tell from that guess.")
