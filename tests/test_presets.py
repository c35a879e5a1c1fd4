"""Each preset against the figures of the tutorial that it reproduces."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gates
from gates import PRESETS, Recipe
from gates.backends import Batches, get_backend
from gates.following import open_trainer

RECORDINGS = Path(__file__).parent / "data" / "dl4j-0.5.0"
ROWS = ["00", "01", "10", "11"]
ARTICLE_ROWS = ["00", "10", "01", "11"]

on_both = pytest.mark.parametrize("backend", ["numpy", "dl4j"])


def values(model, rows=ROWS):
    return model.values(rows, model.backend)[:, 0]


def changed(preset, **changes):
    return replace(PRESETS[preset].recipe, **changes)


def recorded(gate):
    """[steps + 1, 17], in the order of `Network.parameters`."""
    columns = np.genfromtxt(RECORDINGS / f"{gate}.csv", delimiter=",", names=True)
    names = [f"W1_{i}_{j}" for i in range(2) for j in range(4)] + [f"b1_{j}" for j in range(4)]
    names += [f"W2_{i}_0" for i in range(4)] + ["b2_0"]
    return np.stack([columns[name] for name in names], axis=1)


@on_both
@pytest.mark.parametrize("gate", ["xor", "and"])
def test_every_recorded_step_of_dl4j_0_5_0(backend, gate):
    recipe, lines = PRESETS[f"dl4j-{gate}"].recipe, recorded(gate)
    assert len(lines) == recipe.steps + 1
    step, ours = Batches(np.arange(4), 4, np.array([recipe.optimizer.rate])), []
    with open_trainer(recipe, gates.read_table(gate), get_backend(backend)) as trainer:
        start = trainer.get_network()
        for line in lines[:-1]:
            trainer.set_network(start.with_parameters(line))
            trainer.step(step)
            ours.append(trainer.get_network().parameters())
    assert start.parameters().tolist() == lines[0].tolist()
    assert_allclose(ours, lines[1:], rtol=0, atol=1e-14)


@on_both
def test_dl4j_xor(backend):
    before = gates.train("xor", recipe=changed("dl4j-xor", steps=0), backend=backend)
    assert_allclose(values(before, ARTICLE_ROWS), [0.64, 0.82, 0.85, 0.99], atol=0.005)
    model = gates.train("xor", preset="dl4j-xor", backend=backend)
    assert (model.exact, model.layers, model.backend) == (True, [2, 4, 1], backend)
    # The run is chaotic, so its last digits depend on the processor.
    assert_allclose(values(model, ARTICLE_ROWS), [0.02, 1, 1, -0.02], atol=0.05)


@on_both
def test_dl4j_and(backend):
    model = gates.train("and", preset="dl4j-and", backend=backend)
    found = values(model, ARTICLE_ROWS)
    assert_allclose(found[:3], [0.0007, 0.0056, 0.0054], atol=5e-5)
    assert found[3] == pytest.approx(0.992, abs=5e-4)


@on_both
@pytest.mark.full
@pytest.mark.timeout(900)
def test_tensorflow_sgd(backend):
    model = gates.train("xor", preset="tensorflow-sgd", backend=backend)
    assert model.exact
    assert model.loss_history[1] == pytest.approx(0.26442584, abs=1e-7)
    assert model.loss_history[10_001] == pytest.approx(0.0700233, abs=1e-5)
    assert model.loss_history[-1] == pytest.approx(0.000558, abs=1e-6)


@on_both
def test_tensorflow_adam(backend):
    model = gates.train("xor", preset="tensorflow-adam", backend=backend)
    assert model.loss_history[1] == pytest.approx(0.25394842, abs=1e-7)
    assert model.loss_history[-1] == pytest.approx(8.6653e-05, rel=1e-4)
    assert_allclose(values(model), [0.009081, 0.991369, 0.991369, 0.010731], atol=2e-6)


@on_both
@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("keras-relu", [0.4738, 0.8254, 0.4738, 0.2263]),
        ("keras-leaky-relu", [0.5644, 0.7540, 0.4071, 0.2700]),
    ],
)
def test_keras_fails_as_it_does_in_keras(backend, preset, expected):
    model = gates.train("xor", preset=preset, backend=backend)
    assert_allclose(values(model), expected, atol=1e-3)
    assert not model.exact


@pytest.mark.parametrize("backend", ["numpy", pytest.param("dl4j", marks=pytest.mark.full)])
def test_numpy_backprop(backend):
    model = gates.train("xor", preset="numpy-backprop", backend=backend)
    assert model.parameter_count == 9  # no biases
    assert_allclose(values(model), [0, 1, 1, 0], atol=0.1)


@pytest.mark.full
def test_numpy_backprop_learns_on_most_seeds():
    assert sum(gates.train("xor", preset="numpy-backprop", seed=s).exact for s in range(9)) >= 5


@on_both
def test_perceptron(backend):
    model = gates.train("and", preset="perceptron", backend=backend)
    assert values(model).tolist() == [0, 0, 0, 1]
    assert not gates.train("xor", preset="perceptron", backend=backend).exact


@on_both
def test_mlp_2_2_1(backend):
    model = gates.train("xor", preset="mlp-2-2-1", backend=backend)
    assert (model.exact, model.layers) == (True, [2, 2, 1])
    [hidden] = model.hidden_activations(ROWS)
    # The hidden layer folds one class onto a single point, which a line can then cut off.
    corners = [tuple(row) for row in hidden.round()]
    assert len(set(corners)) == 3
    assert corners[1] == corners[2] or corners[0] == corners[3]


@on_both
def test_softmax_regression(backend):
    model = gates.train("decoder:2", preset="softmax-regression", backend=backend)
    assert (model.exact, model.layers) == (True, [2, 4])
    with pytest.raises(gates.InputError, match="one-hot"):
        gates.train("adder:1", preset="softmax-regression", backend=backend)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_follows_the_tables_widths(preset):
    model = gates.train("decoder:3", preset=preset, time_budget=0.05)
    assert model.layers == [3, *PRESETS[preset].recipe.hidden, 8]


def test_a_seed_replaces_a_tutorials_own_weights():
    assert gates.train("xor", preset="keras-relu", seed=1).origin.recipe.start.name == "glorot"


def test_the_command_lists_presets_and_prints_one_as_a_recipe_file(cli):
    assert [preset["name"] for preset in cli.json("presets")["presets"]] == list(PRESETS)
    printed = tomllib.loads(cli("presets", "keras-leaky-relu").stdout)
    assert Recipe().override(printed) == PRESETS["keras-leaky-relu"].recipe
    assert "dl4j-xor" in cli("presets", "dl4j", status=2).stderr
