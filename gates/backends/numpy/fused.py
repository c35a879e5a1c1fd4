"""The compiled kernel, behind the same interface as the plain NumPy code."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from gates.arrays import Bits, Floats, Indices
from gates.backends.numpy import kernel
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.trainer import NumpyTrainer
from gates.backends.protocol import Batches, Examples, OptimizerState, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

_PLAIN_CODING = np.array([[0.0], [1.0]])
_PIECE_ROWS = 4096  # few enough that their sums are still in the processor's cache to activate
_IN_ORDER = np.arange(_PIECE_ROWS)
_THREAD_WORK = 2**25  # rows × padded parameters: enough to be worth another thread
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class FusedTrainer(Trainer):
    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> None:
        self.examples = examples
        self._shape, self._loss, self._optimizer = network, loss, optimizer
        self._network, self._places = _packed(network)
        self._parameters = self._network[0]
        self._moments = kernel.aligned_zeros(2 * len(self._parameters)).reshape(2, -1)
        self._steps = 0
        settings = [optimizer.beta1, optimizer.beta2, optimizer.eps, loss.l1, loss.l2]
        self._settings = np.array(settings, np.float32)
        coding = _padded_coding(examples.coding, network.widths[0])
        self._examples = (examples.rows, examples.cells, coding)

    def get_network(self) -> Network:
        return self._shape.with_parameters(self._parameters[self._places])

    def set_network(self, network: Network) -> None:
        self._parameters[self._places] = network.parameters()

    def get_state(self) -> OptimizerState:
        return OptimizerState(self._steps, tuple(self._moments[:, self._places]))

    def set_state(self, state: OptimizerState) -> None:
        self._steps, self._moments[:, self._places] = state.steps, state.slots

    def forward(self, rows: Indices) -> Floats:
        sums = np.empty((len(rows), self._shape.layers[-1].units), np.float32)
        all_rows, _, coding = self._examples
        kernel.output_sums(self._network, all_rows, coding, rows, sums)
        return sums

    def margins(self, rows: Indices) -> Floats:
        margins: Floats = kernel.margins(self._network, self._examples, rows)
        return margins

    def step(self, batches: Batches) -> Floats:
        losses: Floats = kernel.take_steps(
            self._network,
            self._moments,
            self._examples,
            batches.rows,
            batches.size,
            np.ascontiguousarray(batches.rates, np.float64),
            self._settings,
            self._steps,
        )
        self._steps += len(losses)
        return losses

    # The kernel fuses these two into `step`; taken apart, they are the plain trainer's.

    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        return self._plain().gradient(rows)

    def apply(self, gradient: Floats, rate: float) -> None:
        plain = self._plain()
        plain.apply(gradient, rate)
        self.set_network(plain.get_network())
        self.set_state(plain.get_state())

    def _plain(self) -> NumpyTrainer:
        plain = NumpyTrainer(self.get_network(), self._loss, self._optimizer, self.examples)
        plain.set_state(self.get_state())
        return plain


class FusedForward:
    """A network kept packed for the kernel. A row's values depend on no other row or thread."""

    def __init__(self, network: Network) -> None:
        self._network, self._last = _packed(network)[0], network.layers[-1]
        self._coding = _padded_coding(None, network.widths[0])
        self.nbytes = self._network[0].nbytes

    def __call__(self, rows: Bits) -> Floats:
        if len(rows) <= _PIECE_ROWS:
            return self._piece(rows)
        values = np.empty((len(rows), self._last.units), np.float32)
        starts = iter(range(0, len(rows), _PIECE_ROWS))

        def take_pieces() -> None:
            for start in starts:
                values[start : start + _PIECE_ROWS] = self._piece(rows[start : start + _PIECE_ROWS])

        threads = min(_CORES, len(rows) * len(self._network[0]) // _THREAD_WORK)
        if not threading.main_thread().is_alive():  # from then on, a pool takes no work
            threads = 1
        helpers = [_pool(os.getpid()).submit(take_pieces) for _ in range(threads - 1)]
        take_pieces()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return values

    def sums(self, rows: Bits) -> Floats:
        """The last layer's, before its activation, for a few rows."""
        sums = np.empty((len(rows), self._last.units), np.float32)
        kernel.output_sums(self._network, rows, self._coding, _IN_ORDER[: len(rows)], sums)
        return sums

    def _piece(self, rows: Bits) -> Floats:
        last = self._last
        return np.asarray(ACTIVATIONS[last.activation].forward(self.sums(rows), last.slope))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_CORES - 1, "gates-forward")


def _packed(network: Network) -> tuple[kernel.Packed, Indices]:
    widths, places, size = _layout(tuple(network.widths))
    parameters = kernel.aligned_zeros(size)
    parameters[places] = network.parameters()
    return (parameters, widths, network.layers[0].activation == "tanh"), places


@lru_cache(maxsize=16)
def _layout(widths: tuple[int, ...]) -> tuple[Indices, Indices, int]:
    """The widths, the place of each of `Network.parameters` in the kernel's vector, its size."""
    places, size = [], 0
    for inputs, units in pairwise(widths):
        lines = np.append(np.arange(inputs), kernel.padded(inputs))
        places.append((size + lines[:, None] * kernel.padded(units) + np.arange(units)).ravel())
        size += (kernel.padded(inputs) + 1) * kernel.padded(units)
    return np.array(widths), np.concatenate(places), size


def _padded_coding(coding: Floats | None, inputs: int) -> Floats:
    padded = np.zeros((2, kernel.padded(inputs)), np.float32)
    padded[:, :inputs] = _PLAIN_CODING if coding is None else coding
    return padded
