import numpy as np
import pytest

import gates
from gates import DONT_CARE, TruthTable
from gates.arrays import all_rows
from gates.backends import get_backend
from gates.estimate import estimate
from gates.solver.generalize.committee import averaged
from gates.solver.generalize.terms import on_inputs, term_values
from gates.solver.growth import fresh
from tests.solver.checks import assert_exact_anywhere, random_samples


def sampled(function, rows, inputs, seed=0):
    bits = np.random.default_rng(seed).integers(0, 2, (rows, inputs))
    return TruthTable.from_arrays(bits, function(bits.T))


def needle(x):
    return x[3] ^ x[41] ^ x[77]


@pytest.fixture(scope="module")
def found_needle():
    return gates.train(sampled(needle, 600, 100), generalize=True)


def test_an_xor_among_irrelevant_inputs_is_found(found_needle):
    assert_exact_anywhere(found_needle)
    assert found_needle.patched_rows == 0
    assert gates.score(found_needle, sampled(needle, 2000, 100, seed=1)).unseen.accuracy == 1
    assert found_needle.estimate.learned
    assert found_needle.estimate.rows == 60
    assert 0.9 < found_needle.estimate.low < 1


def test_the_first_fit_does_not_find_it_and_points_to_the_option():
    model = gates.train(sampled(needle, 600, 100))
    assert gates.score(model, sampled(needle, 2000, 100, seed=1)).unseen.accuracy < 0.7
    assert "--generalize" in model.origin.notes[-1]
    assert not gates.train("adder:3").origin.notes


def test_the_result_is_an_ordinary_model(found_needle, tmp_path):
    for name in ("model.gates", "model.onnx", "model.zip"):
        gates.export_model(found_needle, tmp_path / name)
        assert gates.import_model(tmp_path / name, found_needle.table).exact
    assert gates.load_model(tmp_path / "model.gates").estimate == found_needle.estimate


def test_noisy_rows_are_memorised_and_the_rule_is_kept():
    def rule(x):
        return np.column_stack([x[0] & x[5] | x[9], np.full(x.shape[1], DONT_CARE)])

    clean = sampled(rule, 600, 30)
    cells = clean.cells.copy()
    cells[::20, 0] ^= 1
    model = gates.train(TruthTable.from_arrays(clean.rows, cells), generalize=True, time_budget=3)
    fresh_rows = sampled(rule, 2000, 30, seed=1)
    assert_exact_anywhere(model)
    assert 15 <= model.patched_rows <= 60
    assert gates.score(model, fresh_rows).unseen.accuracy > 0.98
    assert not model.predict(fresh_rows.rows)[:, 1].any()


def test_on_random_labels_it_says_that_it_learned_nothing():
    model = gates.train(random_samples(1000, 24), generalize=True, time_budget=2)
    assert model.exact
    assert not model.estimate.learned
    assert any("learned nothing" in note for note in model.origin.notes)


def test_the_held_out_rows_take_no_part():
    """Their labels may be anything, and the network stays the same on every unseen row."""
    table = sampled(needle, 600, 100)
    cells = table.cells.copy()
    cells[np.random.default_rng(0).permutation(600)[:60]] ^= 1
    lied_to = TruthTable.from_arrays(table.rows, cells)
    honest, other = (gates.train(t, generalize=True) for t in (table, lied_to))
    unseen = sampled(needle, 500, 100, seed=1).rows
    assert (other.exact, other.patched_rows, other.estimate.accuracy) == (True, 60, 0)
    np.testing.assert_allclose(other.values(unseen), honest.values(unseen), atol=1e-5)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("xor", "no unseen rows"),
        (random_samples(10, 8), "at least 20 rows"),
        (sampled(lambda x: 0 * x[0] + DONT_CARE, 40, 30), "at least 20 rows"),
    ],
)
def test_with_nothing_to_generalize_from_or_to_it_says_so(table, reason):
    model = gates.train(table, generalize=True)
    assert (model.exact, model.estimate) == (True, None)
    assert reason in model.origin.notes[0]


@pytest.mark.parametrize(("outputs", "together"), [(1, 0), (6, 0), (6, 1)])
@pytest.mark.parametrize("truth", [0.6, 0.97])
def test_the_interval_holds_the_truth_95_times_in_100(truth, outputs, together):
    random, cells = np.random.default_rng(0), np.ones((300, outputs), np.int8)
    held = 0
    for _ in range(1000):
        right = random.random((300, 1 if together else outputs)) < truth
        guess = np.broadcast_to(right, cells.shape).astype(np.uint8)
        measured = estimate(guess, cells, np.zeros(outputs, bool))
        held += measured.low <= truth <= measured.high
    assert 925 <= held <= 975


def test_terms_and_committees_compile_to_the_same_sums():
    random, forward = np.random.default_rng(0), get_backend().forward
    rows = all_rows(9)
    designs = [([(1,), (0, 2, 3, 5, 8), (4, 7)], [6]), ([(2,), (6,)], [5]), ([(0,), (1,)], [4, 3])]
    members, sums = [], []
    for terms, hidden in designs:
        network = fresh([len(terms), *hidden, 2], random)
        members.append(on_inputs(network, terms, 9))
        sums.append(forward(network, term_values(rows, terms)))
    np.testing.assert_allclose(forward(averaged(members), rows), np.mean(sums, axis=0), atol=1e-5)
