"""What there is to say about each output: whether it is separable, and what it depends on."""

import time
from dataclasses import dataclass

import numpy as np

from gates.arrays import Floats, as_text
from gates.separability import Conflict, Threshold, separate
from gates.tables import TruthTable
from gates.words import counted, listed, percent, shortened

HOW_PROOFS_WORK = (
    "The two groups of rows have each input on equally often, so any weights give them the same "
    "total. One group cannot then be all above a threshold, and the other all below it."
)
SHOWN_OUTPUTS = 16
_SECONDS = 3.0  # for the separability of all outputs together
_SHOWN_TERMS, _SHOWN_PROOF_ROWS, _SHOWN_PROOF_INPUTS = 24, 8, 24


@dataclass(frozen=True)
class ProofRow:
    inputs: str
    expected: int
    times: int  # see `Conflict`


@dataclass(frozen=True)
class Output:
    name: str
    separable: bool | None  # None if there was no time to decide
    # If it is, the output is 1 exactly where the weights of the inputs that are on add up to
    # the threshold or more. An input whose weight is 0 is left out.
    weights: dict[str, int] | None
    threshold: int | None
    proof: tuple[ProofRow, ...] | None  # if it is not
    depends_on: dict[str, float]  # each input that has any influence, the strongest first

    @property
    def verdict(self) -> str:
        return {True: "yes", False: "no", None: "undecided"}[self.separable]

    @property
    def has_short_proof(self) -> bool:
        rows = self.proof or ()
        return 0 < len(rows) <= _SHOWN_PROOF_ROWS and len(rows[0].inputs) <= _SHOWN_PROOF_INPUTS

    @property
    def reason(self) -> str:
        """The weights or the proof, in a line."""
        if self.weights:
            return f"1 exactly when {_weighted_sum(self.weights)} ≥ {self.threshold}"
        if self.separable:
            return "always 0" if self.threshold else "always 1"
        if not self.proof:
            return f"not settled in the {_SECONDS:g} s allowed"
        if not self.has_short_proof:
            return f"{counted(len(self.proof), 'row')} prove it; the JSON lists them"
        ones, zeros = (
            " + ".join(_repeated(row) for row in self.proof if row.expected == bit)
            for bit in (1, 0)
        )
        return f"{ones} (output 1) = {zeros} (output 0)"

    @property
    def influences(self) -> str:
        """`depends_on` in a line."""
        shares = [f"{shortened(name, 24)} {percent(s)}" for name, s in self.depends_on.items()]
        return listed(shares) or "none found"


def describe_outputs(table: TruthTable, influence: Floats) -> tuple[Output, ...]:
    deadline, described = time.monotonic() + _SECONDS, []
    for index, name in enumerate(table.outputs):
        cells, shares = table.cells[:, index], influence[:, index]
        # No output may use up all the time of those that follow it.
        seconds = (deadline - time.monotonic()) / min(len(table.outputs) - index, 3)
        answer = separate(table.rows, cells, seconds) if seconds > 0 else None
        strongest = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        depends_on = {table.inputs[place]: float(shares[place]) for place in strongest}
        match answer:
            case Threshold(weights, threshold):
                named = {
                    n: weight for n, weight in zip(table.inputs, weights, strict=True) if weight
                }
                described.append(Output(name, True, named, threshold, None, depends_on))
            case Conflict(places, counts):
                rows, bits = as_text(table.rows[list(places)]), cells[list(places)].tolist()
                proof = tuple(map(ProofRow, rows, bits, counts))
                described.append(Output(name, False, None, None, proof, depends_on))
            case None:
                described.append(Output(name, None, None, None, None, depends_on))
    return tuple(described)


def _repeated(row: ProofRow) -> str:
    return row.inputs if row.times == 1 else f"{row.times}×{row.inputs}"


def _weighted_sum(weights: dict[str, int]) -> str:
    terms = [
        ("- " if weight < 0 else "+ ")
        + ("" if abs(weight) == 1 else f"{abs(weight)}·")
        + shortened(name, 24)
        for name, weight in list(weights.items())[:_SHOWN_TERMS]
    ]
    if len(weights) > len(terms):
        terms.append(f"+ … ({len(weights) - len(terms):,} more)")
    text = " ".join(terms)
    return text[2:] if text[0] == "+" else f"-{text[2:]}"
