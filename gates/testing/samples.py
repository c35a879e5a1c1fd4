"""Small training set-ups that between them use everything a backend says it can do."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from gates.arrays import DONT_CARE, all_rows
from gates.backends import Capabilities, Examples
from gates.network import Layer, Network
from gates.parity.lock_step import Setup
from gates.recipe import LOSSES, Loss, Optimizer

WIDTHS = (3, 5, 4, 2)  # all different, so that a transposed matrix cannot fit
OPEN_ROW = 5  # all don't-cares
# Not the usual settings, so that a backend which ignores one is found out.
_SETTINGS = {"momentum": 0.8, "beta1": 0.7, "beta2": 0.95, "rho": 0.9, "epsilon": 1e-3}


def sample_network(
    hidden: str, output: str, dtype: str, *, biases: bool = True, widths: tuple[int, ...] = WIDTHS
) -> Network:
    random = np.random.default_rng(0)
    activations = [*[hidden] * (len(widths) - 2), output]
    return Network(
        tuple(
            Layer(
                random.uniform(-1, 1, widths[index : index + 2]).astype(dtype),
                random.uniform(-1, 1, widths[index + 1]).astype(dtype) if biases else None,
                activation,
                slope=0.3,
            )
            for index, activation in enumerate(activations)
        )
    )


def sample_setup(hidden: str, output: str, loss: Loss, optimizer: str, dtype: str) -> Setup:
    ones = np.array([0, 1, 1, 0, 1, 0, 0, 0], np.int8)
    cells = np.stack([ones, 1 - ones], axis=1)
    cells[OPEN_ROW] = DONT_CARE
    if output != "softmax":  # which takes only whole rows
        cells[2, 0] = cells[7, 1] = DONT_CARE
    return Setup(
        sample_network(hidden, output, dtype),
        loss,
        Optimizer(optimizer, 0.05, **_SETTINGS),
        Examples(all_rows(WIDTHS[0]), cells),
    )


def samples(capabilities: Capabilities, dtype: str) -> Iterator[tuple[str, Setup]]:
    """A plain set-up first, and then each variation on it, with a name."""
    hiddens = [name for name in capabilities.activations if name != "step"]
    endings = [
        (output, loss)
        for loss, output in product(capabilities.losses, capabilities.activations)
        if output in LOSSES[loss] and (output != "step" or loss == "nll-2016")
    ]
    (output, loss), optimizer = endings[0], capabilities.optimizers[0]
    hidden = hiddens[0] if hiddens else output
    plain = sample_setup(hidden, output, Loss(loss), optimizer, dtype)
    yield "plain", plain
    yield "summed", replace(plain, loss=Loss(loss, "sum"))
    yield "no-biases", replace(plain, network=sample_network(hidden, output, dtype, biases=False))
    shallow = sample_network(hidden, output, dtype, widths=(WIDTHS[0], WIDTHS[-1]))
    yield "no-hidden-layer", replace(plain, network=shallow)
    coded = replace(plain.examples, coding=np.array([[-1, -0.5, 0.25], [1, 1.5, -2]], np.float32))
    yield "coding", replace(plain, examples=coded)
    if capabilities.penalties:
        yield "penalties", replace(plain, loss=Loss(loss, l1=0.02, l2=0.1))
    for name in hiddens[1:]:
        yield f"hidden-{name}", sample_setup(name, output, Loss(loss), optimizer, dtype)
    for last, name in endings[1:]:
        yield f"{name}-{last}", sample_setup(hidden, last, Loss(name), optimizer, dtype)
    for name in capabilities.optimizers[1:]:
        yield name, sample_setup(hidden, output, Loss(loss), name, dtype)
    for name in ("relu", "tanh"):
        hinge = Loss("squared-hinge", "sum", *((0.02, 0.1) if capabilities.penalties else ()))
        solving = replace(sample_setup(name, "identity", hinge, "adam", dtype), examples=coded)
        if not capabilities.lacking(solving.network, solving.loss, solving.optimizer):
            yield f"solver-{name}", solving
