"""The Backend protocol, passed on to the worker."""

import itertools
import weakref
from typing import Any, cast

from gates.arrays import Bits, Floats, Indices
from gates.backends.dl4j import jars
from gates.backends.dl4j.process import get_worker, is_running
from gates.backends.protocol import (
    Backend,
    Batches,
    Capabilities,
    Examples,
    OptimizerState,
    Trainer,
)
from gates.network import Network
from gates.recipe import Loss, Optimizer

_handles = itertools.count()


class Dl4jBackend(Backend):
    name = "dl4j"
    capabilities = Capabilities()

    def missing(self) -> str | None:
        return None if is_running() else jars.missing()

    def forward(self, network: Network, rows: Bits) -> Floats:
        return cast(Floats, get_worker().call("forward", network, rows))

    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer:
        return RemoteTrainer(network, loss, optimizer, examples)


class RemoteTrainer(Trainer):
    """Stands for a trainer in the worker, and is lost if that worker dies."""

    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> None:
        self.examples = examples
        self._worker, self._handle = get_worker(), next(_handles)
        self._release = weakref.finalize(self, self._worker.tell, "close", self._handle)
        self._worker.call("open", self._handle, network, loss, optimizer, examples)

    def get_network(self) -> Network:
        return cast(Network, self._call("get_network"))

    def set_network(self, network: Network) -> None:
        self._call("set_network", network)

    def get_state(self) -> OptimizerState:
        return cast(OptimizerState, self._call("get_state"))

    def set_state(self, state: OptimizerState) -> None:
        self._call("set_state", state)

    def forward(self, rows: Indices) -> Floats:
        return cast(Floats, self._call("forward", rows))

    def margins(self, rows: Indices) -> Floats:
        return cast(Floats, self._call("margins", rows))

    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        return cast(tuple[float, Floats], self._call("gradient", rows))

    def apply(self, gradient: Floats, rate: float) -> None:
        self._call("apply", gradient, rate)

    def step(self, batches: Batches) -> Floats:
        # An epoch of small batches takes many calls, and each needs only its own rows.
        rows = batches.rows[: batches.size * len(batches.rates)]
        return cast(Floats, self._call("step", Batches(rows, batches.size, batches.rates)))

    def close(self) -> None:
        self._release()

    def _call(self, method: str, *arguments: object) -> Any:
        if not self._release.alive:
            raise ValueError("the trainer is closed")
        return self._worker.call("use", self._handle, method, arguments)
