import json
import re

import grpc
import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from grpc_health.v1 import health_pb2, health_pb2_grpc

import gates
from gates.client import Client
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire.errors import BusyError, ConflictError, DeadlineError
from tests.service.support import ENDLESS, ROOT, refusal, serving, wait_for

XOR = {"text": "xor"}
COLUMN = {"rows": 4, "columns": 1, "data": b"\x60"}


@pytest.mark.parametrize(
    "table",
    [
        XOR,
        {"text": ".i 2\n.o 1\n01 1\n10 1\n.e"},
        {"rows": {"outputs": ["0", "1", "1", "0"]}},
        {"rows": {"inputs": ["11", "01", "10", "00"], "outputs": ["0", "1", "1", "0"]}},
        {"packed": {"outputs": COLUMN}},
        {"packed": {"inputs": {"rows": 4, "columns": 2, "data": b"\x1b"}, "outputs": COLUMN}},
        {"file": {"content": "0110\r\n".encode("utf-16"), "format": "truth"}},
    ],
)
def test_every_form_of_table_trains(stub, table):
    named = table | {"inputs": ["p", "q"], "outputs": ["r"]}
    model = stub.Train(pb.TrainRequest(name="m", table=named)).model
    assert (model.exact, model.version, model.inputs, model.outputs) == (True, 1, ["p", "q"], ["r"])
    answer = stub.Predict(pb.PredictRequest(name="m", rows=["00", "01", "10", "11"]))
    assert answer.bits == ["0", "1", "1", "0"]


def test_the_documented_tables_are_read(stub):
    examples = re.findall(r"\| `(\{.*\})` \|", (ROOT / "docs/service.md").read_text())
    requests = [ParseDict({"table": json.loads(e)}, pb.DescribeTableRequest()) for e in examples]
    tables = [stub.DescribeTable(request).table for request in requests]
    assert [table.rows for table in tables] == [256, 3, 4, 4, 3]
    assert (tables[1].ones, tables[1].dont_cares, tables[1].complete) == ([1], [2], False)


def test_a_real_pla_file_is_exact_and_outlives_the_server(tmp_path, corpus):
    path = corpus / "espresso/alu4.pla"
    table = gates.read_table(path)
    with serving(tmp_path) as server, grpc.insecure_channel(server.address) as channel:
        file = {"content": path.read_bytes(), "format": "pla"}
        trained = GatesServiceStub(channel).Train(pb.TrainRequest(name="alu", table={"file": file}))
        assert trained.model.exact
    with serving(tmp_path) as server, Client(server.address) as client:
        assert np.array_equal(client.predict("alu", table.rows), table.cells)


@pytest.mark.parametrize(
    "options",
    [
        {"seed": np.int64(7)},
        {"preset": "dl4j-xor"},
        {"recipe": gates.Recipe(hidden=(3, 2), activation=("relu", "tanh"), steps=20), "seed": 0},
        {"smallest": True},
        {"recipe": gates.Recipe(patience=5), "validation": "xnor"},
    ],
)
def test_the_server_makes_what_the_library_makes(client, options):
    local, info = gates.train("xor", **options), client.train("xor", name="m", **options)
    fetched = client.fetch_model("m")
    assert np.array_equal(fetched.network.parameters(), local.network.parameters())
    assert (info.exact, info.layers, info.seed) == (local.exact, local.layers, local.origin.seed)
    assert (info.aim, info.proved_minimal) == (local.origin.aim, local.proved_minimal)
    assert (info.steps, info.outcome) == (local.origin.steps, local.origin.outcome)
    assert info == client.get_model("m")


def test_a_generalized_model_says_how_far_to_trust_it(client):
    rows = np.random.default_rng(0).integers(0, 2, (400, 24))
    table = gates.TruthTable.from_arrays(rows, rows[:, 3] & rows[:, 7])
    info = client.train(table, name="m", generalize=True, time_budget=1)
    assert (info.aim, info.exact, info.proved_minimal) == ("generalize", True, None)
    assert info.estimate.low <= info.estimate.accuracy <= info.estimate.high
    assert info.estimate == client.fetch_model("m").estimate


def test_an_inexact_model_lists_its_wrong_rows(client):
    info = client.train("xor", name="m", preset="perceptron")
    assert not info.exact
    assert info.first_wrong == gates.train("xor", preset="perceptron").verification.first_wrong


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": ""}, "name"),
        ({"name": "../m"}, "name"),
        ({"name": "m\n"}, "name"),
        ({"request_id": "\0"}, "request_id"),
        ({"table": None}, "table"),
        ({"table": {"text": "é" * 100_000}}, "table.text"),
        ({"table": XOR | {"inputs": ["a"]}}, "table.inputs"),
        ({"table": {"file": {"content": b"0110", "format": "doc"}}}, "table.file.format"),
        ({"table": {"file": {"content": b"011", "format": "truth"}}}, "table.file.content"),
        ({"table": {"rows": {}}}, "table.rows.outputs"),
        ({"table": {"rows": {"outputs": ["0", "2"]}}}, "table.rows.outputs"),
        ({"table": {"rows": {"inputs": ["0", "0"], "outputs": ["0", "1"]}}}, "table.rows.inputs"),
        ({"table": {"packed": {"outputs": COLUMN | {"data": b""}}}}, "table.packed.outputs"),
        ({"table": {"packed": {"outputs": COLUMN | {"rows": -4}}}}, "table.packed.outputs"),
        ({"table": {"packed": {"outputs": COLUMN, "dont_cares": {}}}}, "table.packed.dont_cares"),
        ({"smallest": True, "generalize": True}, "smallest"),
        ({"generalize": True, "preset": "perceptron"}, "generalize"),
        ({"validation": XOR}, "validation"),
        ({"validation": {"text": "?"}, "recipe": {}}, "validation.text"),
        ({"validation": {"text": "0xE8"}, "recipe": {}}, "validation"),
        ({"recipe": {"patience": 0}}, "recipe.patience"),
        ({"seed": -1}, "seed"),
        ({"backend": "abacus"}, "backend"),
        ({"preset": "none"}, "preset"),
        ({"preset": "perceptron", "recipe": {}}, "preset"),
        ({"time_budget": float("nan")}, "time_budget"),
        ({"max_parameters": 0}, "max_parameters"),
        ({"recipe": {"optimizer": {"name": "luck"}}}, "recipe.optimizer.name"),
        ({"recipe": {"hidden": [4, 0]}}, "recipe.hidden"),
        ({"recipe": {"output_activation": "softmax"}}, "recipe.output_activation"),
        ({"recipe": {"start": {"name": "given", "weights": [{}]}}}, "recipe.start.weights"),
    ],
)
def test_bad_input_names_its_field(stub, fields, field):
    request = pb.TrainRequest(**{"name": "m", "table": XOR} | fields)
    status, reason, blamed, message = refusal(stub.Train, request)
    assert (status, reason, blamed) == ("INVALID_ARGUMENT", "BAD_INPUT", field)
    assert message.startswith(f"{field}: ")
    assert refusal(stub.TrainStream, pb.TrainStreamRequest(request=request))[3] == message
    assert not stub.ListModels(pb.ListModelsRequest()).models


def test_a_path_is_never_opened(stub, tmp_path):
    path = tmp_path / "xor.truth"
    path.write_text("0110")
    request = pb.TrainRequest(name="m", table={"text": str(path)})
    assert refusal(stub.Train, request)[:3] == ("INVALID_ARGUMENT", "BAD_INPUT", "table.text")


def test_the_servers_limits_hold(tmp_path):
    limits = {"max_seconds": 0.2, "max_parameters": 100, "max_message_mib": 1}
    wide = gates.TruthTable.from_arrays(None, np.zeros((2**14, 1024), np.int8))
    with serving(tmp_path, **limits) as server, Client(server.address) as client:
        for table, options, field in [
            ("xor", {"time_budget": 1}, "time_budget"),
            ("xor", {"max_parameters": 101}, "max_parameters"),
            ("xor", {"recipe": gates.Recipe(hidden=(50,))}, "recipe.hidden"),
            (wide, {}, None),
        ]:
            with pytest.raises(gates.LimitError) as caught:
                client.train(table, name="m", **options)
            assert caught.value.field == field
        endless = gates.Recipe(steps=10**7)
        assert client.train("xor", name="m", recipe=endless).outcome == "out-of-time"


def test_a_bug_reaches_the_log_and_not_the_client(stub, monkeypatch, caplog):
    monkeypatch.setattr("gates_server.trainings.train_model", divmod)  # a job that cannot work
    status, _, _, message = refusal(stub.Train, ENDLESS)
    assert status == "INTERNAL"
    assert "divmod" not in message
    assert "divmod expected 2 arguments" in caplog.text


def test_a_retry_makes_one_model(client):
    first = client.train("xor", name="m", request_id="once")
    assert client.train("xor", name="m", request_id="once", progress=print) == first
    with pytest.raises(ConflictError):
        client.train("and", name="m", request_id="once")
    assert list(client.list_models()) == [first]


def test_progress_comes_before_the_model(client):
    reports = []
    client.train("xor", name="m", recipe=gates.Recipe(steps=50), progress=reports.append)
    assert (reports[0].phase, reports[0].total_steps, reports[0].rows) == ("learning", 50, 4)
    assert (reports[-1].phase, reports[-1].steps, reports[-1].layers) == (
        "verifying",
        50,
        (2, 8, 1),
    )


@pytest.mark.parametrize("how", ["cancel", "deadline", "stream"])
def test_the_end_of_a_call_stops_the_work(server, stub, client, how):
    slots, endless = server.trainings.slots, gates.Recipe(steps=10**7)
    if how == "cancel":
        call = stub.Train.future(ENDLESS)
        wait_for(lambda: slots.running)
        call.cancel()
    elif how == "deadline":
        with Client(server.address, timeout=0.3) as hasty, pytest.raises(DeadlineError):
            hasty.train("xor", name="m", recipe=endless)
    else:
        with pytest.raises(ZeroDivisionError):
            client.train("xor", name="m", recipe=endless, progress=lambda _: 1 / 0)
    wait_for(lambda: not slots.running)
    assert not list(client.list_models())


def test_a_stream_that_is_stopped_early_frees_its_place_in_the_queue(server, stub):
    slots = server.trainings.slots
    running = [stub.Train.future(ENDLESS) for _ in range(2)]
    wait_for(lambda: slots.running == len(running))
    waiting = stub.TrainStream(pb.TrainStreamRequest(request=ENDLESS))
    assert next(waiting).progress.phase == "queued"
    waiting.cancel()
    wait_for(lambda: not slots.queued)
    assert slots.running == len(running)


def test_a_full_queue_refuses_trainings_and_blocks_nothing_else(tmp_path):
    with (
        serving(tmp_path, max_trainings=1, max_queued=100) as server,
        Client(server.address, timeout=20) as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        stub, slots = GatesServiceStub(channel), server.trainings.slots
        client.train("xor", name="m")
        calls = [stub.Train.future(ENDLESS) for _ in range(100)]
        wait_for(lambda: slots.queued == 99)
        last = stub.TrainStream(pb.TrainStreamRequest(request={"name": "last", "table": XOR}))
        assert next(last).progress.phase == "queued"

        with pytest.raises(BusyError, match="1 running and 100 waiting"):
            client.train("xor", name="m")
        assert client.predict("m", ["01"]).tolist() == [[1]]
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 20)
        assert health.status == health.SERVING

        for call in calls:
            call.cancel()
        assert list(last)[-1].model.exact
        wait_for(lambda: (slots.running, slots.queued) == (0, 0))
