"""Score and CheckParity."""

import pytest

import gates
from gates.client import Client
from gates.parity import check_parity, compare_models
from gates.presets import get_preset
from gates.v1 import gates_pb2 as pb
from gates.wire.errors import BusyError, NotFoundError
from tests.service.support import refusal, serving, wait_for

XOR, NUMPY_TWICE = {"text": "xor"}, ["numpy", "numpy"]
ENDLESS = pb.CheckParityRequest(table=XOR, recipe={"steps": 10**7}, backends=NUMPY_TWICE)


def test_a_score_is_the_librarys(client, stub):
    client.train(gates.TruthTable.from_arrays([[0, 0], [0, 1]], [0, 1]), name="m")
    assert client.score("m", "and") == gates.score(client.fetch_model("m"), "and")

    grid = {"text": "y,b,a\n1,0,0\n1,1,0\n", "reading": {"outputs": {"names": ["y"]}}}
    answer = stub.Score(pb.ScoreRequest(name="m", table=grid))
    assert answer.seen == pb.Tally(rows=2, wrong_rows=1, cells=2, wrong_cells=1, accuracy=0.5)
    assert answer.unseen == pb.Tally(rows=0, wrong_rows=0, cells=0, wrong_cells=0)
    assert answer.version == 1


def test_numpy_and_dl4j_agree_by_default(client, stub):
    answer = stub.CheckParity(pb.CheckParityRequest(table=XOR))
    assert (answer.passed, answer.sides) == (True, ["numpy", "dl4j"])
    assert answer.steps == get_preset("dl4j-xor").steps
    assert answer.max_difference == max(entry.largest for entry in answer.differences)
    assert answer.max_difference <= answer.tolerance

    client.train("adder:2", name="m")
    parity = client.compare_models("m")
    assert (parity.passed, parity.sides, parity.rows) == (True, ("numpy", "dl4j"), 16)


def test_a_recipes_parity_is_the_librarys(client):
    options = {"backends": NUMPY_TWICE, "recipe": gates.Recipe(steps=5), "seed": 3}
    assert client.check_parity("xor", **options) == check_parity("xor", **options)


def test_models_that_differ_fail_with_the_place(client):
    for table in ("0110", "0111"):
        client.train(table, name="m")
    parity = client.compare_models(("m", 1), "m")
    local = compare_models(*(client.fetch_model("m", version=version) for version in (1, 2)))
    assert (parity.passed, parity.sides, parity.tolerance) == (False, ("m@1", "m@2"), None)
    assert (parity.mismatches, parity.differences) == (local.mismatches, local.differences)
    assert "row 11" in str(parity)
    with pytest.raises(NotFoundError):
        client.compare_models("m", ("m", 3))


@pytest.mark.parametrize(
    ("method", "fields", "field"),
    [
        ("Score", {"name": "m"}, "table"),
        ("Score", {"name": "m", "table": {"text": "p & q"}}, "table"),
        ("Score", {"name": "m", "table": XOR, "backend": "abacus"}, "backend"),
        ("CheckParity", {}, "table"),
        ("CheckParity", {"table": XOR, "models": [{"name": "m"}]}, "table"),
        ("CheckParity", {"table": XOR, "tolerance": 0}, "tolerance"),
        ("CheckParity", {"table": XOR, "preset": "none"}, "preset"),
        ("CheckParity", {"table": XOR, "seed": -1}, "seed"),
        ("CheckParity", {"table": XOR, "recipe": {"steps": 0}}, "recipe.steps"),
        ("CheckParity", {"table": XOR, "backends": ["numpy"]}, "backends"),
        ("CheckParity", {"table": XOR, "backends": ["numpy", "abacus"]}, "backends"),
        ("CheckParity", {"models": [{"name": "m"}] * 3}, "models"),
        ("CheckParity", {"models": [{"name": "../m"}]}, "models"),
        ("CheckParity", {"models": [{"name": "m"}], "seed": 0}, "seed"),
        ("CheckParity", {"models": [{"name": "m"}], "tolerance": -1}, "tolerance"),
    ],
)
def test_bad_input_names_its_field(client, stub, method, fields, field):
    client.train("xor", name="m")
    status, _, blamed, _ = refusal(getattr(stub, method), getattr(pb, f"{method}Request")(**fields))
    assert (status, blamed) == ("INVALID_ARGUMENT", field)


def test_a_cancel_stops_parity(server, stub):
    call = stub.CheckParity.future(ENDLESS)
    wait_for(lambda: server.trainings.slots.running)
    call.cancel()
    wait_for(lambda: not server.trainings.slots.running)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"max_seconds": 0.1}, "at most 0.1 seconds"),
        ({"max_steps": 10}, "too many steps"),
        ({"max_parameters": 10}, "too many parameters"),
        ({"max_cells": 3}, "too many cells"),
    ],
)
def test_parity_keeps_to_the_servers_limits(tmp_path, limit, message):
    with (
        serving(tmp_path, **limit) as server,
        Client(server.address) as client,
        pytest.raises(gates.LimitError, match=message),
    ):
        client.check_parity("xor", backends=NUMPY_TWICE, recipe=gates.Recipe(steps=10**7))


def test_parity_waits_its_turn_with_trainings(tmp_path):
    with (
        serving(tmp_path, max_trainings=1, max_queued=0) as server,
        Client(server.address) as client,
        server.trainings.slots.take(ended=None),
        pytest.raises(BusyError),
    ):
        client.check_parity("xor", backends=NUMPY_TWICE)
