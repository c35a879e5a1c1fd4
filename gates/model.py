"""A model: a network with its table, how it was made, and its verification."""

from dataclasses import dataclass

from gates.arrays import Bits, Floats
from gates.backends import DEFAULT_BACKEND, Backend, get_backend
from gates.backends.numpy.forward import trace
from gates.backends.protocol import require_capable
from gates.driver import NO_HISTORY, History
from gates.estimate import Estimate
from gates.network import Network
from gates.queries import Query, parse_rows
from gates.recipe import Recipe
from gates.tables import TruthTable
from gates.verification import Verification, to_bits

Rows = Query


@dataclass(frozen=True)
class Origin:
    """How a model was made. Only its verification says whether it is exact.

    `outcome` says why the making ended:
        learned: The solver learned every row.
        constructed: The solver could not learn every row, and constructed the rest.
        stalled: Learning was getting nowhere.
        out-of-time: The time budget ran out.
        completed: The recipe took all its steps.
        stopped-early: The validation loss stopped falling.
        diverged: Training diverged.
        imported: The network was made elsewhere.
    """

    backend: str  # the one that took the steps
    outcome: str
    recipe: Recipe | None = None  # None for the solver
    preset: str | None = None
    seed: int = 0
    steps: int = 0
    seconds: float = 0.0
    patched_rows: int = 0
    notes: tuple[str, ...] = ()  # what the user should know, a sentence each
    cut_short: bool = False  # by the time budget, so another run may give other weights
    aim: str = "exact"  # or "smallest" or "generalize"
    proved_minimal: bool | None = None  # set where the aim was "smallest"
    estimate: Estimate | None = None  # set where the aim was "generalize"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    network: Network
    table: TruthTable
    verification: Verification
    origin: Origin
    history: History = NO_HISTORY

    def __post_init__(self) -> None:
        # The verification is of these very weights.
        for layer in self.network.layers:
            for array in layer.arrays:
                array.flags.writeable = False

    def __repr__(self) -> str:
        verdict = "exact" if self.exact else f"{self.wrong_rows:,} wrong rows"
        return f"<Model {'-'.join(map(str, self.layers))} from {self.backend}: {verdict}>"

    def predict(self, rows: Rows, backend: str | Backend = DEFAULT_BACKEND) -> Bits:
        """Bits [N, outputs] for rows [N, inputs] of 0 and 1, such as `011` or `{"a": 1}`."""
        return to_bits(self.values(rows, backend))

    def values(self, rows: Rows, backend: str | Backend = DEFAULT_BACKEND) -> Floats:
        """The output activations [N, outputs] from which `predict` takes its bits."""
        runner = get_backend(backend)
        require_capable(runner, self.network)
        return runner.forward(self.network, parse_rows(rows, self.inputs))

    def hidden_activations(self, rows: Rows | None = None) -> list[Floats]:
        """[N, units] for each hidden layer, on `rows` or else on the table's rows."""
        bits = self.table.rows if rows is None else parse_rows(rows, self.inputs)
        return [values for _, values in trace(self.network, bits.astype(self.network.dtype))][:-1]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.table.inputs

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.table.outputs

    @property
    def exact(self) -> bool:
        """Whether every specified cell of the table is right."""
        return self.verification.exact

    @property
    def wrong_rows(self) -> int:
        return self.verification.wrong_rows

    @property
    def patched_rows(self) -> int:
        """How many rows are right because they were constructed, not learned."""
        return self.origin.patched_rows

    @property
    def proved_minimal(self) -> bool | None:
        """After `smallest=True`: whether no narrower network exists, or none was found."""
        return self.origin.proved_minimal

    @property
    def estimate(self) -> Estimate | None:
        """After `generalize=True`: how far to trust the model on rows that it never saw."""
        return self.origin.estimate

    @property
    def backend(self) -> str:
        return self.origin.backend

    @property
    def layers(self) -> list[int]:
        """The widths from inputs to outputs, such as `[2, 4, 1]`."""
        return self.network.widths

    @property
    def hidden_units(self) -> int:
        return sum(self.layers[1:-1])

    @property
    def parameter_count(self) -> int:
        return self.network.parameter_count

    @property
    def weights(self) -> list[Floats]:
        """Each layer's weights [inputs, units] and then its biases, as Keras lists them."""
        return [array for layer in self.network.layers for array in layer.arrays]

    @property
    def loss_history(self) -> Floats:
        """The loss as training went on. For a recipe, entry k is the loss after k steps."""
        return self.history.losses
