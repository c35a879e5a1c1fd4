import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gates import DONT_CARE, Layer, Loss, Network, Optimizer, Recipe
from gates.backends import Batches, Examples, get_backend
from gates.backends.numpy.forward import forward
from gates.backends.numpy.fused import FusedTrainer
from gates.backends.numpy.trainer import NumpyTrainer
from gates.recipe import LOSSES
from gates.starts import first_network

SMOOTH = ["sigmoid", "tanh", "hardtanh", "relu", "leaky-relu", "identity", "softmax"]
# The 2016 rule is by design not the gradient of its score.
OUTPUTS = [(loss, a) for loss in LOSSES if loss != "nll-2016" for a in LOSSES[loss] if a != "step"]


def random_network(widths, hidden, output, dtype="float64", biases=True):
    recipe = Recipe(
        hidden=widths[1:-1], activation=hidden, output_activation=output, dtype=dtype, biases=biases
    )
    network = first_network(recipe, widths)
    jitter = np.random.default_rng(1).normal(0, 0.1, network.parameter_count)
    return network.with_parameters((network.parameters() + jitter).astype(dtype))


def random_examples(rows, inputs, outputs, one_hot=False):
    random = np.random.default_rng(2)
    cells = random.integers(DONT_CARE, 2, (rows, outputs), np.int8)
    if one_hot:
        cells = np.eye(outputs, dtype=np.int8)[random.integers(outputs, size=rows)]
        cells[0] = DONT_CARE
    coding = random.normal([[-1], [1]], 0.2, (2, inputs)).astype(np.float32)
    return Examples(random.integers(0, 2, (rows, inputs), np.uint8), cells, coding)


def assert_true_gradient(network, loss):
    examples = random_examples(12, 3, 3, one_hot=network.layers[-1].activation == "softmax")
    trainer = NumpyTrainer(network, loss, Optimizer(), examples)
    rows, parameters = np.arange(12), network.parameters()
    _, gradient = trainer.gradient(rows)

    def loss_at(vector):
        trainer.set_network(network.with_parameters(vector))
        return trainer.gradient(rows)[0]

    nudges = 1e-6 * np.eye(len(parameters))
    slopes = [(loss_at(parameters + d) - loss_at(parameters - d)) / 2e-6 for d in nudges]
    assert np.abs(gradient).max() > 1e-3
    np.testing.assert_allclose(gradient, slopes, atol=1e-7)


@pytest.mark.parametrize("hidden", SMOOTH)
@pytest.mark.parametrize(("loss", "output"), OUTPUTS)
def test_gradients_match_finite_differences(hidden, loss, output):
    assert_true_gradient(random_network([3, 4, 3, 3], hidden, output), Loss(loss))


@pytest.mark.parametrize("biases", [True, False])
@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_penalised_gradients_match_finite_differences(biases, reduction):
    network = random_network([3, 4, 3], "tanh", "sigmoid", biases=biases)
    assert_true_gradient(network, Loss(reduction=reduction, l1=0.02, l2=0.3))


# Two steps from θ = 0 on the gradients 1 and then -2, at rate 0.1, worked from the definitions.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sgd", -0.1 + 0.2),
        ("nesterov", -0.19 + 0.09 + 1.9 * 0.11),
        ("adam", -0.1 + 0.1 * 0.001999**0.5 / 0.19 * 0.11 / 0.004999**0.5),
        ("adamax", -0.1 + 0.1 / 0.19 * 0.11 / 2),
        ("adagrad", -0.1 + 0.2 / 5**0.5),
        ("rmsprop", -0.1 / 0.05**0.5 + 0.2 / 0.2475**0.5),
    ],
)
def test_optimizers_follow_their_definitions(name, expected):
    network = Network((Layer(np.zeros((1, 1)), None, "identity"),))
    loss = Loss("squared-error")
    trainer = NumpyTrainer(network, loss, Optimizer(name), random_examples(1, 1, 1))
    trainer.apply(np.array([1.0]), 0.1)
    trainer.apply(np.array([-2.0]), 0.1)
    assert trainer.get_network().parameters()[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("penalty", [0, 0.05])
@pytest.mark.parametrize("widths", [[2, 8, 1], [5, 3], [17, 33, 20, 19], [40, 16, 64, 7, 35]])
def test_the_kernel_takes_the_plain_steps(widths, activation, penalty):
    network = random_network(widths, activation, "identity", "float32")
    examples = random_examples(500, widths[0], widths[-1])
    rule = (network, Loss("squared-hinge", "sum", penalty, penalty), Optimizer("adam"), examples)
    fused, plain = get_backend().trainer(*rule), NumpyTrainer(*rule)
    assert isinstance(fused, FusedTrainer)

    every = np.arange(500)
    # The batches are no multiple of a tile or a block, and wrap round after a short one.
    batches = Batches(np.random.default_rng(3).permutation(500), 203, np.linspace(0.02, 0.01, 5))
    for _ in range(6):
        fused.set_network(plain.get_network())
        fused.set_state(plain.get_state())
        np.testing.assert_allclose(fused.forward(every), plain.forward(every), atol=2e-5)
        np.testing.assert_allclose(fused.margins(every), plain.margins(every), atol=2e-5)
        np.testing.assert_allclose(fused.step(batches), plain.step(batches), rtol=1e-4)
        ours, theirs = (trainer.get_network().parameters() for trainer in (fused, plain))
        np.testing.assert_allclose(ours, theirs, atol=2e-4)


@pytest.mark.full
def test_the_kernel_is_right_on_a_processor_with_narrow_vectors(tmp_path):
    plain_processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = (
        "import sys, pytest\n"
        "from gates.backends.numpy.simd import LANES\n"
        "assert LANES == 8\n"
        f"sys.exit(pytest.main([{__file__!r}, '-m', 'not full', '-k', 'kernel or any_size']))"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | plain_processor, check=True)


def test_the_kernels_tanh_is_as_good_as_float32():
    sums = np.linspace(-12, 12, 1024, dtype=np.float32)
    first = Layer(sums[None], np.zeros(1024, np.float32), "tanh")
    last = Layer(np.eye(1024, dtype=np.float32), np.zeros(1024, np.float32), "identity")
    examples = Examples(np.ones((1, 1), np.uint8), np.ones((1, 1024), np.int8))
    trainer = FusedTrainer(Network((first, last)), Loss(), Optimizer(), examples)
    np.testing.assert_allclose(trainer.forward(np.arange(1))[0], np.tanh(sums), atol=4e-7)


@pytest.mark.parametrize("count", [0, 1, 1023, 1024, 5000])
def test_a_batch_of_any_size_gives_the_same_values(count):
    network = random_network([21, 40, 24, 18], "relu", "sigmoid", "float32")
    rows = random_examples(count, 21, 1).rows
    precise = network.with_parameters(network.parameters().astype(np.float64))
    values = get_backend().forward(network, rows)
    assert values.shape == (count, 18)
    np.testing.assert_allclose(values, forward(precise, rows), atol=1e-5)


def test_a_dont_care_adds_no_gradient():
    network = random_network([3, 4, 2], "tanh", "sigmoid")
    examples = random_examples(8, 3, 2)
    cells = np.column_stack([examples.cells[:, 0], np.full(8, DONT_CARE, np.int8)])
    trainer = NumpyTrainer(network, Loss(), Optimizer(), replace(examples, cells=cells))
    gradient = network.with_parameters(trainer.gradient(np.arange(8))[1]).layers[-1]
    assert gradient.weights[:, 0].all()
    assert not gradient.weights[:, 1].any()
