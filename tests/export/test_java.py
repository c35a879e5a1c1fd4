import base64
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gates import InputError, TruthTable, export_model, train
from gates.export import export_bytes, java
from gates.export.java_names import class_name
from gates.importing import import_model
from gates.limits import MAX_PARAMETERS
from tests.export.jvm import run
from tests.export.models import (
    KINDS,
    assert_same_values,
    awkwardly_named_model,
    constructed_model,
    model_of,
    one_unit_model,
    random_model,
)

RUNNER = Path(__file__).with_name("ClassRunner.java")


@pytest.fixture
def compiled(tmp_path):
    """Exports models by file name, compiles them as Java 8 with no warning, and gives `java`."""

    def compile_all(models, **options):
        for name, model in models.items():
            export_model(model, tmp_path / f"{name}.java", **options)
        strict = ("--release", "8", "-Xlint:all,-options", "-Werror", "-encoding", "ascii")
        run("javac", *strict, "-d", tmp_path, *tmp_path.glob("*.java"))
        run("javac", "-d", tmp_path / "runner", RUNNER)
        folders = os.pathsep.join(map(str, (tmp_path, tmp_path / "runner")))
        return lambda *arguments: run("java", "-cp", folders, *arguments)

    return compile_all


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Decoder", "Decoder"),
        ("xor", "xor"),
        ("full-adder.v2", "FullAdderV2"),
        ("7segment", "Model7segment"),
        ("class", "Modelclass"),
        ("String", "ModelString"),
        ("X {} class Y", "XClassY"),
        ("日本語", "Model"),
    ],
)
def test_any_name_gives_a_class_name(name, expected):
    assert class_name(name) == expected


def test_no_class_hides_one_that_the_code_uses():
    source = export_bytes(random_model("relu", "float64"), "java", "X").decode()
    code = re.sub(r'/\*.*?\*/|//[^\n]*|"[^"]*"', "", source, flags=re.DOTALL)
    used = set(re.findall(r"\b[A-Z]+[a-z]\w*", code))
    assert "Math" in used
    assert [name for name in used if class_name(name) == name] == []


@pytest.mark.parametrize("package", ["", "com..acme", "com.class", "a; class B {}", "a\n"])
def test_a_bad_package_is_refused(tmp_path, package):
    with pytest.raises(InputError, match="not a Java package"):
        export_model(random_model("relu"), tmp_path / "A.java", package=package)


def test_only_java_has_a_package(tmp_path):
    with pytest.raises(InputError, match=r"only a \.java file"):
        export_model(random_model("relu"), tmp_path / "a.zip", package="com.acme")


def test_an_export_that_would_change_a_bit_is_refused():
    model = one_unit_model(5, 1e-9, "sigmoid", "float32")  # on row 0, exactly 0.5 only in float32
    assert model.exact
    with pytest.raises(InputError, match="as Java, output 'y' would change on row '0'"):
        export_bytes(model, "java")


@pytest.mark.full
def test_java_computes_what_the_model_does(compiled):
    models = {f"Model{index}": random_model(*kind) for index, kind in enumerate(KINDS)}
    lines = compiled(models)("ClassRunner", "values", *models)
    for model, line in zip(models.values(), lines, strict=True):
        assert_same_values(json.loads(line), model)


@pytest.mark.full
def test_names_stay_text(compiled):
    small = awkwardly_named_model()
    widest = random_model("relu", widths=(1, 1024))
    names = [f"{index:é>256}" for index in range(1024)]
    widest = model_of(
        widest.network, TruthTable.from_arrays(None, widest.table.cells, outputs=names)
    )
    run_java = compiled({"Small": small, "Widest": widest})
    for name, model in {"Small": small, "Widest": widest}.items():
        texts = [base64.b64decode(line).decode() for line in run_java("ClassRunner", "names", name)]
        assert texts == [*model.inputs, *model.outputs, model.table.digest]


@pytest.mark.full
def test_millions_of_parameters_compile_and_run(compiled):
    constructed = constructed_model(14, 128)
    dense = random_model("tanh", "float64", widths=(3, 1500, 1500, 2))  # which will not deflate
    assert min(constructed.parameter_count, dense.parameter_count) > 2_000_000
    run_java = compiled({"Constructed": constructed, "Dense": dense})
    [bits] = run_java("ClassRunner", "predict", "Constructed")
    assert np.array_equal(json.loads(bits), constructed.table.cells)
    [values] = run_java("ClassRunner", "values", "Dense")
    np.testing.assert_allclose(json.loads(values), dense.values(dense.table.rows), atol=1e-9)


@pytest.mark.full
def test_as_many_strings_as_the_largest_model_needs(compiled, monkeypatch, tmp_path):
    most = 8 * MAX_PARAMETERS * 4 // 3 // java._STRING_LENGTH
    monkeypatch.setattr(java, "_STRING_LENGTH", 16)
    model = random_model("tanh", "float64", widths=(3, 135, 135, 2))
    [values] = compiled({"Many": model})("ClassRunner", "values", "Many")
    assert (tmp_path / "Many.java").read_text().count("decode(packed,") > most
    assert_same_values(json.loads(values), model)
    assert import_model(tmp_path / "Many.java", model.table).exact


@pytest.mark.full
def test_any_file_name_compiles_in_a_package_and_runs(compiled, tmp_path):
    names = ["Xor", "my-xor", "String", "record", "java", "in", "INPUTS"]
    run_java = compiled(dict.fromkeys(names, train("xor")), package="com.acme")
    for name in names:
        assert run_java(f"com.acme.{class_name(name)}", "00", "01", "10", "11") == list("0110")
    for row, complaint in {"011": "a row has 2 inputs, not 3", "0x": "must be 0 or 1"}.items():
        command = ["java", "-cp", tmp_path, "com.acme.Xor", row]
        assert complaint in subprocess.run(command, capture_output=True, text=True).stderr
