import pytest

import gates
from tests.tables.helpers import columns, parse, refusal


@pytest.mark.parametrize(
    ("kind", "expected"), [("f", "1000"), ("fd", "10-0"), ("fr", "10--"), ("fdr", "10--")]
)
def test_each_type(kind, expected):
    assert columns(parse(f".i 2\n.o 1\n.type {kind}\n00 1\n01 0\n10 -\n11 ~\n")) == [expected]


def test_too_few_names_are_not_guessed_at():
    table = parse(".i 2\n.o 1\n.ilb q\n.ob f\n11 1\n")
    assert (table.inputs, table.outputs) == (("a", "b"), ("f",))
    assert ".ilb is ignored: it has 1 of 2 names." in table.reading


def test_no_cubes_is_the_constant_zero():
    assert columns(parse(".i 2\n.o 1\n.e\n")) == ["0000"]


def test_a_wide_list_of_samples_keeps_its_rows():
    ones, zeros = "1" * 700, "0" * 700
    table = parse(f".i 700\n.o 1\n.type fr\n{ones} 1\n{zeros} 0\n{ones} 1\n")
    assert table.rows.sum(axis=1).tolist() == [0, 700]
    assert table.cells.tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".i 2\n.o 1\n.type fr\n1- 1\n11 0\n", "lines 4 and 5 disagree"),
        (".mv 3 2 4\n", ".mv describes a table that is not Boolean"),
        (".i 2\n.o 1\n1? 1\n", "line 3: '?'"),
        (".i 2\n.o 1\n1~ 1\n", "line 3: an input"),
        (".i 2\n11 1\n", "before .i and .o"),
    ],
)
def test_pla_mistake(text, message):
    assert message in refusal(text, "pla")


@pytest.mark.parametrize(
    "text",
    [
        ".i 1025\n.o 1\n",
        ".i 2\n.o 1025\n",
        ".i 21\n.o 1\n",
        ".i 20\n.o 65\n",
        f".i 1024\n.o 1\n.type fr\n{'-' * 1024} 1\n",
        f".i 1024\n.o 1\n.type fr\n{'-' * 20}{'0' * 1004} 1\n",
        ".i 20\n.o 1\n" + f"{'-' * 20} 1\n" * 600,
        ".i 16\n.o 1024\n" + f"{'-' * 16} {'1' * 1024}\n" * 300,
    ],
    ids=range(8),
)
def test_a_short_file_cannot_ask_for_much(text):
    assert "limit" in refusal(text, error=gates.LimitError)


def test_truth_files_run_backwards():
    assert columns(parse(b"1000\r\n0010\r\n", "truth")) == ["0001", "0010"]
    assert columns(parse(b"E8\n", "truth")) == ["00010111"]
    assert "'2' is not 0, 1 or -" in refusal(b"0120\n", "truth")


def test_bare_bits_in_a_file_are_never_guessed():
    assert "--format truth" in refusal(b"0010\n")
    assert columns(parse(b"0100\n", "columns")) == ["0100"]


def test_an_option_that_would_change_nothing_is_refused():
    assert "--hit-policy does not apply to a PLA" in refusal(".i 1\n.o 1\n", hit_policy="first")
