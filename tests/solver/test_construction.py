import subprocess
import sys

import numpy as np
import pytest

import gates
from gates import DONT_CARE, TruthTable
from gates.backends import get_backend
from gates.solver.construct import plans
from gates.solver.growth import fresh
from gates.solver.problem import with_sigmoid
from tests.solver.checks import assert_exact_anywhere, random_samples, random_table


@pytest.mark.parametrize("hidden", [[5], [5, 4, 3]])
@pytest.mark.parametrize("listed", [slice(None), slice(3, None, 2)])
@pytest.mark.parametrize(("inputs", "outputs"), [(2, 1), (7, 1), (6, 9)])
def test_every_construction_is_exact_and_as_large_as_planned(inputs, outputs, listed, hidden):
    random = np.random.default_rng(0)
    rows = random_table(inputs).rows[listed]
    table = TruthTable.from_arrays(rows, random.integers(DONT_CARE, 2, (len(rows), outputs)))
    network = fresh([inputs, *hidden, outputs], random)
    margins = get_backend().forward(network, table.rows) * (2 * table.cells - 1)
    wrong = np.flatnonzero(((margins < 0.01) & (table.cells != DONT_CARE)).any(axis=1))

    found = plans(network, wrong, table.rows, table.cells)
    assert len(found) == 3
    for plan in found:
        built = with_sigmoid(plan.build())
        assert gates.verify(built, table).exact
        assert built.parameter_count == plan.parameters


@pytest.mark.parametrize(
    "table", ["multiplier:8", random_table(16, 4), random_samples(4000, 40, 30)], ids=str
)
def test_what_is_not_learned_in_time_is_constructed_and_said(table):
    model = gates.train(table, time_budget=0.01)
    assert_exact_anywhere(model, most_rows=2000)
    assert model.origin.outcome == "constructed"
    assert model.patched_rows > 0
    assert f"memorised rather than learned: {model.patched_rows:,}." in model.origin.notes[1]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"construct": False, "time_budget": 0.05}, "turned off"),
        ({"max_parameters": 500}, "limit for this table is 500"),
    ],
)
def test_without_construction_the_best_network_is_marked_inexact(options, reason):
    model = gates.train("multiplier:7", **options)
    wrong = (model.predict(model.table.rows) != model.table.cells).any(axis=1)
    assert (model.exact, model.patched_rows) == (False, 0)
    assert model.wrong_rows == wrong.sum()
    assert int(model.verification.first_wrong[0].inputs, 2) == wrong.argmax()
    assert reason in model.origin.notes[1]
    assert model.parameter_count <= options.get("max_parameters", np.inf)


@pytest.mark.full
def test_the_most_listed_rows_that_are_promised_end_exact():
    assert gates.train(random_samples(16_384, 1024, 1024), time_budget=1).exact


@pytest.mark.full
def test_a_random_table_at_the_row_limit_gives_up_by_itself_and_ends_exact_in_2_gb():
    script = (
        "import gates, numpy, resource\n"
        "cells = numpy.random.default_rng(0).integers(0, 2, (2**20, 2))\n"
        "model = gates.train(gates.TruthTable.from_arrays(None, cells), time_budget=280)\n"
        "print(model.exact, model.origin.notes, resource.getrusage(0).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.startswith("True")
    assert "getting nowhere" in printed
    assert int(printed.split()[-1]) * (1 if sys.platform == "darwin" else 1024) < 2e9
