import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gates
from gates.estimate import Estimate
from gates.parity import Mismatch
from gates.summary import ModelInfo, TableInfo
from gates.tables import ReadingOptions
from gates.v1 import gates_pb2 as pb
from gates.wire import DEFAULT_ADDRESS
from gates.wire.tables import table_message, table_of
from gates.wire.training import TrainOptions, recipe_of
from tests.service.support import ROOT


def test_the_stubs_are_fresh(tmp_path):
    subprocess.run([sys.executable, ROOT / "proto/generate.py", tmp_path], check=True)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.py*")]
    assert written
    for path in written:
        assert (ROOT / path).read_text() == (tmp_path / path).read_text(), "run `make proto`"


@pytest.mark.parametrize(
    "value",
    [
        *(gates.Recipe, gates.Loss, gates.Optimizer, gates.Start, gates.Progress),
        *(ModelInfo, Estimate, TableInfo, ReadingOptions, Mismatch),
    ],
)
def test_messages_keep_up_with_the_library(value):
    message = getattr(pb, value.__name__)
    assert set(message.DESCRIPTOR.fields_by_name) == {field.name for field in fields(value)}


def test_every_option_of_a_request_reaches_the_library():
    options = set(pb.TrainRequest.DESCRIPTOR.fields_by_name) - {"name", "table", "request_id"}
    assert options == set(TrainOptions.__annotations__)
    assert options <= set(inspect.signature(gates.train).parameters)


def test_unset_fields_of_a_recipe_take_the_defaults():
    assert recipe_of(pb.Recipe()) == gates.Recipe()
    message = pb.Recipe(hidden=[0], steps=0, biases=False, start={"name": "he"})
    assert recipe_of(message) == gates.Recipe(hidden=(), steps=0, biases=False, start="he")


@given(st.data(), st.integers(1, 70), st.integers(1, 9))
def test_any_table_survives_the_wire(data, inputs, outputs):
    bits = data.draw(arrays(np.bool_, (data.draw(st.integers(1, 9)), inputs)))
    rows = np.unique(bits, axis=0)
    cells = data.draw(arrays(np.int8, (len(rows), outputs), elements=st.integers(-1, 1)))
    table = gates.TruthTable.from_arrays(rows, cells)
    assert table_of(table_message(table)) == table


@pytest.mark.full
@pytest.mark.parametrize("check", [["lint"], ["format", "--diff", "--exit-code"]])
def test_buf_passes(check):
    subprocess.run(["buf", *check], cwd=ROOT, check=True)


def breaks(checkout):
    command = ["buf", "breaking", "--against", "proto/baseline.binpb"]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True)


@pytest.mark.full
def test_the_contract_keeps_to_its_baseline():
    done = breaks(ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ("bool include_values = 5;", "bool include_values = 50;", "was deleted"),
        ("bool include_values = 5;", "string include_values = 5;", "changed type"),
        ("rpc Predict(", "rpc Infer(", 'RPC "Predict"'),
    ],
)
def test_a_planted_break_is_caught(tmp_path, before, after, complaint):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    contract = tmp_path / "proto/gates/v1/gates.proto"
    contract.write_text(contract.read_text().replace(before, after))
    done = breaks(tmp_path)
    assert done.returncode
    assert complaint in done.stdout


@pytest.mark.full
def test_the_documented_grpcurl_lines_work(server):
    pages = "\n".join((ROOT / page).read_text() for page in ("docs/service.md", "README.md"))
    lines = re.findall(r"^\s*(grpcurl -.*)", pages.replace("\\\n", ""), re.MULTILINE)
    answers = []
    for line in lines:
        assert DEFAULT_ADDRESS in line
        command = shlex.split(line.replace(DEFAULT_ADDRESS, server.address), comments=True)
        answers.append(json.loads(subprocess.check_output(command)))
    assert answers[1]["bits"] == ["1", "0"]
    assert all(answer["model"]["exact"] for answer in answers if "model" in answer)
    assert all(answer["passed"] for answer in answers if "sides" in answer)
