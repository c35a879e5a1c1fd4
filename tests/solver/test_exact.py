import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gates
from gates import DONT_CARE, TruthTable
from tests.solver.checks import assert_exact_anywhere, random_samples, random_table


def assert_learned(table, **options):
    model = gates.train(table, **options)
    assert (model.exact, model.patched_rows, model.origin.outcome) == (True, 0, "learned")
    assert_exact_anywhere(model)
    return model


def test_xor_gets_at_most_8_units_on_every_seed():
    table = gates.read_table("xor")
    assert max(assert_learned(table, seed=seed).hidden_units for seed in range(1000)) <= 8


@given(
    st.tuples(st.sampled_from([2, 4, 8, 32, 128]), st.integers(1, 5)).flatmap(
        lambda shape: arrays(np.int8, shape, elements=st.integers(DONT_CARE, 1))
    )
)
def test_any_small_table_is_learned(cells):
    assert_learned(TruthTable.from_arrays(None, cells))


@pytest.mark.parametrize("folder", ["espresso/*.pla", "iwls2022/*.truth"])
def test_the_corpus_is_learned(corpus, folder):
    files = sorted(corpus.glob(folder))
    assert len(files) >= 50
    for file in files:
        assert_learned(file)


@pytest.mark.full
@pytest.mark.parametrize("name", ["table5.pla", "mark1.pla"])
def test_wide_corpus_files_are_learned(corpus, name):
    assert_learned(corpus / "espresso-wide" / name)


@pytest.mark.full
@pytest.mark.parametrize("table", ["parity:16", "adder:10", random_table(15)], ids=str)
def test_hard_tables_are_learned(table):
    assert_learned(table)


@pytest.mark.full
def test_an_8_bit_multiplier_is_learned_by_going_deeper():
    # The budget is for slow machines; speed is the benchmark's business.
    model = assert_learned("multiplier:8", time_budget=280)
    assert model.parameter_count < 100_000


@pytest.mark.parametrize(
    "table", ["decoder:8", "and:12", "not", random_samples(500, 1024, 3)], ids=str
)
def test_lopsided_tables_are_learned(table):
    assert_learned(table)


def test_an_output_that_is_all_dont_care_gives_0():
    model = assert_learned("0110,----")
    assert not model.predict(model.table.rows)[:, 1].any()


def test_the_same_seed_gives_the_same_weights_on_any_number_of_threads():
    script = (
        "import gates, hashlib\n"
        "for table, smallest in [('multiplier:5', False), ('multiplier:3', True)]:\n"
        "    model = gates.train(table, seed=7, smallest=smallest)\n"
        "    print(hashlib.sha256(model.network.parameters()).hexdigest())"
    )
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script],
            env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
            stdout=subprocess.PIPE,
        )
        for threads in "14"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert len(first.split()) == 2
    assert first == second


def test_progress_is_reported_and_a_cancel_stops_the_work():
    cancel, reports = threading.Event(), []

    def watch(progress):
        reports.append(progress)
        if progress.wrong_rows:
            cancel.set()

    with pytest.raises(gates.CancelledError):
        gates.train("multiplier:8", progress=watch, cancel=cancel)
    assert reports[-1].rows == 65_536
    assert reports[-1].steps > 0
    assert reports[-1].layers[0] == 16
