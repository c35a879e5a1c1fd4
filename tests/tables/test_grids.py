"""Grids as people save and type them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gates
from gates.tables import FORMATS
from tests.tables.helpers import FORMATS_FOLDER, columns, parse, refusal

BODY = "0,0,0\n0,1,0\n1,0,1\n1,1,0\n"
CLEAN = "a,b,y\n" + BODY


def spelled(zero, one, delimiter=","):
    return CLEAN.translate(str.maketrans({"0": zero, "1": one, ",": delimiter}))


SAME_TABLE = {
    "no last newline": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\r\r\n"),
    "Ctrl-Z": CLEAN + "\x1a",
    "Y/N": spelled("N", "Y"),
    "y/n": spelled("n", "y"),
    "yes/no": spelled("No", "Yes"),
    "H/L": spelled("L", "H", "\t"),
    "German": spelled("FALSCH", "WAHR", ";"),
    "decimals": spelled("0.0", "1.0"),
    "exponents": spelled("0.0e+00", "1E+00"),
    "decimal commas": spelled("0,00", "1,00", ";"),
    "quoted": spelled('"0"', '"1"', ", "),
    "padded": spelled("\xa00         ", "\u200b1"),
    "spaces": spelled("0", "1", "   "),
    "bars": spelled("0", "1", " | "),
    "sep line": "sep=;\n" + spelled("0", "1", ";"),
    "titles": "Lab 3, door lock, second try\nVersion,1\n\n" + CLEAN,
    "comments": "# made by hand, twice\n" + CLEAN.replace("1,0,1", "% odd, this\n#\n1,0,1"),
    "ruled": "a b | y\n----+--\n0 0 | 0\n0 1 | 0\n1 0 | 1\n1 1 | 0\n",
    "dashes": CLEAN.replace("y\n", "y\n-,-,-\n"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "margins": "".join(f",,{line},,\n" for line in CLEAN.split()),
    "footer": CLEAN + "\nExported by the lab on Monday\n",
    "totals": CLEAN + "Total,,1\n",
    "joined exports": CLEAN + CLEAN,
    "marks below": CLEAN.replace("y\n", "y\nI,I,O\n"),
    "merged marks": "Inputs,,Outputs\n" + CLEAN,
    "index": ",a,b,y\n0,0,0,0\n1,0,1,0\n2,1,0,1\n3,1,1,0\n",
    "numbered": "#,a,b,y\n1,0,0,0\n2,0,1,0\n3,1,0,1\n4,1,1,0\n",
    "minterms": "m,a,b,y\n0,0,0,0\n1,0,1,0\n2,1,0,1\n3,1,1,0\n",
    "notes": 'a,b,y,Notes\n0,0,0\n0,1,0,"two\nlines"\n1,0,1,open\n1,1,0,\n',
    "cubes": "a,b,y\n0,*,0\n1,0,1\n1,1,0\n",
    "README": "# Lock\n\n| Option | Use |\n|---|---|\n| `-v` | more |\n\n"
    "**a** | `b` | y\n--- | :-: | ---\n0 | – | 0\n1 | 0 | **1**\n1 | 1 | 0\n",
    "Logisim, translated": "Wahrheitstabelle\nExportiert am Montag\n\na b | y\n~~~~~~~\n"
    "0 - | 0\n1 0 | 1\n1 1 | 0\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_same_table(text):
    table = parse(text.encode())
    assert (table.inputs, table.outputs, columns(table)) == (("a", "b"), ("y",), ["0010"])


@pytest.mark.parametrize(
    "header",
    [
        "X,Y,F",
        "x,y,f",
        "x1,x0,y",
        "Low,High,On",
        "T,H,L",
        "# of doors,b,y",
        "in,b,out",
        "id,no,y",
        "A,B,A∧¬B",
    ],
)
def test_names_that_look_like_something_else(header):
    table = parse(f"{header}\n{BODY}".encode())
    assert ([*table.inputs, *table.outputs], columns(table)) == (header.split(","), ["0010"])


def test_in_and_out_may_be_the_names():
    assert parse("|  in   |  out  |\n|   0   |   1   |\n|   1   |   0   |\n").inputs == ("in",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [("é", "b"), ("Größe", "Tür"), ("¬A", "“€”")])
def test_encodings(encoding, names):
    assert parse(f"{','.join(names)},y\n{BODY}".encode(encoding)).inputs == names


@pytest.mark.parametrize("text", [BODY, "A title\n" + BODY, spelled("F", "T")[6:]])
def test_no_header(text):
    table = parse(text)
    assert columns(table) == ["0010"]
    assert any("no header" in sentence for sentence in table.reading)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0,0,0", "O,0,0"), "line 2, column 'a': cannot read 'O'"),
        (CLEAN.replace("1,1,0", "l1,1,0"), "line 5, column 'a'"),
        ("a,y\nO,1\n1,0\n", "line 2, column 'a'"),
        ("a,b,y\nY,Q,N\nY,Y,N\nN,N,Y\n", "line 2, column 'b'"),
        (CLEAN.replace("0,1,0", "#N/A,1,0"), "line 3, column 'a'"),
        (CLEAN.replace("0,1,0", "0,11,0"), "line 3, column 'b'"),
        (CLEAN.replace("0,1,0", "0,1,2"), "line 3, column 'y'"),
        (CLEAN.replace("0,1,0", "0,1"), "line 3 is too short"),
        (CLEAN.replace("0,1,0", "0,1,0,1"), "line 3 has a cell in column 4"),
        (CLEAN.replace("a,b", "a,a"), "two inputs are named 'a'"),
        ('a,b,y,Notes\n0,0,0,"wide\n0,1,0\n1,0,1,"tall\n', "line 2: a quotation mark"),
        ("ab,y\n0,0\n1,0\n10,1\n11,0\n", "leading zeros"),
        ("Tier,b,y\nGold,0,0\nGold,1,1\nPlain,1,0\n", "cannot read 'Gold'"),
        ("a[3..0] | y\n1f | 1\n", "line 2: '1f' is not 4 bits"),
        (CLEAN + "one,one,one\n", "line 6, column 'a'"),
        ("a,b,y\n", "no rows"),
        ("\n,,\n", "empty"),
    ],
)
def test_mistake_is_named(text, message):
    assert message in refusal(text, "csv", outputs=1)


def test_binary_is_not_text():
    assert "not text" in refusal(CLEAN.encode("utf-16-le"))


@pytest.mark.parametrize(
    ("options", "inputs", "outputs"),
    [
        ({"outputs": 2}, "ab", "yz"),
        ({"outputs": "1"}, "aby", "z"),
        ({"outputs": "Z, y"}, "ab", "zy"),
        ({"inputs": 1}, "a", "byz"),
        ({"inputs": ["y", "z"]}, "yz", "ab"),
        ({"inputs": "b,a", "outputs": "z"}, "ba", "z"),
    ],
)
def test_choosing_columns(options, inputs, outputs):
    table = parse("a,b,y,z\n0,0,0,1\n1,1,1,0\n", **options)
    assert (table.inputs, table.outputs) == (tuple(inputs), tuple(outputs))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": "q"}, "no column is named 'q'; the header has 'a', 'b', 'y'"),
        ({"outputs": 3}, "no column for the inputs"),
        ({"outputs": 4}, "there are 3 columns"),
        ({"outputs": 0}, "1 or more"),
        ({"inputs": "a,y", "outputs": "y"}, "both"),
        ({"sheet": "x"}, "only to workbooks"),
        ({"hit_policy": "last"}, "unique, first, collect"),
    ],
)
def test_bad_option(options, message):
    assert message in refusal(CLEAN, **options)


def test_an_output_left_out_does_not_become_an_input():
    table = parse("a,|,y,z\n0,|,0,1\n1,|,1,1\n", outputs="y")
    assert table.inputs == ("a",)
    assert "Not read: column 'z'." in table.reading


@pytest.mark.parametrize(
    ("separator", "unlisted", "expected"),
    [("|", None, "-1--"), ("", None, "0100"), ("|", "zero", "0100"), ("", "dont-care", "-1--")],
)
def test_rows_not_listed(separator, unlisted, expected):
    text = f"a,b,{separator},y\n0,1,{separator},1\n"
    assert columns(parse(text, unlisted=unlisted)) == [expected]


def test_several_markdown_tables_need_a_choice():
    table = "| a | y |\n|---|---|\n| 0 | {} |\n| 1 | 1 |\n\n"
    document = table.format(0) + table.format(1)
    assert "--sheet: '1', '2'" in refusal(document)
    assert columns(parse(document, sheet=2)) == ["11"]


def test_a_file_of_many_blocks_keeps_its_line_numbers():
    cells = np.random.default_rng(0).integers(0, 2, 2**14)
    lines = [",".join(f"{row:014b}{cell}") for row, cell in enumerate(cells)]
    lines[9000] = lines[9000].replace(",", "          ,")  # too long for the quick way
    header = '"' + '","'.join("abcdefghijklmny") + '"'
    assert (parse("\n".join([header, *lines])).cells[:, 0] == cells).all()
    lines[16000] = lines[16000][:-1] + "?"
    assert "line 16002, column 'y'" in refusal("\n".join([header, *lines]))


@pytest.mark.parametrize(
    "text",
    [
        "0," * 16_000 + "\n" + "0,1\n" * 10_000,
        "0," * 20_000 + "\n0,1\n",
        "\n" * 2**22 + CLEAN,
        "a[999999999..0] | y\n0 | 1\n",
        "a[1000..0]," * 9000 + "\n0,1\n",
        "a[1000..0] | y\n" + "x | 1\n" * 2**18,
        f"a,|,y\n{'0' * 1025},|,1\n",
        f"a,|,y\n{'0' + 'x' * 40},|,1\n",
    ],
    ids=range(8),
)
def test_limits(text):
    assert "limit" in refusal(text, "csv", error=gates.LimitError)


SAMPLES = [path.read_bytes() for path in sorted(FORMATS_FOLDER.iterdir())]
PIECES = st.sampled_from([b"", *(bytes([byte]) for byte in b'01x-,;|"\n #[.\xff'), b"a[1..0]"])


@settings(max_examples=300)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 9), PIECES), max_size=5),
    st.none() | st.sampled_from(FORMATS),
    st.fixed_dictionaries({}, optional={"outputs": st.integers(1, 3), "marks": st.booleans()}),
)
def test_damaged_files_read_as_a_sound_table_or_raise_input_error(data, edits, format, options):
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    with contextlib.suppress(gates.InputError):
        table = parse(data, format, **options)
        assert (table.find(table.rows) == np.arange(len(table))).all()
        assert np.isin(table.cells, (-1, 0, 1)).all()
