"""A recipe: everything about a training run, as frozen data that any backend can follow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np

from gates.arrays import DONT_CARE, as_text
from gates.errors import InputError, quoted, require_one_of
from gates.limits import MAX_STEPS, check_limit
from gates.network import ACTIVATIONS, DTYPES, LEAKY_SLOPE, check_network_size
from gates.tables import TruthTable

# Each loss, with the output activations on which it is defined.
LOSSES = {
    "squared-error": ACTIVATIONS,
    "half-squared-error": ACTIVATIONS,
    "mean-squared-error": ACTIVATIONS,
    "binary-cross-entropy": ("sigmoid",),
    "categorical-cross-entropy": ("softmax",),
    "squared-hinge": ("identity",),
    "nll-2016": ACTIVATIONS,
}
# Each optimizer, with its usual learning rate.
OPTIMIZERS = {
    "sgd": 0.5,
    "nesterov": 0.1,
    "adam": 0.05,
    "adamax": 0.05,
    "adagrad": 0.3,
    "rmsprop": 0.02,
}
STARTS = ("glorot", "he", "uniform", "uniform-2016", "zeros", "given")
MAX_SEED = 2**63 - 1

Matrix = tuple[tuple[float, ...], ...]


def _require(holds: bool, field: str, rule: str) -> None:
    if not holds:
        raise InputError(f"{field} must be {rule}", field)


def check_seed(seed: int) -> None:
    valid = isinstance(seed, int | np.integer) and 0 <= seed <= MAX_SEED
    _require(valid, "seed", "a whole number from 0 to 2^63 - 1")


@dataclass(frozen=True)
class Loss:
    """What training descends: a sum over a batch's cells, plus penalties on the weights."""

    name: str = "binary-cross-entropy"
    reduction: str = "mean"  # "mean" divides by the batch's rows; "sum" does not
    l1: float = 0.0  # adds l1·Σ|w|, biases apart
    l2: float = 0.0  # adds l2·Σw²/2, biases apart

    def __post_init__(self) -> None:
        require_one_of(self.name, LOSSES, "loss.name")
        require_one_of(self.reduction, ("mean", "sum"), "loss.reduction")
        for name in ("l1", "l2"):
            _require(0 <= getattr(self, name) < math.inf, f"loss.{name}", "0 or more")


@dataclass(frozen=True)
class Optimizer:
    """An update rule. A setting left as None takes that rule's usual value."""

    name: str = "adam"
    learning_rate: float | None = None
    momentum: float = 0.9  # nesterov
    beta1: float = 0.9  # adam, adamax
    beta2: float = 0.999  # adam, adamax
    rho: float = 0.95  # rmsprop
    epsilon: float | None = None  # adam, adagrad, rmsprop

    def __post_init__(self) -> None:
        require_one_of(self.name, OPTIMIZERS, "optimizer.name")
        _require(0 < self.rate < math.inf, "optimizer.learning_rate", "above 0")
        _require(0 < self.eps < math.inf, "optimizer.epsilon", "above 0")
        for name in ("momentum", "beta1", "beta2", "rho"):
            _require(0 <= getattr(self, name) < 1, f"optimizer.{name}", "at least 0 and below 1")

    @property
    def rate(self) -> float:
        return OPTIMIZERS[self.name] if self.learning_rate is None else self.learning_rate

    @property
    def eps(self) -> float:
        usual = 1e-6 if self.name == "adagrad" else 1e-8
        return usual if self.epsilon is None else self.epsilon


@dataclass(frozen=True)
class Start:
    """The first weights. Biases start at 0 unless they are given."""

    name: str = "glorot"
    low: float = -1.0  # uniform, uniform-2016
    high: float = 1.0
    weights: tuple[Matrix, ...] = ()  # given: [inputs][units] for each layer
    biases: Matrix = ()  # given: [units] for each layer

    def __post_init__(self) -> None:
        require_one_of(self.name, STARTS, "start.name")
        _require(0 < self.high - self.low < math.inf, "start.high", "above start.low, and finite")
        try:  # from lists or arrays to tuples, so that a recipe hashes and compares
            weights = tuple(_as_matrix(matrix) for matrix in self.weights)
            biases = _as_matrix(self.biases)
        except (TypeError, ValueError):
            raise InputError(
                "start.weights must hold a matrix of finite numbers for each layer, "
                "and start.biases a vector",
                "start.weights",
            ) from None
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "biases", biases)
        _require(self.name != "given" or bool(weights), "start.weights", "set for a given start")

    def fits(self, widths: list[int]) -> bool:
        """Whether the given weights and biases suit a network of these widths."""
        return (
            [len(matrix) for matrix in self.weights] == widths[:-1]
            and [set(map(len, matrix)) for matrix in self.weights] == [{w} for w in widths[1:]]
            and [len(vector) for vector in self.biases] in ([], widths[1:])
        )


def _as_matrix(rows: Any) -> Matrix:
    return tuple(tuple(map(float, np.asarray_chkfinite(row, float))) for row in rows)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Followed to the letter, so it may end inexact. The table sets the outer widths."""

    hidden: tuple[int, ...] = (8,)
    activation: str | tuple[str, ...] = "tanh"  # for every hidden layer, or one for each
    output_activation: str = "sigmoid"
    leaky_slope: float = LEAKY_SLOPE
    biases: bool = True
    loss: Loss = field(default_factory=Loss)
    optimizer: Optimizer = field(default_factory=Optimizer)
    start: Start = field(default_factory=Start)
    seed: int = 0
    steps: int = 1000
    batch_size: int | None = None  # None takes every row in each step
    dtype: str = "float64"
    patience: int = 100  # with a validation table: the steps to wait for a lower loss on it

    def __post_init__(self) -> None:
        # A name alone stands for a part with its usual settings, and a list for a tuple.
        for name, part in _PARTS.items():
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, part(getattr(self, name)))
        object.__setattr__(self, "hidden", tuple(self.hidden))
        if not isinstance(self.activation, str):
            object.__setattr__(self, "activation", tuple(self.activation))

        _require(all(units >= 1 for units in self.hidden), "hidden", "1 or more units a layer")
        check_network_size([1, *self.hidden, 1], "hidden")
        one_each = len(self.activations) == len(self.hidden) + 1
        _require(one_each, "activation", "one name, or one for each hidden layer")
        require_one_of(self.output_activation, ACTIVATIONS, "output_activation")
        for activation in self.activations:
            require_one_of(activation, ACTIVATIONS, "activation")
        require_one_of(self.dtype, DTYPES, "dtype")
        _require(0 <= self.leaky_slope <= 1, "leaky_slope", "from 0 to 1")
        _require(self.steps >= 0, "steps", "0 or more")
        check_limit(self.steps, MAX_STEPS, "steps", "steps")
        _require(self.batch_size is None or self.batch_size >= 1, "batch_size", "1 or more")
        _require(self.patience >= 1, "patience", "1 or more")
        check_seed(self.seed)

    @property
    def activations(self) -> tuple[str, ...]:
        """Of every layer, the output's last."""
        if isinstance(self.activation, str):
            return (*[self.activation] * len(self.hidden), self.output_activation)
        return (*self.activation, self.output_activation)

    def widths(self, table: TruthTable) -> list[int]:
        return [len(table.inputs), *self.hidden, len(table.outputs)]

    def override(self, changes: Mapping[str, Any]) -> Self:
        """Change any fields, as in `{"steps": 500, "optimizer.learning_rate": 0.1}`.

        Parts may also be nested mappings, as TOML gives them, and numbers may be text. Naming
        another optimizer leaves the learning rate as it was, unless that was None.
        """
        fields = msgspec.to_builtins(self)
        for path, value in _flattened(changes).items():
            *parts, name = (f"{path}.name" if path in _PARTS else path).split(".")
            owner = fields.get(parts[0]) if len(parts) == 1 else None if parts else fields
            if not isinstance(owner, dict) or name not in owner:
                raise InputError(f"a recipe has no field {quoted(path)}", path)
            owner[name] = value
        try:
            return msgspec.convert(fields, type(self), strict=False)
        except msgspec.ValidationError as error:
            raise error.__cause__ or InputError(f"in the recipe: {error}", "recipe") from None

    def check(self, table: TruthTable) -> None:
        """Refuse, with the reason, a recipe that cannot learn this table at all."""
        widths = self.widths(table)
        check_network_size(widths, "hidden")
        if self.output_activation not in LOSSES[self.loss.name]:
            raise InputError(
                f"{self.loss.name} needs a {LOSSES[self.loss.name][0]} output, "
                f"not {self.output_activation}",
                "output_activation",
            )
        if ("softmax", 1) in zip(self.activations, widths[1:], strict=True):
            raise InputError(
                "a softmax over one unit is always 1, so it cannot learn; use sigmoid",
                "output_activation",
            )
        differentiated = self.activations[: -1 if self.loss.name == "nll-2016" else None]
        if "step" in differentiated:
            raise InputError(
                "a step has no gradient, so it learns only as the output, with the nll-2016 loss",
                "activation",
            )
        if self.output_activation == "softmax":
            _require_one_hot(table)
        if self.start.name == "given" and not self.start.fits(widths):
            raise InputError(f"the given weights do not fit a network of {widths}", "start.weights")


_PARTS = {"loss": Loss, "optimizer": Optimizer, "start": Start}


def _flattened(changes: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in changes.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def _require_one_hot(table: TruthTable) -> None:
    open_cells = table.cells == DONT_CARE
    one_hot = ((table.cells == 1).sum(axis=1) == 1) & ~open_cells.any(axis=1)
    if not (usable := one_hot | open_cells.all(axis=1)).all():
        first = [usable.argmin()]
        [row], [cells] = as_text(table.rows[first]), as_text(table.cells[first])
        raise InputError(
            "a softmax output needs a one-hot table, with one 1 and no don't-care in each row, "
            f"but row {quoted(row)} has {quoted(cells)}",
            "output_activation",
        )
