import io
import json
import zipfile
from pathlib import Path

import pytest

from gates import InputError, export_model, train
from gates.arrays import as_text
from gates.export import export_bytes
from tests.export.jvm import run_with_dl4j
from tests.export.models import (
    KINDS,
    assert_same_values,
    awkwardly_named_model,
    constructed_model,
    one_unit_model,
    random_model,
)

EXAMPLE = Path(__file__).parents[2] / "examples/jvm/Predict.java"


def test_the_zip_carries_the_names_and_the_hash():
    model = awkwardly_named_model()
    archive = zipfile.ZipFile(io.BytesIO(export_bytes(model, "dl4j")))
    assert json.loads(archive.read("gates.json")) == {
        "inputs": list(model.inputs),
        "outputs": list(model.outputs),
        "table_sha256": model.table.digest,
    }


@pytest.mark.parametrize(("weight", "bias"), [(1e-30, 0), (2e30, -1e30)])
def test_a_step_that_dl4j_cannot_match_is_refused(weight, bias):
    model = one_unit_model(weight, bias, "step", "float32")
    assert model.exact
    with pytest.raises(InputError, match="would change on row '1'"):
        export_bytes(model, "dl4j")


@pytest.mark.full
def test_stock_dl4j_computes_what_the_model_does(tmp_path):
    models = [random_model(*kind) for kind in KINDS]
    models += [train("and", preset="perceptron"), train("xor", preset="dl4j-xor")]
    paths = [tmp_path / f"{index}.zip" for index in range(len(models))]
    for model, path in zip(models, paths, strict=True):
        export_model(model, path)
    lines = run_with_dl4j(Path(__file__).with_name("ZipValues.java"), *paths)
    for model, line in zip(models, lines, strict=True):
        assert_same_values(json.loads(line), model)


@pytest.mark.full
@pytest.mark.parametrize("make", [lambda: train("adder:4"), lambda: constructed_model(14, 128)])
def test_the_plain_java_example_is_exact_on_every_row(tmp_path, make):
    model = make()
    export_model(model, tmp_path / "model.zip")
    rows = "\n".join(as_text(model.table.rows))
    assert run_with_dl4j(EXAMPLE, tmp_path / "model.zip", input=rows) == as_text(model.table.cells)
