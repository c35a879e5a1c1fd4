"""Names, output columns, hex and expressions."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gates
from gates.arrays import numbers_of
from tests.tables.helpers import columns, parse, refusal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("xor", ["0110"]),
        (" NAND ", ["1110"]),
        ("not", ["10"]),
        ("implies", ["1101"]),
        ("Full Adder", ["01101001", "00010111"]),
        ("majority:3", ["00010111"]),
        ("parity:3", ["01101001"]),
        ("mux:1", ["00110101"]),
        ("decoder:2", ["1000", "0100", "0010", "0001"]),
        ("comparator:1", ["0100", "1001", "0010"]),
        ("01-0", ["01-0"]),
        ("-110", ["-110"]),
        ("x110", ["-110"]),
        ("Xx1x,0001", ["--1-", "0001"]),
        ("0110 1001", ["01101001"]),
        ("0xE8", ["00010111"]),
        ("0x2", ["0010"]),
        ("0x96,0xe8", ["01101001", "00010111"]),
        ("a & !b", ["0010"]),
        ("not a or b", ["1101"]),
        ("A AND B", ["0001"]),
        ("a'*b + a*b'", ["0110"]),
        ("¬p ∨ q", ["1101"]),
        ("p -> q", ["1101"]),
        ("p <-> q", ["1001"]),
        ("a | b & c", ["00011111"]),
        ("a | b ^ c", ["01101111"]),
        ("a ^ b & c", ["00011110"]),
        ("order & nota & 1", ["0001"]),
        ("x1 | 0", ["01"]),
        ("s = a ^ b ^ c; carry = a&b | c&(a^b)", ["01101001", "00010111"]),
        ("# 1.5 adders\nt = a nand b\n\nu = !t\n", ["1110", "0001"]),
    ],
)
def test_typed_form(text, expected):
    assert columns(gates.read_table(text)) == expected


@pytest.mark.parametrize(("family", "operation"), [("adder", "__add__"), ("multiplier", "__mul__")])
def test_arithmetic_families(family, operation):
    table = gates.read_table(f"{family}:3")
    a, b = numbers_of(table.rows[:, :3]), numbers_of(table.rows[:, 3:])
    assert (numbers_of(table.cells.view("u1")) == getattr(a, operation)(b)).all()
    assert table.inputs == ("a2", "a1", "a0", "b2", "b1", "b0")


def test_seven_segment():
    table = gates.read_table("seven-segment")
    assert table.ones == [8, 8, 9, 7, 4, 6, 7]
    assert table.dont_cares == [6] * 7


def test_expression_names_and_order():
    table = parse("out = b & !a")
    assert (table.inputs, table.outputs, columns(table)) == (("b", "a"), ("out",), ["0010"])
    assert columns(parse("b & !a", inputs="a,b,unused")) == ["00110000"]
    assert "'b'" in refusal("b & a", inputs="a")


EXPRESSIONS = st.recursive(
    st.sampled_from("abcd"),
    lambda inner: (
        inner.map("({})".format)
        | inner.map("~{}".format)
        | st.tuples(inner, st.sampled_from("&|^"), inner).map(" ".join)
    ),
)


@given(EXPRESSIONS)
def test_expressions_agree_with_python(text):
    rows = itertools.product((0, 1), repeat=4)
    expected = "".join(str(eval(text, dict(zip("abcd", row, strict=True))) & 1) for row in rows)
    assert columns(parse(text, "expr", inputs="a,b,c,d")) == [expected]


def test_long_chains_need_no_recursion():
    assert columns(parse("a" + "^b" * 20_001)) == ["0110"]
    assert columns(parse("!" * 20_001 + "a")) == ["10"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("xorr", "did you mean xor?"),
        ("adder", "needs a size"),
        ("adder:0", "needs a size"),
        ("not:2", "takes no size"),
        ("011", "this has 3"),
        ("0110,01", "column 2 has 2"),
        ("0xEG", "'G' is not a hex digit"),
        ("a & ", "ends too soon"),
        ("y = a b", "character 7: did not expect 'b'"),
        ("a & $", "character 5: '$'"),
        ("a -> b -> c", "did not expect '->'"),
        ("y = y & a", "'y' is used before"),
        ("y = a; y = b", "two outputs"),
        ("y = 1", "no inputs"),
        ("y = __import__('os')", "did not expect '('"),
        ("", "empty"),
    ],
)
def test_typed_mistake(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "parity:21",
        "adder:999999999",
        "mux:5",
        "mux:64",
        "decoder:11",
        "01," * 1025,
        "(" * 101 + "a" + ")" * 101,
        "a&" * 2**15 + "a",
        "&".join(f"v{index}" for index in range(21)),
    ],
    ids=lambda text: text[:16],
)
def test_typed_limit(text):
    assert "limit" in refusal(text, error=gates.LimitError)


def test_a_typed_form_wins_over_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("xor", "R&D (1).csv"):
        (tmp_path / name).write_text("a,y\n0,1\n1,0\n")
    assert columns(gates.read_table("xor")) == ["0110"]
    assert columns(gates.read_table("./xor")) == ["10"]
    assert columns(gates.read_table("R&D (1).csv")) == ["10"]
    assert "is not a gate" in refusal("./xor")
