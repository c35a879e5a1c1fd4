"""The search policy: which rows, how wide, how fast, and when to give up."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gates.arrays import Indices
from gates.backends import Backend, Batches
from gates.driver import History, Run
from gates.network import Layer, Network, count_parameters
from gates.recipe import Loss, Optimizer
from gates.solver.problem import MARGIN, Problem

HINGE = Loss("squared-hinge", "sum")
ADAM = Optimizer("adam")


@dataclass(frozen=True)
class Learned:
    network: Network
    wrong: Indices
    history: History


def learn(
    problem: Problem, backend: Backend, run: Run, random: np.random.Generator, max_parameters: int
) -> Learned:
    every = np.arange(len(problem.examples))
    steps, losses = [], []
    for width in (8, 8, 8, 32, 64, 128, 256)[0 if len(every) <= 16 else 3 :]:
        widths = [problem.inputs, width, problem.outputs]
        layers = [
            Layer(
                random.standard_normal((n, m), np.float32) / np.float32(np.sqrt(2 * n)),
                np.zeros(m, np.float32),
                activation,
            )
            for (n, m), activation in zip(pairwise(widths), ("relu", "identity"), strict=True)
        ]
        size = count_parameters(widths)
        with backend.trainer(Network(tuple(layers)), HINGE, ADAM, problem.examples) as trainer:
            for rate in np.linspace(0.02, 0.001, 60):
                margins = run.margins(trainer, every, size)
                wrong = np.flatnonzero(margins < MARGIN)
                steps.append(run.steps)
                losses.append(float(np.square(np.maximum(1 - margins, 0)).mean()))
                run.report(loss=losses[-1], wrong_rows=len(wrong), layers=tuple(widths))
                history = History(np.array(steps), np.array(losses))
                learned = Learned(trainer.get_network(), wrong, history)
                if not len(wrong) or run.out_of_time:
                    return learned
                rows = random.permutation(np.flatnonzero(margins < 2))
                run.step(trainer, Batches(rows, 512, np.full(64, rate)), size)
    return learned
