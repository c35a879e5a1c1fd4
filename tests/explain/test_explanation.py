import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import gates
from gates.explain import explain_model
from gates.model import Origin


def model_of(table, network):
    return gates.Model(network, table, gates.verify(network, table), Origin("numpy", "imported"))


def random_model(table, *hidden):
    random = np.random.default_rng(0)
    layers = [
        gates.Layer(random.normal(size=shape), random.normal(size=shape[1]), "tanh")
        for shape in pairwise([len(table.inputs), *hidden, len(table.outputs)])
    ]
    return model_of(table, gates.Network(tuple(layers)))


def test_wrong_rows_come_first_with_their_certainty():
    explanation = explain_model(gates.train("xor", preset="keras-relu"))
    assert [(row.inputs, row.wrong) for row in explanation.rows] == [
        ("10", True),
        ("00", False),
        ("01", False),
        ("11", False),
    ]
    certainties = [row.certainty for row in explanation.rows]
    assert certainties == pytest.approx([0.5262, 0.5262, 0.8254, 0.7737], abs=1e-3)
    assert explanation.rows[0].margin == explanation.model.verification.margin < 0


def test_a_dont_care_row_is_neither_wrong_nor_certain():
    last = explain_model(gates.train("seven-segment")).rows[-1]
    assert (last.expected, last.wrong, last.certainty) == ("-------", False, None)


def test_each_output_has_its_weights_or_its_proof():
    total, carry = explain_model(gates.train("half-adder")).outputs
    assert (carry.separable, carry.weights, carry.threshold) == (True, {"a": 1, "b": 1}, 2)
    assert carry.reason == "1 exactly when a + b ≥ 2"
    assert total.separable is False
    assert total.reason == "01 + 10 (output 1) = 00 + 11 (output 0)"


@pytest.mark.parametrize("kept", [slice(None), slice(None, None, 3)], ids=["complete", "samples"])
@pytest.mark.parametrize("hidden", [(), (5,), (5, 4)])
def test_influence_is_the_share_of_rows_where_a_flip_matters(kept, hidden):
    whole = gates.read_table("adder:3")
    model = random_model(gates.TruthTable.from_arrays(whole.rows[kept], whole.cells[kept]), *hidden)
    rows = model.table.rows
    expected = [
        (model.predict(rows ^ flip) != model.predict(rows)).mean(axis=0)
        for flip in np.eye(6, dtype=np.uint8)
    ]
    assert np.any(expected)
    np.testing.assert_allclose(explain_model(model).dependence.influence, expected)


def test_the_inputs_that_matter_stand_out_in_a_wide_table():
    rows = np.random.default_rng(0).integers(2, size=(900, 64))
    table = gates.TruthTable.from_arrays(rows, rows[:, 7] & rows[:, 40])
    recipe = gates.Recipe(hidden=(4,), loss=gates.Loss(l1=0.003), steps=200)
    [output] = explain_model(gates.train(table, recipe=recipe)).outputs
    assert output.depends_on == pytest.approx({"x7": 0.5, "x40": 0.5}, abs=0.06)


def test_a_million_rows_get_a_summary_that_has_the_one_wrong_row():
    table = gates.read_table("and:20")
    never = gates.Layer(np.zeros((20, 1)), np.array([-1.0]), "sigmoid")
    explanation = explain_model(model_of(table, gates.Network((never,))))
    assert explanation.examined_rows < 70_000
    assert [row.wrong for row in explanation.rows] == [True] + [False] * 15
    assert explanation.rows[0].inputs == "1" * 20
    assert explanation.outputs[0].threshold == 20

    right = gates.Layer(np.ones((20, 1)), np.array([-19.5]), "sigmoid")
    [output] = explain_model(model_of(table, gates.Network((right,)))).outputs
    assert list(output.depends_on.values()) == [2**-19] * 20


def test_the_page_of_a_large_model_stays_small():
    explanation = explain_model(random_model(gates.read_table("decoder:9"), *[300] * 7))
    assert len(explanation.to_html()) < 200_000
    assert len(explanation.to_dict()["outputs"]) == 512


@pytest.mark.filterwarnings("error")
def test_a_network_that_overflows_is_explained_too():
    layers = (
        gates.Layer(np.full((2, 2), 1e308), None, "relu"),
        gates.Layer(np.array([[1e308], [-1e308]]), None, "identity"),
    )
    with np.errstate(all="ignore"):
        model = model_of(gates.read_table("xor"), gates.Network(layers))
    explanation = explain_model(model)
    assert sum(row.wrong for row in explanation.rows) == model.wrong_rows
    assert json.dumps(explanation.to_dict(), allow_nan=False)
    assert "overflow" in explanation.to_html()


def test_the_command(cli):
    cli("train", "xor", "--preset", "perceptron", "--out", "m.gates", status=1)
    said = cli("explain", "m.gates").stdout
    for expected in ("Not exact", "Likely cause: no non-linearity", "01 + 10 (output 1)", "wrong"):
        assert expected in said
    result = cli.json("explain", "m.gates", "--html", "m.html")
    assert result["diagnoses"][0]["cause"] == "no-non-linearity"
    assert [row["inputs"] for row in result["outputs"][0]["proof"]] == ["00", "01", "10", "11"]
    assert (cli.folder / "m.html").read_text("utf-8").startswith("<!doctype html>")


def test_the_page_is_never_written_over_the_model(cli):
    gates.save_model(gates.train("xor"), cli.folder / "m.gates")
    assert ".html" in cli("explain", "m.gates", "--html", "m.gates", status=2).stderr
    assert gates.load_model(cli.folder / "m.gates").exact


def test_a_name_cannot_drive_the_terminal(cli):
    table = replace(gates.read_table("and"), inputs=("\x1b[2Ja", "b"), outputs=("\x07y",))
    gates.save_model(gates.train(table), cli.folder / "m.gates")
    said = cli("explain", "m.gates").stdout
    assert "\\x1b[2Ja" in said
    assert said.replace("\n", "").isprintable()
