"""What a backend provides. It does the arithmetic; the loop and every decision stay outside."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from gates.arrays import DONT_CARE, Bits, Cells, Floats, Indices
from gates.errors import InputError
from gates.network import ACTIVATIONS, DTYPES, Network
from gates.recipe import LOSSES, OPTIMIZERS, Loss, Optimizer


@dataclass(frozen=True)
class Capabilities:
    """What a backend can run. The defaults claim everything."""

    activations: tuple[str, ...] = ACTIVATIONS
    losses: tuple[str, ...] = tuple(LOSSES)
    optimizers: tuple[str, ...] = tuple(OPTIMIZERS)
    dtypes: tuple[str, ...] = DTYPES
    penalties: bool = True

    def lacking(
        self, network: Network, loss: Loss | None = None, optimizer: Optimizer | None = None
    ) -> list[str]:
        """What running this network, or training it, needs beyond these capabilities."""
        needs = [(layer.activation, self.activations) for layer in network.layers]
        needs.append((network.dtype.type.__name__, self.dtypes))
        if loss and optimizer:
            needs += [(loss.name, self.losses), (optimizer.name, self.optimizers)]
        lacking = sorted({name for name, offered in needs if name not in offered})
        if loss and (loss.l1 or loss.l2) and not self.penalties:
            lacking.append("penalties")
        return lacking


@dataclass(frozen=True)
class Examples:
    """The rows that a trainer learns from. A don't-care cell adds nothing to loss or gradient."""

    rows: Bits  # [N, inputs]
    cells: Cells  # [N, outputs]
    coding: Floats | None = None  # [2, inputs]: what the network sees for a 0 and for a 1

    def __len__(self) -> int:
        return len(self.rows)

    def inputs(self, dtype: DTypeLike, rows: Indices | slice = slice(None)) -> Floats:
        """What the network sees for these rows."""
        if self.coding is None:
            return self.rows[rows].astype(dtype)
        coding = self.coding.astype(dtype)
        return np.asarray(np.where(self.rows[rows], coding[1], coding[0]))


@dataclass(frozen=True)
class Batches:
    """Steps to take: one for each learning rate, each on the next `size` of `rows`.

    The last batch of `rows` may be short. After it, the steps begin again at the first.
    """

    rows: Indices
    size: int
    rates: Floats

    def __iter__(self) -> Iterator[tuple[Indices, float]]:
        batch_count = -(-len(self.rows) // self.size)
        for step, rate in enumerate(self.rates.tolist()):
            start = step % batch_count * self.size
            yield self.rows[start : start + self.size], rate


@dataclass(frozen=True)
class OptimizerState:
    steps: int  # taken so far
    slots: tuple[Floats, ...]  # such as Adam's m and v, each laid out as `Network.parameters`


class Trainer(Protocol):
    """One network in training. Subclass it to inherit `margins` and the context manager."""

    examples: Examples

    @abstractmethod
    def get_network(self) -> Network:
        """The weights now, as a copy that later steps leave alone."""

    @abstractmethod
    def set_network(self, network: Network) -> None:
        """Replace the weights with those of a network of the same shape."""

    @abstractmethod
    def get_state(self) -> OptimizerState: ...

    @abstractmethod
    def set_state(self, state: OptimizerState) -> None: ...

    @abstractmethod
    def forward(self, rows: Indices) -> Floats:
        """The values [len(rows), outputs] for these examples."""

    @abstractmethod
    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        """This batch's loss and its gradient, reduced and penalised as the optimizer sees it."""

    @abstractmethod
    def apply(self, gradient: Floats, rate: float) -> None:
        """Take one optimizer step on a given gradient."""

    @abstractmethod
    def step(self, batches: Batches) -> Floats:
        """Take the steps, and return each batch's loss from before its step."""

    def margins(self, rows: Indices) -> Floats:
        """For each example, its worst output's distance from 0, negative on the wrong side."""
        values, cells = self.forward(rows), self.examples.cells[rows]
        signed = np.where(cells == 1, values, -values)
        return np.asarray(signed.min(axis=1, where=cells != DONT_CARE, initial=np.inf))

    def close(self) -> None:
        """Release whatever the trainer holds outside Python."""
        return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Backend(Protocol):
    """A class in the entry-point group `gates.backends`. One instance serves every thread."""

    name: str
    capabilities: Capabilities

    def missing(self) -> str | None:
        """What this machine lacks for the backend and how to get it, or None. Must be quick."""
        return None

    @abstractmethod
    def forward(self, network: Network, rows: Bits) -> Floats:
        """The values [N, outputs], in the network's own type, for rows [N, inputs] of 0 and 1."""

    @abstractmethod
    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer: ...


def require_capable(
    backend: Backend, network: Network, loss: Loss | None = None, optimizer: Optimizer | None = None
) -> None:
    if lacking := backend.capabilities.lacking(network, loss, optimizer):
        raise InputError(f"the {backend.name} backend has no {', '.join(lacking)}", "backend")
