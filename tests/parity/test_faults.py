"""The check can fail, and says where."""

import threading
from dataclasses import replace

import pytest

import gates
from gates import Loss, Optimizer, Recipe
from gates.parity import check_parity, compare_models
from gates.testing import assert_parity, conformance_checks
from tests.parity import faults

RECIPE = Recipe(hidden=(3, 3), loss=Loss(reduction="sum"), steps=5)
NUMPY_TWICE = ("numpy", "numpy")
PLANTED = {
    "TRANSPOSED": (1, 2, "outputs"),
    "DROPPED_BIAS": (2, 1, "outputs"),  # biases start at 0
    "MEAN_FOR_SUM": (1, None, "loss"),
    "HASTY_STEP": (1, 3, "whole step"),
    "NOT_A_NUMBER": (1, 1, "gradient"),
    "FORGETFUL": (2, 3, "update"),
}


def first_mismatch(reference, fault, recipe):
    parity = check_parity("adder:2", recipe=recipe, backends=(reference, fault))
    first = parity.mismatches[0]
    assert not parity.passed
    assert parity.steps == first.step
    assert parity.max_difference >= first.difference > parity.tolerance
    return first.step, first.layer, first.quantity


@pytest.mark.parametrize("reference", ["numpy", "dl4j"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found_where_it_is(fault, dtype, reference):
    found = first_mismatch(reference, getattr(faults, fault), replace(RECIPE, dtype=dtype))
    assert found == PLANTED[fault]


@pytest.mark.parametrize("optimizer", ["adam", "adagrad", "rmsprop"])
def test_a_wrong_epsilon(optimizer):
    found = first_mismatch("dl4j", faults.WRONG_EPSILON, replace(RECIPE, optimizer=optimizer))
    # RmsProp's state begins at ε.
    assert found == (1, 3, "start" if optimizer == "rmsprop" else "update")


@pytest.mark.parametrize("fault", [*PLANTED, "WRONG_EPSILON"])
def test_the_conformance_kit_finds_it_too(fault):
    with pytest.raises(AssertionError):
        [check() for check in conformance_checks(getattr(faults, fault))]


def test_the_assertion_names_the_step_layer_and_quantity():
    wanted = r"numpy and faulty differ, first in step 2, layer 1, outputs at row \d{4}"
    with pytest.raises(AssertionError, match=wanted):
        assert_parity("adder:2", recipe=RECIPE, backends=("numpy", faults.DROPPED_BIAS))


def test_a_trained_model_on_a_faulty_backend():
    model = gates.train("adder:2", recipe=replace(RECIPE, steps=200))
    parity = compare_models(model, backends=("numpy", faults.TRANSPOSED))
    assert [(m.quantity, m.layer) for m in parity.mismatches] == [("outputs", 2), ("bits", None)]


def test_divergence_on_both_sides_ends_the_comparison():
    recipe = Recipe(
        output_activation="identity",
        loss="squared-error",
        optimizer=Optimizer("sgd", 50),
        dtype="float32",
    )
    parity = assert_parity("xor", recipe=recipe)
    assert parity.diverged
    assert 0 < parity.steps < recipe.steps


def test_progress_and_cancelling():
    seen, cancel = [], threading.Event()

    def progress(done, total):
        seen.append((done, total))
        if done == 2:
            cancel.set()

    with pytest.raises(gates.CancelledError):
        check_parity("xor", backends=NUMPY_TWICE, progress=progress, cancel=cancel)
    assert seen == [(0, 200), (1, 200), (2, 200)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backends": ["numpy"]}, "two backends"),
        ({"backends": ["numpy", "torch"]}, "unknown backend"),
        ({"recipe": Recipe(steps=0)}, "at least one step"),
        ({"preset": "softmax-regression"}, "softmax"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(gates.InputError, match=message):
        check_parity("xor", **options)
