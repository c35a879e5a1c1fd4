"""A model's function, exported and read again."""

import csv

import numpy as np
import pytest

import gates
from gates.arrays import all_rows
from gates.export import export_bytes
from gates.model import Model, Origin
from gates.tables import parse_table
from tests.tables.helpers import FORMATS_FOLDER


def model_for(table, bias=0.0):
    """Random weights: the export must be the model's function, whatever the table says."""
    shape = len(table.inputs), len(table.outputs)
    weights = np.random.default_rng(1).normal(size=shape)
    network = gates.Network((gates.Layer(weights, np.full(shape[1], bias), "sigmoid"),))
    return Model(network, table, gates.verify(network, table), Origin("numpy", "imported"))


@pytest.mark.parametrize("format", ["csv", "pla", "truth"])
@pytest.mark.parametrize("bias", [0.1, -99.0])
@pytest.mark.parametrize("source", ["not", "seven-segment", "partial.csv", "blank-column.csv"])
def test_export_reads_back(source, bias, format, tmp_path):
    model = model_for(gates.read_table(FORMATS_FOLDER / source if "." in source else source), bias)
    gates.export_model(model, path := tmp_path / f"function.{format}")
    back = gates.read_table(path)
    assert np.array_equal(back.cells, model.predict(all_rows(len(model.inputs))))
    if format != "truth":
        assert (back.inputs, back.outputs) == (model.inputs, model.outputs)


def test_csv_keeps_the_separator_of_the_tool_that_it_came_from():
    for name, header in ("blank-column", b"a,b,c,,y,z\n"), ("logisim", b'a,s1,s0,"|",q:1,q:0\n'):
        model = model_for(gates.read_table(FORMATS_FOLDER / f"{name}.csv"))
        assert export_bytes(model, "csv").startswith(header)


NAMES = [
    "=1+1",
    "+a",
    "-b",
    "@c",
    " =d",
    "'e",
    'f,"g"',
    "0",
    "yes",
    "x",
    "x1",
    "h[1..0]",
    "#",
    "Tür",
    "|",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_never_becomes_a_formula_and_comes_back(name):
    table = gates.TruthTable.from_arrays(None, [0, 1, 1, 0], inputs=[name, "y"], outputs=[name])
    data = export_bytes(model_for(table), "csv")
    header = next(csv.reader(data.decode("utf-8-sig").split("\n")))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in header)
    back = parse_table(data, "csv")
    assert (back.inputs, back.outputs) == (table.inputs, table.outputs)


def test_a_name_cannot_break_out_of_a_pla_line():
    names = ["a b", "a_b", "c\n.e#"]
    model = model_for(gates.TruthTable.from_arrays(None, [0] * 8, inputs=names))
    assert parse_table(export_bytes(model, "pla")).inputs == ("a_b_2", "a_b", "c_.e_")


def test_a_wide_model_has_too_many_rows_to_write():
    model = model_for(gates.TruthTable.from_arrays(np.eye(30), np.ones(30)))
    with pytest.raises(gates.LimitError, match=r"30 inputs make 2\^30"):
        export_bytes(model, "csv")
