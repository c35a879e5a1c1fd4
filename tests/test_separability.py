import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gates
from gates.arrays import DONT_CARE, all_rows
from gates.separability import Conflict, Threshold, separate


def decided(rows, cells):
    """The answer, after checking it in Python's own integers."""
    cells = np.asarray(cells, np.int8)
    answer = separate(rows, cells)
    if isinstance(answer, Threshold):
        fires = rows @ np.array(answer.weights) >= answer.threshold
        assert ((fires == cells) | (cells == DONT_CARE)).all()
        return answer
    assert len(answer.places) <= rows.shape[1] + 2
    assert min(answer.counts) > 0
    totals = {0: 0, 1: 0}
    for place, count in zip(answer.places, answer.counts, strict=True):
        totals[cells[place]] += count * np.array([1, *rows[place].tolist()], object)
    assert totals[0].tolist() == totals[1].tolist()
    return answer


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("and", Threshold((1, 1), 2)),
        ("nor", Threshold((-1, -1), 0)),
        ("majority:5", Threshold((1,) * 5, 3)),
        ("00011111", Threshold((2, 1, 1), 2)),
        ("0000", Threshold((0, 0), 1)),
        ("1111", Threshold((0, 0), 0)),
        ("xor", Conflict((0, 1, 2, 3), (1, 1, 1, 1))),
    ],
)
def test_known_answers(name, expected):
    table = gates.read_table(name)
    assert decided(table.rows, table.cells[:, 0]) == expected


@pytest.mark.parametrize(
    ("inputs", "count"), [(1, 4), (2, 14), (3, 104), pytest.param(4, 1882, marks=pytest.mark.full)]
)
def test_it_finds_the_known_number_of_threshold_functions(inputs, count):
    rows = all_rows(inputs)
    answers = [decided(rows, cells) for cells in itertools.product((0, 1), repeat=len(rows))]
    assert sum(isinstance(answer, Threshold) for answer in answers) == count


def test_an_output_that_only_ever_rises_can_still_conflict():
    rows = all_rows(4)
    a, b, c, d = rows.T
    assert isinstance(decided(rows, a & b | c & d), Conflict)


def test_a_dont_care_frees_xor():
    assert decided(all_rows(2), [0, 1, 1, DONT_CARE]) == Threshold((1, 1), 1)


@given(st.lists(st.sampled_from([0, 1, DONT_CARE]), min_size=32, max_size=32), st.randoms())
def test_any_cells_in_any_order_are_decided(cells, random):
    order = random.sample(range(32), 32)
    in_order = decided(all_rows(5), cells)
    assert type(decided(all_rows(5)[order], np.array(cells)[order])) is type(in_order)


@given(st.lists(st.integers(-40, 40), min_size=9, max_size=9), st.integers(-40, 40))
def test_weights_are_recovered(weights, threshold):
    rows = all_rows(9)
    assert isinstance(decided(rows, rows @ weights >= threshold), Threshold)


def test_one_row_in_65536_is_noticed():
    rows = all_rows(16)
    weights = [2**bit for bit in range(7, -1, -1)]
    cells = rows[:, :8] @ weights > rows[:, 8:] @ weights
    assert decided(rows, cells).weights == (*weights, *(-weight for weight in weights))
    cells[0b10000000_10010000] = True
    assert isinstance(decided(rows[1:], cells[1:]), Conflict)


def test_wide_samples():
    random = np.random.default_rng(0)
    rows = random.integers(2, size=(2000, 48), dtype=np.uint8)
    assert isinstance(decided(rows, rows @ random.normal(size=48) > 0), Threshold)
    conflict = decided(rows, random.integers(2, size=2000))
    assert isinstance(conflict, Conflict)
    assert math.gcd(*conflict.counts) == 1


def test_out_of_time_is_undecided():
    assert separate(all_rows(2)[1:], np.array([1, 1, 0], np.int8), seconds=0) is None
