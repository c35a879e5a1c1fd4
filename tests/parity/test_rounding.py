"""A backend that differs only in its last bits passes; a real fault in the same place does not."""

import numpy as np
import pytest

from gates import Optimizer, Recipe, Start, TruthTable
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.losses import LOSSES, LossFunction
from gates.backends.numpy.trainer import NumpyTrainer
from gates.parity import check_parity
from tests.parity.faults import backend_of

both_types = pytest.mark.parametrize("dtype", ["float32", "float64"])


def with_entry(table, name, entry):
    """A backend that computes with one entry of the NumPy backend's tables replaced."""

    def patched(method):
        def call(self, *arguments):
            with pytest.MonkeyPatch.context() as patch:
                patch.setitem(table, name, entry)
                return method(self, *arguments)

        return call

    methods = {m: patched(getattr(NumpyTrainer, m)) for m in ("forward", "gradient", "step")}
    return backend_of(type("Patched", (NumpyTrainer,), methods))


def one_step(table, other, **fields):
    recipe = Recipe(**{"steps": 1, "optimizer": Optimizer("sgd", 0.1)} | fields)
    return check_parity(table, recipe=recipe, backends=("numpy", other))


@both_types
def test_a_unit_within_rounding_of_a_kink_may_take_either_branch(dtype):
    relu = ACTIVATIONS["relu"]
    other = with_entry(ACTIVATIONS, "relu", relu._replace(backward=lambda g, z, *_: g * (z >= 0)))
    # On row 11 the sum is 0.3 - 0.3, whose sign another order of rounding could change.
    start = Start("given", weights=([[0.3], [-0.3]], [[1.0]]))
    fields = {"hidden": (1,), "activation": "relu", "start": start, "dtype": dtype}
    parity = one_step(TruthTable.from_arrays([[1, 0], [1, 1]], [1, 0]), other, **fields)
    assert parity.passed
    assert (parity.delicate_cells, parity.excused_values > 0) == (1, True)
    # On row 00 it is 0 in any arithmetic, so there the other branch is a fault.
    assert not one_step("xor", other, **fields).passed


@pytest.mark.parametrize(("dtype", "weight"), [("float32", 12.0), ("float64", 11.4)])
def test_cross_entropy_may_magnify_the_last_bit_of_a_confidently_wrong_cell(dtype, weight):
    fields = {"hidden": (), "start": Start("given", weights=([[weight]],)), "dtype": dtype}
    table, sigmoid = TruthTable.from_arrays([[1]], [0]), ACTIVATIONS["sigmoid"]
    a_bit_less = sigmoid._replace(
        forward=lambda z, _: sigmoid.forward(z, _) - 2 * np.finfo(z.dtype).eps
    )
    parity = one_step(table, with_entry(ACTIVATIONS, "sigmoid", a_bit_less), **fields)
    assert (parity.passed, parity.delicate_cells) == (True, 1)


@both_types
def test_a_missing_clip_is_a_fault_though_it_shows_only_in_such_cells(dtype):
    stock = LOSSES["binary-cross-entropy"].terms
    unclipped = LossFunction(lambda a, y: (stock(a, y)[0], (a - y) / (a * (1 - a))))
    other = with_entry(LOSSES, "binary-cross-entropy", unclipped)
    fields = {"hidden": (), "start": Start("given", weights=([[13.0]],)), "dtype": dtype}
    parity = one_step(TruthTable.from_arrays([[1]], [0]), other, **fields)
    assert parity.mismatches[0].quantity == "gradient"


@both_types
def test_adam_may_magnify_a_gradient_that_cancels_to_noise(dtype):
    class Noisy(NumpyTrainer):
        def step(self, batches):
            [(rows, rate)] = batches
            loss, gradient = self.gradient(rows)
            self.apply(gradient + np.finfo(dtype).eps, rate)
            return np.array([loss])

    # From zeros, every gradient on XOR cancels.
    parity = one_step("xor", backend_of(Noisy), optimizer="adam", start="zeros", dtype=dtype)
    assert parity.passed
    assert parity.excused_values
