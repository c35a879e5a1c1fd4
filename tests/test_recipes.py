import threading

import numpy as np
import pytest

import gates
from gates import InputError, LimitError, Loss, Optimizer, Recipe, Start
from gates.recipe import OPTIMIZERS
from gates.starts import first_network


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_learns_xor_at_its_usual_rate(optimizer, dtype):
    model = gates.train("xor", recipe=Recipe(optimizer=optimizer, dtype=dtype, steps=500))
    assert model.exact
    assert model.network.dtype == dtype
    assert (model.origin.steps, len(model.loss_history)) == (500, 501)
    assert model.loss_history[-1] < model.loss_history[0] / 10


def test_a_deep_network_learns_from_mini_batches_repeatably():
    recipe = Recipe(hidden=(16, 8, 8), activation=("relu", "tanh", "leaky-relu"), batch_size=5)
    recipe = recipe.override({"start": "he", "optimizer.learning_rate": 0.01})
    first, second, other = (gates.train("adder:2", recipe=recipe, seed=s) for s in (1, 1, 2))
    assert first.exact
    assert first.layers == [4, 16, 8, 8, 3]
    assert np.array_equal(first.network.parameters(), second.network.parameters())
    assert not np.array_equal(first.network.parameters(), other.network.parameters())


def test_a_recipe_may_end_inexact_and_lists_its_wrong_rows():
    model = gates.train("parity:5", recipe=Recipe(hidden=(), start="zeros", steps=0))
    assert not model.exact
    assert model.wrong_rows == 16
    assert len(model.verification.first_wrong) == 10
    assert model.verification.first_wrong[0].inputs == "00001"


@pytest.mark.parametrize(
    ("start", "deviation"),
    [("glorot", (2 / 500) ** 0.5), ("he", 0.1), ("uniform", 3**-0.5), ("zeros", 0)],
)
def test_starts_have_their_spread(start, deviation):
    [layer] = first_network(Recipe(hidden=(), start=start), [200, 300]).layers
    assert layer.weights.std() == pytest.approx(deviation, rel=0.02)
    assert not layer.biases.any()


def test_given_weights_are_used_as_they_are():
    start = Start("given", weights=[np.array([[2], [2]])], biases=[[-3]])
    model = gates.train("and", recipe=Recipe(hidden=(), start=start, steps=0))
    assert model.exact
    assert model.network.parameters().tolist() == [2, 2, -3]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_divergence_is_reported_and_stores_no_nan(dtype, tmp_path):
    recipe = Recipe(
        activation="identity",
        output_activation="identity",
        loss="squared-error",
        optimizer=Optimizer("sgd", 5.0),
        dtype=dtype,
    )
    gates.save_model(gates.train("xor", recipe=recipe), tmp_path / "model.gates")
    model = gates.load_model(tmp_path / "model.gates")
    assert model.origin.outcome == "diverged"
    assert "learning rate" in model.origin.notes[0]
    assert not model.exact
    assert np.isfinite(model.network.parameters()).all()
    assert np.isfinite(model.loss_history).all()
    assert np.isfinite(model.values(model.table.rows)).all()


SOFTMAX = {"output_activation": "softmax", "loss": "categorical-cross-entropy"}


@pytest.mark.parametrize(
    ("table", "fields", "reason"),
    [
        ("xor", SOFTMAX, "softmax over one unit"),
        ("full-adder", SOFTMAX, "one-hot"),
        ("xor", {"output_activation": "tanh"}, "needs a sigmoid output"),
        ("xor", {"activation": "step"}, "no gradient"),
        ("xor", {"start": Start("given", weights=[[[1.0]]])}, "do not fit"),
        ("xor", {"activation": "swish"}, "unknown activation 'swish'"),
        ("xor", {"hidden": (0,)}, "hidden"),
        ("xor", {"batch_size": 0}, "batch_size"),
        ("xor", {"seed": -1}, "seed"),
    ],
)
def test_a_recipe_that_cannot_learn_is_refused_with_the_reason(table, fields, reason):
    with pytest.raises(InputError, match=reason):
        gates.train(table, recipe=Recipe(**fields))


def test_a_huge_network_is_refused_before_it_is_allocated():
    with pytest.raises(LimitError, match="parameters"):
        Recipe(hidden=(10**6, 10**6))


def test_override_reaches_every_field():
    recipe = Recipe().override({"loss": {"l2": "0.5"}, "optimizer": "sgd", "hidden": [3, 2]})
    assert recipe == Recipe(loss=Loss(l2=0.5), optimizer=Optimizer("sgd"), hidden=(3, 2))
    with pytest.raises(InputError, match=r"no field 'optimizer\.speed'"):
        recipe.override({"optimizer.speed": 1})
    with pytest.raises(InputError, match="learning_rate must be above 0"):
        recipe.override({"optimizer.learning_rate": "nan"})
    with pytest.raises(InputError, match="steps"):
        recipe.override({"steps": "many"})


def test_a_recipe_stops_for_a_cancel_and_for_its_time_budget():
    endless, cancel = Recipe(steps=10**7), threading.Event()
    with pytest.raises(gates.CancelledError):
        gates.train(
            "xor", recipe=endless, cancel=cancel, progress=lambda p: p.steps and cancel.set()
        )
    assert gates.train("xor", recipe=endless, time_budget=0.05).origin.outcome == "out-of-time"


@pytest.mark.parametrize("backend", ["numpy", "dl4j"])
def test_a_recipe_stops_early_with_its_best_weights_on_the_validation_table(backend):
    random = np.random.default_rng(0)
    rows = random.integers(0, 2, (260, 24))
    cells = rows[:, 0] ^ (random.random(260) < 0.2)
    table = gates.TruthTable.from_arrays(rows[:60], cells[:60])
    backwards = table.inputs[::-1]
    validation = gates.TruthTable.from_arrays(rows[60:, ::-1], cells[60:], inputs=backwards)
    recipe = Recipe(steps=2000, patience=10, loss=Loss(l2=1e-4))

    model = gates.train(table, recipe=recipe, validation=validation, backend=backend)
    assert model.origin.outcome == "stopped-early"

    def after(steps):
        return gates.train(table, recipe=recipe.override({"steps": steps}))

    def validation_loss(model):
        values = model.values(rows[60:])[:, 0]
        return -np.log(np.where(cells[60:], values, 1 - values)).mean()

    best = min(map(after, range(model.origin.steps + 1)), key=validation_loss)
    assert best.origin.steps == model.origin.steps - 10
    np.testing.assert_allclose(model.network.parameters(), best.network.parameters(), atol=1e-9)


def test_a_validation_table_needs_a_recipe_and_the_same_columns():
    with pytest.raises(InputError, match="for a recipe"):
        gates.train("xor", validation="xor")
    with pytest.raises(InputError, match="column names"):
        gates.train("xor", recipe=Recipe(), validation="full-adder")
