"""The search for the narrowest tanh layer: find one that is exact, then take units away."""

import math
from collections.abc import Iterator

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices
from gates.network import Layer, Network, count_parameters
from gates.recipe import Loss
from gates.solver import levenberg
from gates.solver.learner import Learner, Workshop
from gates.solver.levenberg import Tanh
from gates.solver.problem import Problem
from gates.solver.symmetry import symmetric_groups

# One unit's output rises with one weighted sum, so it can only give threshold functions.
FEWEST_UNITS = 2
_MOST_UNITS = 2048
_SAMPLED_ROWS = 4096  # on which a unit's worth is judged
_MAX_LEVENBERG_PARAMETERS = 700
_MAX_LEVENBERG_WORK = 2**31  # cells that fall short × parameters²
_QUICK_LEVENBERG_WORK = 2**24  # below this, a first descent by Adam would save nothing
_DECAYING_HINGE = Loss("squared-hinge", "sum", l2=1e-3)  # saturated units cannot be retrained
_RATE, _STEPS = 0.03, 3000
_FEWEST_ATTEMPTS, _MOST_ATTEMPTS = 16, 60  # at one width


def narrowest(problem: Problem, workshop: Workshop, max_parameters: int) -> Network | None:
    """The narrowest exact network found, on the problem's coded inputs."""
    search = _Search(problem, workshop)
    best = search.with_tied_weights(max_parameters) or search.first_exact(max_parameters)
    if best is None:
        return None
    stride = max(1, best.units // 8)
    while best.units > FEWEST_UNITS and not workshop.run.out_of_time:
        workshop.run.report(phase="searching")
        starts = search.narrower(best, min(stride, best.units - FEWEST_UNITS))
        if found := next(filter(None, map(search.fit, starts)), None):
            best = found
        elif not (stride := stride // 2):
            break
    return _as_network(best)


class _Search:
    def __init__(self, problem: Problem, workshop: Workshop) -> None:
        self._problem, self._workshop, self._random = problem, workshop, workshop.random
        examples = problem.examples
        self._cell_count = int((examples.cells != DONT_CARE).sum())
        every = np.arange(len(examples))
        few = len(every) <= _SAMPLED_ROWS
        self._sample = self._inputs(every if few else self._random.choice(every, _SAMPLED_ROWS))

    def with_tied_weights(self, max_parameters: int) -> Tanh | None:
        """Symmetric inputs can share a weight, which leaves a far smaller table of counts."""
        rows, cells = self._problem.examples.rows, self._problem.examples.cells
        groups = symmetric_groups(rows, cells)
        sizes = groups.sum(axis=0)
        if len(sizes) == rows.shape[1] or np.prod(sizes + 1) * cells.shape[1] > 512:
            return None
        places = (groups @ np.cumprod(np.r_[1, sizes[:-1] + 1])).astype(np.intp)
        _, distinct = np.unique(rows @ places, return_index=True)
        tie = np.zeros((len(groups) + 1, len(sizes) + 1))
        tie[:-1, :-1], tie[-1, -1] = groups / np.sqrt(sizes), 1
        inputs, signs = self._inputs(distinct) @ tie, self._signs(distinct)
        for units in range(FEWEST_UNITS, rows.shape[1] + 1):
            if self._size(units) > max_parameters:
                break
            for _ in range(self._attempts(self._size(units), signs.size)):
                start = self._fresh(len(sizes), units, spread=2)
                if found := levenberg.fit(start, inputs, signs, self._workshop.run):
                    return self.fit(Tanh(tie @ found.hidden, found.output))
        return None

    def first_exact(self, max_parameters: int) -> Tanh | None:
        units = 4
        while units <= _MOST_UNITS and self._size(units) <= max_parameters:
            found = self.fit(self._fresh(self._problem.inputs, units), stages=2)
            if found or self._workshop.run.out_of_time:
                return found
            units *= 2
        return None

    def narrower(self, network: Tanh, fewer: int) -> Iterator[Tanh]:
        """Starts with fewer units: pruned in several ways, and new ones where trying is cheap."""
        units = network.units - fewer
        attempts = 1 if fewer > 1 else self._attempts(self._size(units), self._cell_count)
        for attempt in range(attempts):
            if self._workshop.run.out_of_time:
                return
            if attempt >= network.units and attempt % 2:
                yield self._fresh(self._problem.inputs, units)
                continue
            pruned = network
            for _ in range(fewer):
                pruned = _without_unit(pruned, self._sample, rank=attempt % network.units)
            shrink = self._random.uniform(0.3, 1) if attempt else 1
            yield Tanh(shrink * pruned.hidden, shrink * pruned.output)

    def fit(self, network: Tanh, stages: int = 6) -> Tanh | None:
        short_cells, rows = self._cell_count, np.arange(len(self._problem.examples))
        if short_cells * network.size**2 > _QUICK_LEVENBERG_WORK:
            network, margins = self._descend(network, stages)
            if margins.min() >= network.required_margin():
                return network
            short_cells = int((margins < 1).sum())
        if (
            network.size > _MAX_LEVENBERG_PARAMETERS
            or (short_cells + len(rows) // 64) * network.size**2 > _MAX_LEVENBERG_WORK
            or len(rows) * (network.units + self._problem.inputs + self._problem.outputs) > 2**22
        ):
            return None
        return levenberg.fit(network, self._inputs(rows), self._signs(rows), self._workshop.run)

    def _descend(self, network: Tanh, stages: int) -> tuple[Tanh, Floats]:
        examples, steps, rate = self._problem.examples, _STEPS, _RATE
        with Learner(_as_network(network), examples, self._workshop, _DECAYING_HINGE) as learner:
            for _ in range(stages):
                before = learner.loss
                learner.stage(steps, rate)
                if not len(learner.wrong) or before < 1.2 * learner.loss:
                    break
                steps, rate = steps * 3 // 2, rate * 0.7
            hidden, output = learner.trainer.get_network().layers
        return Tanh(
            *(np.vstack(layer.arrays).astype(float) for layer in (hidden, output))
        ), learner.margins

    def _attempts(self, parameters: int, cells: int) -> int:
        return max(_FEWEST_ATTEMPTS, min(_MOST_ATTEMPTS, 2**21 // (parameters * cells)))

    def _size(self, units: int) -> int:
        return count_parameters([self._problem.inputs, units, self._problem.outputs])

    def _fresh(self, inputs: int, units: int, spread: float = 1) -> Tanh:
        return Tanh(
            self._random.normal(0, spread / math.sqrt(inputs), (inputs + 1, units)),
            self._random.normal(0, 0.5 / math.sqrt(units), (units + 1, self._problem.outputs)),
        )

    def _inputs(self, rows: Indices) -> Floats:
        inputs = self._problem.examples.inputs(np.float64, rows)
        return np.column_stack([inputs, np.ones(len(rows))])

    def _signs(self, rows: Indices) -> Floats:
        cells = self._problem.examples.cells[rows]
        return np.where(cells == DONT_CARE, 0.0, 2.0 * cells - 1)


def _without_unit(network: Tanh, inputs: Floats, rank: int) -> Tanh:
    """Remove the unit that the others imitate best (or the `rank`-th best), and have them do so.

    This is Optimal Brain Surgeon (Hassibi and Stork 1993) on the output layer.
    """
    activations = network.activations(inputs)
    gram = activations.T @ activations / len(inputs)
    inverse = np.linalg.inv(gram + 1e-4 * np.eye(len(gram)))
    costs = np.square(network.output).sum(axis=1) / inverse.diagonal()
    unit = np.argsort(costs[:-1])[min(rank, network.units - 1)]
    output = network.output - np.outer(inverse[unit] / inverse[unit, unit], network.output[unit])
    return Tanh(np.delete(network.hidden, unit, axis=1), np.delete(output, unit, axis=0))


def _as_network(network: Tanh) -> Network:
    hidden, output = (matrix.astype(np.float32) for matrix in network)
    return Network(
        (Layer(hidden[:-1], hidden[-1], "tanh"), Layer(output[:-1], output[-1], "identity"))
    )
