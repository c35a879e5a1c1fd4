from pathlib import Path
from xml.etree import ElementTree

import pytest

from gates import export_model, load_model, save_model, train

SKLEARN = Path(__file__).with_name("onnx") / "sklearn-binary.onnx"


def failures(report):
    return [failure.text for failure in ElementTree.parse(report).iter("failure")]


@pytest.mark.parametrize(
    "target", [["xor.zip"], ["xor.onnx"], ["Xor.java", "--package", "com.acme"]], ids=str
)
def test_export_and_verify_need_no_java(cli, tmp_path, target):
    bare = {"PATH": "", "GATES_JARS": str(tmp_path / "no-jars")}
    save_model(train("xor"), tmp_path / "xor.gates")
    cli("export", "xor.gates", *target, env=bare)
    assert "Exact: right on all 4 rows." in cli("verify", target[0], "xor", env=bare).stdout


def test_verify_fails_a_build_and_says_why(cli, tmp_path):
    export_model(train("xor"), tmp_path / "xor.zip")
    report = tmp_path / "report.xml"

    result = cli.json("verify", "xor.zip", "or", "--junit", report, status=1)
    assert (result["exact"], result["wrong_rows"]) == (False, 1)
    [failure] = failures(report)
    assert failure.startswith("wrong on 1 of 4 rows\n11: expected 1, predicted 0")

    cli("verify", "xor.zip", "xor", "--junit", report)
    assert failures(report) == []

    done = cli("verify", "gone.zip", "xor", "--junit", report, status=2)
    assert "cannot read gone.zip" in done.stderr
    assert "cannot read gone.zip" in failures(report)[0]


@pytest.mark.parametrize(("table", "status"), [("xor", 0), ("and", 1)])
def test_import_saves_a_model_with_its_verdict(cli, tmp_path, table, status):
    result = cli.json("import", SKLEARN, "--table", table, "--out", "m.gates", status=status)
    assert (result["backend"], result["layers"]) == ("imported", [2, 8, 1])
    assert load_model(tmp_path / "m.gates").exact == result["exact"] == (status == 0)


@pytest.mark.parametrize(
    "command",
    [("import", "a.zip", "--table", "xor", "--out"), ("verify", "a.zip", "xor", "--junit")],
)
def test_the_file_being_read_is_never_overwritten(cli, tmp_path, command):
    (tmp_path / "a.zip").write_text("precious")
    assert "will not write over" in cli(*command, "./a.zip", status=2).stderr
    assert (tmp_path / "a.zip").read_text() == "precious"
