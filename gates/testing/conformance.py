"""What Gates relies on in a backend, as checks that need no particular test runner.

@pytest.mark.parametrize("check", conformance_checks("mine"), ids=str)
def test_conformance(check):
    check()
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from gates.arrays import DONT_CARE, Floats, all_rows
from gates.backends import Backend, Batches, Trainer, get_backend
from gates.backends.numpy import NumpyBackend
from gates.parity import TOLERANCES
from gates.parity.lock_step import Setup, lock_step
from gates.recipe import Loss
from gates.testing.assertions import asserting
from gates.testing.samples import OPEN_ROW, WIDTHS, sample_network, samples

_REFERENCE = NumpyBackend()
_EVERY_ROW = np.arange(2 ** WIDTHS[0])
# Shuffled rows, a short last batch, a return to the first batch, and a new rate at each step.
_BATCHES = Batches(np.array([6, 2, 5, 0, 7, 3, 1, 4]), 3, np.array([0.05, 0.02, 0.1, 0.03]))


@dataclass(frozen=True)
class Check:
    """Call it: it raises `AssertionError` if the backend fails."""

    name: str
    run: Callable[[], object]

    def __call__(self) -> None:
        self.run()

    def __str__(self) -> str:
        return self.name


def conformance_checks(backend: str | Backend) -> list[Check]:
    """Every check that the backend's declared capabilities call for."""
    tested = get_backend(backend) if isinstance(backend, str) else backend
    capabilities, checks = tested.capabilities, []

    def add(check: Callable[..., None], name: str, *arguments: object) -> None:
        checks.append(Check(f"{check.__name__}-{name}", partial(check, tested, *arguments)))

    for activation, dtype in product(capabilities.activations, capabilities.dtypes):
        add(predicts_as_the_reference, f"{activation}-{dtype}", activation, dtype)
    for dtype in capabilities.dtypes:
        for name, setup in samples(capabilities, dtype):
            add(trains_as_the_reference, f"{name}-{dtype}", setup)
            if dtype == "float64" and setup.loss.name != "nll-2016":  # whose δ is no derivative
                add(gradient_is_the_slope_of_the_loss, name, setup)
            if name in ("plain", *capabilities.optimizers) or name.startswith("solver"):
                for check in _TRAINER_CHECKS:
                    add(check, f"{name}-{dtype}", setup)
    return checks


def predicts_as_the_reference(backend: Backend, activation: str, dtype: str) -> None:
    for biases, count in product((True, False), (len(_EVERY_ROW), 1, 0)):
        network = sample_network(activation, activation, dtype, biases=biases)
        rows = all_rows(WIDTHS[0])[:count]
        expected, tolerance = _REFERENCE.forward(network, rows), TOLERANCES[dtype]
        assert_allclose(backend.forward(network, rows), expected, tolerance, tolerance, strict=True)


def trains_as_the_reference(backend: Backend, setup: Setup) -> None:
    asserting(lock_step)((_REFERENCE, backend), setup, [_BATCHES])


def gradient_is_the_slope_of_the_loss(backend: Backend, setup: Setup) -> None:
    """Along a random direction, by central differences: this trusts no other backend."""
    weights, distance = setup.network.parameters(), 1e-6
    direction = np.random.default_rng(0).standard_normal(len(weights))
    with setup.open(backend) as trainer:
        _, gradient = trainer.gradient(_EVERY_ROW)
        losses = []
        for sign in (1, -1):
            trainer.set_network(
                setup.network.with_parameters(weights + sign * distance * direction)
            )
            losses.append(trainer.gradient(_EVERY_ROW)[0])
    assert_allclose(gradient @ direction, (losses[0] - losses[1]) / (2 * distance), 1e-6, 1e-7)


def takes_many_steps_as_it_takes_one(backend: Backend, setup: Setup) -> None:
    """The driver cuts a run into calls wherever it likes."""
    with setup.open(backend) as whole, setup.open(backend) as pieces:
        losses = [pieces.step(Batches(r, len(r), np.array([rate]))) for r, rate in _BATCHES]
        assert_array_equal(whole.step(_BATCHES), np.concatenate(losses))
        assert_array_equal(_everything(whole), _everything(pieces))


def resumes_from_its_state(backend: Backend, setup: Setup) -> None:
    with setup.open(backend) as original, setup.open(backend) as resumed:
        original.step(_BATCHES)
        assert_equal(original.get_state().steps, len(_BATCHES.rates))
        resumed.set_network(original.get_network())
        resumed.set_state(original.get_state())
        assert_array_equal(original.step(_BATCHES), resumed.step(_BATCHES))
        assert_array_equal(_everything(original), _everything(resumed))


def shares_no_array(backend: Backend, setup: Setup) -> None:
    """Steps change neither what the trainer was given nor what it has handed out."""
    setup = deepcopy(setup)
    first_weights = setup.network.parameters()
    with setup.open(backend) as trainer:
        trainer.step(_BATCHES)
        before, network, state = _everything(trainer), trainer.get_network(), trainer.get_state()
        trainer.step(_BATCHES)
        trainer.set_network(network)
        trainer.set_state(state)
        trainer.step(_BATCHES)
    assert_array_equal(np.concatenate([network.parameters(), *state.slots, [state.steps]]), before)
    assert_array_equal(setup.network.parameters(), first_weights, strict=True)
    assert_equal(network.dtype, setup.network.dtype)


def looking_changes_nothing(backend: Backend, setup: Setup) -> None:
    with setup.open(backend) as watched, setup.open(backend) as unwatched:
        for look in (watched.gradient, watched.forward, watched.margins):
            look(_EVERY_ROW[::-1].copy())
            assert_array_equal(watched.step(_BATCHES), unwatched.step(_BATCHES))
        assert_array_equal(_everything(watched), _everything(unwatched))


def ignores_dont_cares(backend: Backend, setup: Setup) -> None:
    with replace(setup, loss=Loss(setup.loss.name, setup.loss.reduction)).open(backend) as trainer:
        loss, gradient = trainer.gradient(np.array([OPEN_ROW]))
        values, margins = trainer.forward(_EVERY_ROW), trainer.margins(_EVERY_ROW)
    assert_array_equal([loss, *gradient], 0)
    cells, tolerance = setup.examples.cells, TOLERANCES[setup.network.dtype.name]
    signed = np.where(cells == DONT_CARE, np.inf, values * (2 * cells - 1))
    assert_allclose(margins, signed.min(axis=1), tolerance, tolerance)


def serves_many_threads(backend: Backend, setup: Setup) -> None:
    def trained(scale: float) -> Floats:
        with setup.open(backend) as trainer:
            trainer.step(replace(_BATCHES, rates=scale * _BATCHES.rates))
            return backend.forward(trainer.get_network(), setup.examples.rows)

    scales = (0.25, 0.5, 1.0, 2.0)
    with ThreadPoolExecutor(len(scales)) as pool:
        assert_array_equal([*pool.map(trained, scales)], [*map(trained, scales)])


_TRAINER_CHECKS = (
    takes_many_steps_as_it_takes_one,
    resumes_from_its_state,
    shares_no_array,
    looking_changes_nothing,
    ignores_dont_cares,
    serves_many_threads,
)


def _everything(trainer: Trainer) -> Floats:
    state = trainer.get_state()
    return np.concatenate([trainer.get_network().parameters(), *state.slots, [state.steps]])
