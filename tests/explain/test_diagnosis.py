"""Each cause on a real recipe that fails that way, and each piece of advice put to the test."""

import numpy as np
import pytest

import gates
from gates.explain import explain_model
from gates.explain.diagnosis import CAUSES

RATE = "optimizer.learning_rate"
HUGE_START = {"start": "uniform", "start.low": 10, "start.high": 20, "optimizer": "sgd"}
UNBOUNDED = {"activation": "leaky-relu", "output_activation": "identity", "loss": "squared-error"}

# The cause, the table, the preset, changes to it, and the advice as it is worded and as changes.
FAILURES = [
    ("no-non-linearity", "xor", None, {"hidden": []}, "--hidden 4", {"hidden": [4]}),
    ("no-non-linearity", "xor", None, {"activation": "identity"}, "tanh", {"activation": "tanh"}),
    ("too-few-units", "xor", None, {"hidden": [1]}, "--hidden 4", {"hidden": [4]}),
    ("no-biases", "xnor", None, {"biases": False}, "biases=true", {"biases": True}),
    ("symmetry", "xor", None, {"start": "zeros"}, "start=glorot", {"start": "glorot"}),
    (
        "dead-relu",
        "xor",
        None,
        {"hidden": [2], "activation": "relu"},
        "--hidden 8",
        {"hidden": [8]},
    ),
    ("saturation", "xor", None, HUGE_START, "start=glorot", {"start": "glorot"}),
    ("divergence", "xor", None, UNBOUNDED | {"optimizer": "sgd", RATE: 2}, "0.2", {RATE: 0.2}),
    ("divergence", "xor", None, {"optimizer": "sgd", RATE: 10}, "--learning-rate 1", {RATE: 1}),
    ("oscillation", "and", "dl4j-xor", {}, "--learning-rate 0.07", {RATE: 0.07}),
    ("still-improving", "xor", "mlp-2-2-1", {"steps": 40, "seed": 1}, "400", {"steps": 400}),
    ("stuck", "xor", None, {"loss.l2": 1}, "loss.l2=0", {"loss.l2": 0}),
]


def causes(model):
    return [diagnosis.cause for diagnosis in explain_model(model).diagnoses]


@pytest.mark.parametrize(("cause", "table", "preset", "changes", "worded", "advised"), FAILURES)
def test_the_cause_is_named_and_the_advice_cures_it(cause, table, preset, changes, worded, advised):
    recipe = (gates.PRESETS[preset].recipe if preset else gates.Recipe()).override(changes)
    [diagnosis] = explain_model(gates.train(table, recipe=recipe)).diagnoses
    assert diagnosis.cause == cause
    assert worded in diagnosis.advice
    assert gates.train(table, recipe=recipe.override(advised)).exact


def test_every_cause_has_a_failure():
    assert {cause for cause, *_ in FAILURES} == set(CAUSES)


def test_an_overflow_is_told_from_a_rising_loss():
    recipe = gates.Recipe().override(UNBOUNDED | {"optimizer": "sgd", RATE: 50})
    assert "overflowed" in explain_model(gates.train("xor", recipe=recipe)).diagnoses[0].finding


def test_the_keras_tutorial_fails_on_a_row_that_no_unit_sees():
    model = gates.train("xor", preset="keras-relu")
    first = explain_model(model).diagnoses[0]
    assert (first.cause, "row 10" in first.finding) == ("dead-relu", True)
    assert not model.hidden_activations(["10"])[0].any()


def test_twins_are_found_away_from_zero_too():
    start = gates.Start("given", weights=(np.full((2, 4), 0.5), np.full((4, 1), 0.5)))
    assert causes(gates.train("xor", recipe=gates.Recipe(hidden=(4,), start=start))) == ["symmetry"]


def test_a_local_minimum_is_not_called_still_improving():
    recipe = gates.Recipe(hidden=(2,), activation="leaky-relu")
    models = [gates.train("xor", recipe=recipe, seed=seed) for seed in range(10)]
    assert {tuple(causes(model)) for model in models} == {(), ("stuck",)}


def test_a_linear_network_is_not_blamed_for_a_separable_table():
    recipe = gates.Recipe(hidden=(), steps=2)
    assert causes(gates.train("majority:5", recipe=recipe)) == ["still-improving"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("xor", {}),
        ("adder:2", {}),
        ("and", {"preset": "perceptron"}),
        ("xor", {"preset": "dl4j-xor"}),
        ("xor", {"preset": "tensorflow-adam"}),
        ("decoder:2", {"preset": "softmax-regression"}),
        ("xor", {"recipe": gates.Recipe(hidden=(16,), activation="relu")}),
    ],
)
def test_a_healthy_model_gets_no_diagnosis(table, options):
    model = gates.train(table, **options)
    assert model.exact
    assert causes(model) == []
