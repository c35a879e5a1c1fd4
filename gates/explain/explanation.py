"""An explanation: the findings about a model, which the terminal, JSON and the page all show."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gates.arrays import Floats
from gates.drawing import check_destination
from gates.explain.dependence import Dependence, measure_dependence
from gates.explain.diagnosis import Diagnosis, diagnose
from gates.explain.outputs import Output, describe_outputs
from gates.explain.rows import Row, examine, rows_to_show
from gates.files import PathLike, write_file
from gates.model import Model
from gates.words import counted, describe_recipe, listed, shortened


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    model: Model
    rows: tuple[Row, ...]  # the wrong ones first
    examined_rows: int  # that `rows` were chosen from
    outputs: tuple[Output, ...]
    dependence: Dependence
    diagnoses: tuple[Diagnosis, ...]

    def __repr__(self) -> str:
        causes = "".join(f"; {diagnosis.title}" for diagnosis in self.diagnoses)
        return f"<Explanation: {self.verdict.rstrip('.')}{causes}>"

    @property
    def subject(self) -> str:
        outputs, inputs = (
            listed([shortened(name, 24) for name in names], 4)
            for names in (self.model.outputs, self.model.inputs)
        )
        return f"A network for {outputs}, from {inputs}"

    @property
    def verdict(self) -> str:
        rows = counted(len(self.model.table), "row")
        if self.model.exact:
            return f"Exact: right on all {rows}."
        return f"Not exact: wrong on {self.model.wrong_rows:,} of {rows}."

    @property
    def making(self) -> str:
        """How the model was made, in a sentence."""
        origin = self.model.origin
        if origin.outcome == "imported":
            return "Imported from another program."
        how = "the solver"
        if origin.recipe:
            name = f"the {origin.preset} preset" if origin.preset else "a recipe"
            how = f"{name} ({describe_recipe(origin.recipe)})"
        return f"Made by {how} in {counted(origin.steps, 'step')} on {origin.backend}."

    @property
    def row_choice(self) -> str:
        """Which rows are shown, in a sentence."""
        total, exact = len(self.model.table), self.model.exact
        if len(self.rows) == total:
            return "Every row." if exact else "Every row, the wrong ones first."
        among = f"all {total:,}"
        if self.examined_rows < total:
            among = f"a sample of {self.examined_rows:,} of the {total:,}"
        kind = "least certain" if exact else "worst"
        return f"The {len(self.rows)} {kind} rows among {among}."

    @property
    def separability(self) -> str:
        """How many outputs are linearly separable, in a sentence."""
        if len(self.outputs) == 1:
            return {
                True: "The output is linearly separable.",
                False: "The output is not linearly separable.",
                None: "Whether the output is linearly separable is undecided.",
            }[self.outputs[0].separable]
        verdicts = [output.separable for output in self.outputs]
        words = {True: "linearly separable", False: "not linearly separable", None: "undecided"}
        if len(set(verdicts)) == 1:
            return f"All {len(verdicts):,} outputs are {words[verdicts[0]]}."
        counts = [
            f"{count:,} {'is' if count == 1 else 'are'} {text}"
            for verdict, text in words.items()
            if (count := verdicts.count(verdict))
        ]
        return f"Of {len(verdicts):,} outputs, {listed(counts)}."

    @property
    def dependence_method(self) -> str:
        """What the influences mean and where they were measured."""
        total, measured = len(self.model.table), self.dependence.rows
        text = "The share of rows on which flipping one input changes the network's bit."
        if measured < total:
            text += (
                f" Measured on {measured:,} of the {total:,} rows, so a rare effect can be missed."
            )
        idle = np.flatnonzero(~self.dependence.influence.any(axis=1))
        if len(idle):
            text += f" No effect found: {listed([self.model.inputs[place] for place in idle])}."
        return text

    @np.errstate(all="ignore")
    def hidden_activations(self) -> list[Floats]:
        """[len(rows), units] for each hidden layer."""
        return self.model.hidden_activations([row.inputs for row in self.rows])

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data, ready for JSON."""
        return {
            "exact": self.model.exact,
            "wrong_rows": self.model.wrong_rows,
            "margin": self.model.verification.margin,
            "layers": self.model.layers,
            "table_rows": len(self.model.table),
            "examined_rows": self.examined_rows,
            "dependence_rows": self.dependence.rows,
            "rows": [asdict(row) | {"certainty": row.certainty} for row in self.rows],
            "outputs": [asdict(output) for output in self.outputs],
            "diagnoses": [asdict(diagnosis) for diagnosis in self.diagnoses],
        }

    def to_html(self) -> str:
        """One page that needs no other file."""
        from gates.drawing.pages import document
        from gates.explain.page import sheet

        return document(self.subject, sheet(self))

    def save(self, path: PathLike) -> None:
        """Write the page, as `.html`."""
        check_destination(path, ".html")
        write_file(path, self.to_html().encode())

    def _repr_html_(self) -> str:
        from gates.explain.page import sheet

        return str(sheet(self))


@np.errstate(all="ignore")  # a network that diverged may overflow
def explain_model(model: Model) -> Explanation:
    """Find out why `model` works or fails. The work is bounded, however large the model is."""
    sample, dependence = examine(model), measure_dependence(model)
    outputs = describe_outputs(model.table, dependence.influence)
    return Explanation(
        model,
        rows_to_show(model, sample),
        len(sample.places),
        outputs,
        dependence,
        diagnose(model, sample, outputs),
    )
