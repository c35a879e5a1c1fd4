"""NumPy against DL4J, for every activation, loss and optimizer together."""

from itertools import product

import numpy as np
import pytest

from gates import Loss, Optimizer, Recipe, TruthTable
from gates.network import ACTIVATIONS, DTYPES
from gates.recipe import LOSSES, OPTIMIZERS
from gates.testing import assert_parity

WITH_DONT_CARES = TruthTable.from_arrays(None, np.random.default_rng(0).integers(-1, 2, (8, 3)))
ONE_HOT = TruthTable.from_arrays(None, [*np.eye(3)[[0, 2, 1, 1, 0, 2, 2]], [-1, -1, -1]])
ENDINGS = [
    (loss, output)
    for loss, outputs in LOSSES.items()
    for output in outputs
    if output != "step" or loss == "nll-2016"
]
HIDDEN = [name for name in ACTIVATIONS if name != "step"]
GRID = list(product(ENDINGS, HIDDEN, OPTIMIZERS))


def check(number, dtype):
    (loss, output), hidden, optimizer = GRID[number]
    random = np.random.default_rng(number)
    recipe = Recipe(
        hidden=(4,),
        activation=hidden,
        output_activation=output,
        biases=random.random() < 0.8,
        loss=Loss(loss, str(random.choice(["mean", "sum"])), *random.choice([0, 0.05], 2).tolist()),
        optimizer=Optimizer(optimizer, 0.1),
        seed=number,
        steps=2,
        batch_size=[None, 5][random.integers(2)],
        dtype=dtype,
    )
    parity = assert_parity(ONE_HOT if output == "softmax" else WITH_DONT_CARES, recipe=recipe)
    assert parity.steps == 2


@pytest.mark.full
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("ending", ENDINGS, ids="-".join)
def test_the_whole_grid(ending, dtype):
    for number, (its_ending, _, _) in enumerate(GRID):
        if its_ending == ending:
            check(number, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_sample_of_the_grid(dtype):
    for number in range(0, len(GRID), 41):
        check(number, dtype)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_solvers_fused_kernel(activation):
    recipe = Recipe(
        hidden=(20, 9),
        activation=activation,
        output_activation="identity",
        loss=Loss("squared-hinge", "sum"),
        steps=25,
        batch_size=200,
        dtype="float32",
    )
    assert_parity("adder:4", recipe=recipe)


def test_one_input_one_unit_and_one_row():
    assert_parity("10", recipe=Recipe(hidden=(1, 1), batch_size=1, steps=4))
