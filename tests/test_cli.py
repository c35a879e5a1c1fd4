import subprocess
import sys

import pytest

import gates


def test_train_save_predict(cli):
    report = cli.json("train", "full-adder", "--seed", 3, "--out", "adder.gates")
    assert (report["exact"], report["wrong_rows"], report["patched_rows"]) == (True, 0, 0)
    assert (report["layers"][0], report["layers"][-1], report["backend"]) == (3, 2, "numpy")
    assert report["seconds"] > 0
    assert cli.json("predict", "adder.gates", "011", "111")["bits"] == ["01", "11"]


def test_without_out_nothing_is_saved_and_it_says_how(cli):
    assert "--out" in cli("train", "xor", "--preset", "mlp-2-2-1").stdout
    assert not list(cli.folder.iterdir())


def test_an_inexact_model_exits_with_1_and_lists_its_wrong_rows(cli):
    printed = cli("train", "xor", "--preset", "perceptron", status=1).stdout
    assert "Not exact" in printed
    assert "expected" in printed


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["train", "xr"], "did you mean xor?"),
        (["train", "missing.pla"], "missing.pla"),
        (["train", "multiplier:8", "--out", "nowhere/model.gates"], "nowhere/model.gates"),
        (["train", "xor", "--out", "model.onnx"], "gates export"),
        (["train", "xor", "and", "--backend", "torch"], "numpy"),
        (["train", "xor", "--backend", "torch"], "numpy"),
        (["predict", __file__, "01"], "not a Gates model file"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(cli, args, cause):
    done = cli(*args, status=2)
    [message] = done.stderr.splitlines()
    assert cause in message
    assert not done.stdout


@pytest.mark.parametrize("args", [("train", "--out"), ("parity", "--junit")])
def test_the_table_is_never_written_over(cli, args):
    (cli.folder / "xor.txt").write_text("a ^ b")
    assert "being read" in cli(args[0], "xor.txt", args[1], "./xor.txt", status=2).stderr
    assert (cli.folder / "xor.txt").read_text() == "a ^ b"


def test_a_column_may_begin_with_a_dont_care(cli):
    assert cli.json("show", "-110")["dont_cares"] == [1]


def test_smallest_says_whether_it_is_proved(cli):
    report = cli.json("train", "xor", "--smallest")
    assert (report["layers"], report["proved_minimal"]) == ([2, 2, 1], True)


def test_a_folder_is_trained_table_by_table_and_only_once(cli):
    (cli.folder / "tables").mkdir()
    for name, text in {"and.truth": "1000", "bad.truth": "101", "xor.truth": "0110"}.items():
        (cli.folder / "tables" / name).write_text(text)
    (cli.folder / "tables" / "README.md").write_text("Three tables.")
    first, bad, last = cli.json("train", "tables", "--out", "models", status=2)["tables"]
    assert (first["exact"], first["skipped"], last["exact"]) == (True, False, True)
    assert "bad.truth" in bad["error"]
    assert gates.load_model(cli.folder / "models" / "xor.gates").predict(["01"]) == 1

    (cli.folder / "tables" / "bad.truth").write_text("1010")
    printed = cli("train", "tables", "--out", "models").stdout
    assert printed.count("done before") == 2
    assert "3 tables: 3 exact." in printed


def imported_by(script):
    script += "\nimport sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return {module.partition(".")[0] for module in done.stderr.split()}


def test_help_imports_nothing_heavy():
    script = (
        "import contextlib, sys, gates.cli\n"
        "sys.argv[1:] = ['--help']\n"
        "with contextlib.suppress(SystemExit): gates.cli.main()"
    )
    assert not imported_by(script) & {"numpy", "numba", "grpc", "jpype", "scipy"}


def test_the_core_imports_neither_grpc_nor_jpype_nor_the_server():
    modules = imported_by("import gates; gates.train('xor').predict(['01'])")
    assert "numpy" in modules
    assert not modules & {"grpc", "jpype", "gates_server"}
