import numpy as np
import pytest

import gates
from gates import DONT_CARE, InputError, TruthTable
from gates.scoring import Tally


@pytest.fixture(scope="module")
def model():
    """It gives y = a and z = 0, and saw only the rows 00 and 10, with z open on the second."""
    table = TruthTable.from_arrays(
        [[0, 0], [1, 0]], [[0, 0], [1, DONT_CARE]], inputs=["a", "b"], outputs=["y", "z"]
    )
    return gates.import_arrays(
        [np.array([[8.0, 0], [0, 0]]), np.array([-4.0, -4])], ["sigmoid"], table
    )


def test_columns_match_by_name_and_unseen_cells_count_apart(model):
    # y = a xor b and z = a, with both sides in the other order.
    table = TruthTable.from_arrays(
        None, [[0, 0], [1, 1], [0, 1], [1, 0]], inputs=["b", "a"], outputs=["z", "y"]
    )
    score = gates.score(model, table)
    assert score.seen == Tally(rows=2, wrong_rows=0, cells=3, wrong_cells=0)
    assert score.unseen == Tally(rows=3, wrong_rows=3, cells=5, wrong_cells=4)
    assert score.overall.accuracy == 0.5


def test_missing_columns_are_named(model):
    with pytest.raises(InputError, match="lacks the model's inputs 'b'"):
        gates.score(model, "not")
    with pytest.raises(InputError, match="none of the outputs 'y' and 'z'"):
        gates.score(model, "half-adder")


def test_the_command_reports_it(model, cli):
    gates.save_model(model, cli.folder / "model.gates")
    report = cli.json("score", "model.gates", "or")
    assert (report["accuracy"], report["unseen"]["accuracy"]) == (0.75, 0.5)
    assert "75.00%" in cli("score", "model.gates", "or").stdout
