from dataclasses import replace

import pytest

import gates
from gates.parity import compare_models
from gates.testing import assert_model_parity


def trained(table, seed=0):
    return gates.train(table, recipe=gates.Recipe(steps=200), seed=seed)


def test_two_trainings_give_the_same_bits_but_not_the_same_values():
    first, second = trained("xor", 0), trained("xor", 1)
    assert assert_model_parity(first, second).max_difference > 0
    assert compare_models(first, second, tolerance=1e-9).mismatches[0].quantity == "outputs"
    assert assert_model_parity(first, replace(first), tolerance=0).max_difference == 0


def test_a_different_bit_is_named():
    [mismatch] = compare_models(trained("xor"), trained("or")).mismatches
    assert (mismatch.place, mismatch.values) == ("row 11, output 'y'", (0, 1))


def test_only_a_cell_that_neither_table_specifies_may_differ():
    open_ended = gates.read_table("011-")
    xor, either = (replace(trained(gate), table=open_ended) for gate in ("xor", "or"))
    assert compare_models(xor, either, tolerance=0.1).passed
    assert not compare_models(xor, trained("or")).passed


def test_rows_that_only_one_table_lists_count():
    partial = gates.TruthTable.from_arrays([[0, 0], [0, 1]], [0, 1])
    parity = compare_models(replace(trained("xor"), table=partial), trained("or"))
    assert (parity.rows, parity.passed) == (4, False)


def test_models_of_different_columns_are_refused():
    with pytest.raises(gates.InputError, match="different columns"):
        compare_models(trained("xor"), trained("majority:3"))
