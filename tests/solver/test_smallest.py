from itertools import permutations

import numpy as np
import pytest

import gates
from gates import InputError, TruthTable
from gates.arrays import all_rows, bits_of, numbers_of
from tests.solver.checks import assert_exact_anywhere


def smallest(table, **options):
    model = gates.train(table, smallest=True, **options)
    assert (model.exact, model.patched_rows) == (True, 0)
    if model.hidden_units:
        assert [layer.activation for layer in model.network.layers] == ["tanh", "sigmoid"]
        assert_exact_anywhere(model)
    return model


@pytest.mark.parametrize("seed", range(10))
def test_xor_takes_two_units_and_that_is_proved(seed):
    model = smallest("xor", seed=seed)
    assert (model.layers, model.proved_minimal) == ([2, 2, 1], True)


def test_8_bit_parity_takes_five_units_and_that_is_not_proved():
    model = smallest("parity:8")
    assert (model.hidden_units, model.proved_minimal) == (5, False)
    assert "not proved" in model.origin.notes[0]


@pytest.mark.parametrize(
    ("table", "parameters"),
    [("and", [1, 1, -1]), ("majority:3", [1, 1, 1, -1]), ("a & (b | !c)", [2, 1, -1, -1])],
)
def test_a_threshold_function_gets_small_whole_weights(table, parameters):
    model = smallest(table)
    assert model.network.parameters().tolist() == parameters
    assert model.proved_minimal


def classes_of_four_input_functions():
    """One function, and the count, of each class under negating and permuting."""
    cells, rows = bits_of(np.arange(2**16), 16), all_rows(4)
    least = np.arange(2**16)
    for order in permutations(range(4)):
        for flips in range(16):
            moved = numbers_of(cells[:, numbers_of(rows[:, order]) ^ flips])
            least = np.minimum(least, np.minimum(moved, 0xFFFF - moved))
    firsts, counts = np.unique(least, return_counts=True)
    return zip(cells[firsts], counts, strict=True)


@pytest.mark.full
def test_four_input_functions_take_no_hidden_layer_or_at_most_three_units():
    by_units = dict.fromkeys([0, 2, 3], 0)
    for cells, count in classes_of_four_input_functions():
        by_units[smallest(TruthTable.from_arrays(None, cells)).hidden_units] += count
    assert by_units[0] == 1882
    assert sum(by_units.values()) == 2**16


def test_several_outputs_with_dont_cares_share_a_narrow_layer():
    assert smallest("seven-segment").hidden_units <= 4


def test_the_parameter_limit_holds():
    model = gates.train("xor", smallest=True, max_parameters=5)
    assert (model.parameter_count, model.exact) == (5, False)


def test_when_time_runs_out_the_model_is_still_exact():
    model = gates.train("multiplier:6", smallest=True, time_budget=0.3)
    assert (model.exact, model.proved_minimal) == (True, False)


@pytest.mark.parametrize(
    "other", [{"generalize": True}, {"preset": "dl4j-xor"}, {"backend": "dl4j"}]
)
def test_what_it_cannot_be_combined_with_is_refused(other):
    with pytest.raises(InputError, match="smallest"):
        gates.train("xor", smallest=True, **other)
