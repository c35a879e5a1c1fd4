from xml.etree import ElementTree

import gates
from gates.junit import write_junit


def cases(path):
    found = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): case.findtext("failure") for case in found}


def test_by_default_numpy_and_dl4j_train_the_2016_network(cli):
    result = cli.json("parity", "xor", "--junit", "parity.xml")
    assert (result["passed"], result["sides"], result["steps"]) == (True, ["numpy", "dl4j"], 200)
    assert 0 < result["max_difference"] <= 1e-12
    quantities = ["start", "outputs", "loss", "gradient", "update", "whole step"]
    assert cases(cli.folder / "parity.xml") == dict.fromkeys(quantities)


def test_model_files(cli):
    for gate in ("xor", "or"):
        model = gates.train(gate, recipe=gates.Recipe(steps=200))
        gates.save_model(model, cli.folder / f"{gate}.gates")
    assert "on all 4 rows" in cli("parity", "xor.gates", "--backends", "numpy,numpy").stdout
    done = cli("parity", "xor.gates", "or.gates", "--junit", "parity.xml", status=1)
    mismatch = "bits at row 11, output 'y': xor.gates has 0 but or.gates has 1"
    assert mismatch in done.stdout
    assert cases(cli.folder / "parity.xml") == {"outputs": None, "bits": mismatch}
    assert "no recipe" in cli("parity", "xor.gates", "--steps", "3", status=2).stderr


def test_junit_keeps_any_name_as_text(tmp_path):
    write_junit(tmp_path / "out.xml", "suite", {'<a&"é>': None, "bell\x07": "one\n]]> two\x00"})
    assert cases(tmp_path / "out.xml") == {'<a&"é>': None, r"bell\x07": "one\n]]> two\\x00"}
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
