import contextlib
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gates
from tests.tables.helpers import columns, parse, refusal, workbook

TABLE = [["a", "b", "y"], [0, False, "0"], [0, True, 0.0], ["N", None, None], [1, "x", 1]]
XOR = [["a", "b", "y"], [0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
SHEET = "xl/worksheets/sheet1.xml"


def rewritten(data, change, part=SHEET):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return out.getvalue()


def test_numbers_booleans_and_text_are_all_cells():
    assert columns(parse(workbook(Data=TABLE), outputs=1)) == ["0011"]


def test_the_one_sheet_with_a_table_is_found():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    data = workbook(hide, Cover=[["Lab 3"], ["Version", 1]], Empty=[], Old=TABLE, Rules=XOR)
    assert parse(data) == gates.read_table("xor")
    assert columns(parse(data, sheet="old", outputs=1)) == ["0011"]


def test_several_tables_need_a_choice():
    data = workbook(First=TABLE, Second=XOR)
    assert "--sheet: 'First', 'Second'" in refusal(data)
    assert parse(data, sheet="Second") == parse(data, sheet=2) == gates.read_table("xor")
    assert "no sheet 'Third'" in refusal(data, sheet="Third")


def test_a_merged_value_holds_in_every_cell_under_it():
    def merge(book):
        for cells in ("A1:C1", "A3:A4", "A5:A6", "C4:C5"):
            book["Data"].merge_cells(cells)

    assert parse(workbook(merge, Data=[["Door lock"], *XOR])) == gates.read_table("xor")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#DIV/0!", "row 5, column 'y': cannot read '#DIV/0!'"),
        (0.5, "row 5, column 'y': cannot read '0.5'"),
        ("=A5*B5", "the formula in cell C5 was saved without its result"),
    ],
)
def test_a_cell_with_no_truth_value_is_never_a_dont_care(cell, message):
    assert message in refusal(workbook(Data=[*XOR[:-1], [1, 1, cell]]))


def test_a_formula_gives_its_saved_result():
    def compute(xml):
        assert b"</f><v />" in xml or b"</f><v></v>" in xml
        return xml.replace(b"<v />", b"<v>0</v>").replace(b"<v></v>", b"<v>0</v>")

    data = rewritten(workbook(Data=[*XOR[:-1], [1, 1, "=A5-B5"]]), compute)
    assert parse(data) == gates.read_table("xor")


def test_a_far_cell_is_refused_without_laying_out_the_sheet():
    def stray(book):
        book["Wide"]["XFD1048576"] = 1

    data = workbook(stray, Wide=XOR, Rules=XOR)
    assert "1,048,576 rows and 16,384 columns" in refusal(data, error=gates.LimitError)
    assert parse(data, sheet="Rules") == gates.read_table("xor")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            b"</sheetData>",
            b'<row r="999999">' + b"<c><v>1</v></c>" * 99 + b"</row></sheetData>",
            "too many cells",
        ),
        (b"</sheetData>", b'</sheetData><mergeCells count="4000000000"/>', "too many"),
        (b"</sheetData>", b"</sheetData>" + b"<a>" * 99, "levels of XML"),
        (b'r="C5"', b'r="C99999999999"', "no place"),
        (b"<worksheet", b'<!DOCTYPE w [<!ENTITY e "e">]><worksheet', "DOCTYPE"),
        (b"</worksheet>", b"", "not an xlsx workbook"),
    ],
    ids=range(6),
)
def test_sheets_that_lie(old, new, message):
    assert message in refusal(rewritten(workbook(Data=XOR), lambda xml: xml.replace(old, new)))


def test_a_small_archive_cannot_unpack_to_much():
    data = rewritten(workbook(Data=XOR), lambda xml: xml + b" " * 2**27)
    assert "bytes once unpacked" in refusal(data, error=gates.LimitError)


def test_other_files_say_what_they_are():
    assert "old .xls" in refusal(b"\xd0\xcf\x11\xe0" + bytes(600))
    assert "not an xlsx workbook" in refusal(workbook(Data=XOR)[:900])


SAMPLE = workbook(lambda book: book["Data"].merge_cells("A2:A3"), Data=XOR)


@given(st.integers(0, 1200), st.text('019AZ:"<> ', max_size=3), st.booleans())
def test_damage_gives_a_table_or_an_input_error(place, text, in_sheet):
    def damage(data):
        return data[: -place - 1] + text.encode() + data[len(data) - place :]

    with contextlib.suppress(gates.InputError):
        assert len(parse(rewritten(SAMPLE, damage) if in_sheet else damage(SAMPLE))) >= 1
