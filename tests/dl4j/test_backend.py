import numpy as np
import pytest
from numpy.testing import assert_allclose

import gates
from gates import Loss, Recipe
from gates.client import Client
from gates.testing import assert_model_parity, assert_parity
from tests.service.support import serving


@pytest.mark.parametrize("source", ["xor", "adder:2", "01-1-0-1"])
def test_the_solver_ends_exact_on_dl4j(source):
    model = gates.train(source, backend="dl4j")
    assert (model.exact, model.backend, model.origin.outcome) == (True, "dl4j", "learned")
    assert gates.verify(model.network, model.table, "dl4j").exact


@pytest.mark.full
@pytest.mark.parametrize("name", ["con1", "dekoder", "rd84", "sqr6"])
def test_the_solver_ends_exact_on_public_tables(corpus, name):
    model = gates.train(corpus / "espresso" / f"{name}.pla", backend="dl4j")
    assert (model.exact, model.patched_rows) == (True, 0)


def test_a_stored_model_predicts_on_either_backend(tmp_path):
    gates.save_model(gates.train("adder:4"), tmp_path / "adder.gates")
    model = gates.load_model(tmp_path / "adder.gates")
    assert (model.predict(model.table.rows, "dl4j") == model.table.cells).all()
    assert_model_parity(model)


def test_a_batch_too_large_to_fit_at_once_takes_the_same_steps():
    recipe = Recipe(hidden=(2,), loss=Loss(l1=0.01, l2=0.1), steps=2)
    assert assert_parity("majority:15", recipe=recipe).excused_values == 0


def test_mini_batches_follow_the_same_shuffle():
    recipe = Recipe(optimizer="nesterov", batch_size=5, steps=30)
    ours, theirs = (gates.train("adder:2", recipe=recipe, backend=b) for b in ("numpy", "dl4j"))
    assert_allclose(theirs.loss_history, ours.loss_history, 1e-10)


def test_divergence_keeps_the_last_sound_weights():
    recipe = Recipe().override(
        {"output_activation": "identity", "loss": "squared-error", "steps": 300}
        | {"optimizer": "sgd", "optimizer.learning_rate": 50, "dtype": "float32"}
    )
    model = gates.train("xor", recipe=recipe, backend="dl4j")
    assert model.origin.outcome == "diverged"
    assert np.isfinite(model.network.parameters()).all()


def test_over_grpc(tmp_path):
    with serving(tmp_path) as server, Client(server.address, timeout=120) as client:
        client.train("xor", name="xor", preset="dl4j-xor", backend="dl4j")
        assert client.fetch_model("xor").backend == "dl4j"
        assert client.predict("xor", ["01", "11"], backend="dl4j").tolist() == [[1], [0]]
