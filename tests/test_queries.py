import numpy as np
import pytest

import gates
from gates.arrays import as_text
from gates.queries import parse_row_file, parse_rows, read_rows, specified_cells, standings
from tests.service.support import serving
from tests.tables.helpers import FORMATS_FOLDER, workbook

INPUTS = ("a", "b", "c")


@pytest.mark.parametrize(
    "query",
    [
        ["011", "100"],
        np.array([[0, 1, 1], [1, 0, 0]]),
        ["a=0", "b=1", "c=1", "c=0", "b=0", "a=1"],
        ["c=yes b=T a=0", "A=1, B=0, C=0"],
        ["011", "a=1,b=0", "c=0"],
        [{"a": 0, "b": True, "c": 1.0}, {"c": "N", "b": np.False_, "a": np.int8(1)}],
    ],
)
def test_ways_to_give_rows(query):
    assert as_text(parse_rows(query, INPUTS)) == ["011", "100"]


@pytest.mark.parametrize(
    ("inputs", "query"),
    [
        (INPUTS, "011"),
        (INPUTS, {"a": 0, "b": 1, "c": 1}),
        (("a", "A", "b"), "A=1 a=0 B=1"),
        (("s1", "s0", "go"), "go=1 s=01"),
        (("Has coupon", "age >= 18", "x=y"), "Has coupon=N age >= 18=Y x=y=1"),
    ],
)
def test_one_row(inputs, query):
    assert as_text(parse_rows(query, inputs)) == ["011"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (["01"], "row 1 is '01'"),
        (["a=1", "b=0"], "row 1 has no value for 'c'"),
        (["000", "a=1", "111"], "row 2 has no value for 'b', 'c'"),
        ([{"a": 1}, {"b": 0, "c": 0}], "row 1 has no value"),
        (["a=1 b=0 a=0"], "gives 'a' twice"),
        (["a=1 b=0 d=0"], "no input 'd'; the inputs are 'a', 'b', 'c'"),
        (["a=x b=0 c=0"], "'a' is 'x'; it must be 0 or 1"),
        (["a=1 b=0 c="], "'c=' is not NAME=VALUE"),
    ],
)
def test_bad_rows(query, message):
    with pytest.raises(gates.InputError, match=message) as caught:
        parse_rows(query, INPUTS)
    assert caught.value.field == "rows"


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n1,0,0\n0,1,1\n1,0,0\n",
        "Orders\n\nWho;City;Total;C;B;A;y\nAda;Oslo;12;N;N;Y;1\nBo;Rome;7;Y;Y;N;\nCy;Oslo;3;N;N;Y;0\n",
        "A,a,b,c\n0,1,0,0\n1,0,1,1\n0,1,0,0\n",
        "100\n011\n100\n",
        "1 0 0\n0 1 1\n1 0 0\n",
        "a=1 b=0 c=0\nc=1 b=1 a=0\n\na=1 b=0 c=0\n",
        workbook(Rows=[["c", "b", "a"], [0, 0, 1], [1, 1, 0], [False, False, True]]),
    ],
    ids=range(7),
)
def test_a_file_of_rows_keeps_its_order_and_repeats(content):
    assert as_text(parse_row_file(content, INPUTS)) == ["100", "011", "100"]


def test_a_tables_own_file_serves_as_rows():
    table = gates.read_table(path := FORMATS_FOLDER / "bus.csv")
    assert np.array_equal(read_rows(path, table.inputs), table.rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,d\n0,1,1\n", "no column for 'c'"),
        ("a,b,c\n0,1,1\n0,,1\n", "line 3, column 'b' is blank"),
        ("a,b,c\n0,1,1\n0,x,1\n", "line 3, column 'b' is 'x'"),
        ("a,b,c,a\n0,1,1,1\n", "two columns are named 'a'"),
        ("0,1\n1,1\n", "needs 3 inputs, not 2"),
        ("011\n01\n110\n", "line 2"),
        ("011\n110\nabc\n", "line 3"),
        ("a,b,c\n0,1,1\nmaybe,maybe,maybe\n", "line 3"),
    ],
)
def test_bad_file_of_rows(content, message):
    with pytest.raises(gates.InputError, match=message):
        parse_row_file(content, INPUTS)


def test_what_the_table_said():
    table = gates.TruthTable.from_arrays([[0, 0], [0, 1]], [[0, 1], [1, -1]])
    rows = parse_rows(["01", "11", "00"], table.inputs)
    assert standings(table, rows) == ["dont-care", "absent", "specified"]
    assert as_text(specified_cells(table, rows)) == ["1-", "--", "01"]


@pytest.fixture(scope="module")
def model():
    cells = [[0, 1], [1, -1], [-1, -1]]
    return gates.train(gates.TruthTable.from_arrays([[0, 0], [0, 1], [1, 0]], cells))


def test_predict_by_name_and_from_a_file(cli, model):
    gates.save_model(model, cli.folder / "m.gates")
    named = cli("predict", "m.gates", "b=0", "a=0", "a=0,b=1", "a=1 b=0", "a=1 b=1").stdout
    _, specified, partly, wholly, absent = named.splitlines()
    assert specified.startswith("a=0 b=0  y0=0 y1=1")
    assert "guess" not in specified
    assert partly.endswith("a guess for y1: a don't-care on this row")
    assert wholly.endswith("this row is a don't-care")
    assert absent.endswith("absent from the table")

    found = cli.json("predict", "m.gates", "--file", "-", input="b,a\n1,1\n0,0\n")
    assert (found["rows"], found["bits"][1]) == (["11", "00"], "01")
    assert (found["standing"], found["specified"]) == (["absent", "specified"], ["--", "01"])
    assert "--file" in cli("predict", "m.gates", status=2).stderr


def test_a_server_answers_as_the_file_does(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("c,b,a\n0,0,0\n1,0,1\n1,1,1\n")
    with serving(tmp_path) as server:
        there = ("--server", server.address)
        cli("train", FORMATS_FOLDER / "partial.csv", *there, "--name", "m", "--out", "m.gates")
        remote = cli.json("predict", "m", "--file", "rows.csv", *there)
    assert remote == cli.json("predict", "m.gates", "--file", "rows.csv")
    assert remote["standing"] == ["specified", "dont-care", "absent"]
