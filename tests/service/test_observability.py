import http.client
import logging
import re
import threading
from contextlib import closing
from dataclasses import fields

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import gates
from gates.client import Client
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire.errors import NotFoundError
from gates_server.settings import Settings
from tests.service.support import ENDLESS, ROOT, refusal, serving, wait_for

ANY_PORT = "127.0.0.1:0"


def get(server, path):
    with closing(http.client.HTTPConnection(server.metrics_address, timeout=20)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_metrics_count_calls_and_name_no_model(tmp_path):
    with serving(tmp_path, metrics_listen=ANY_PORT) as server, Client(server.address) as client:
        client.train("xor", name="private", progress=print)
        client.predict("private", ["01"])
        with pytest.raises(NotFoundError):
            client.predict("private-too", ["01"])
        page = get(server, "/metrics")[1]
        assert get(server, "/other")[0] == 404
    families = list(text_string_to_metric_families(page))
    samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert samples["gates_call_seconds_count", "OK", "Predict"] == 1
    assert samples["gates_call_seconds_count", "NOT_FOUND", "Predict"] == 1
    assert samples["gates_trainings_total", "exact"] == 1
    assert samples["gates_cache_bytes",] > samples["gates_trainings_running",] == 0
    assert "private" not in page
    manual = (ROOT / "docs/operations.md").read_text()
    ours = [f.name for f in families if re.fullmatch("gates_.*(?<!_created)", f.name)]
    assert [name for name in ours if name not in manual] == []


def test_readiness_follows_the_warm_up_and_the_drain(tmp_path, monkeypatch):
    server, seen = serving(tmp_path, metrics_listen=ANY_PORT, drain_seconds=60), []
    monkeypatch.setattr("gates_server.server._warm_up", lambda: seen.append(get(server, "/ready")))
    with server, grpc.insecure_channel(server.address) as channel:
        assert (seen[0][0], get(server, "/ready")) == (503, (200, "OK\n"))
        call = GatesServiceStub(channel).Train.future(ENDLESS)
        wait_for(lambda: server.trainings.slots.running)
        (stopping := threading.Thread(target=server.__exit__)).start()
        wait_for(lambda: get(server, "/ready")[0] == 503)
        assert call.cancel()
        stopping.join()


def test_only_a_metrics_port_that_was_asked_for_must_be_free(tmp_path, monkeypatch):
    with serving(tmp_path, metrics_listen=ANY_PORT) as first:
        monkeypatch.setattr("gates_server.metrics.METRICS_ADDRESS", first.metrics_address)
        with serving(tmp_path, metrics_listen=None) as second:
            assert second.metrics_address != first.metrics_address
            assert get(second, "/ready")[0] == 200
        third = serving(tmp_path, metrics_listen=first.metrics_address)
        with pytest.raises(gates.GatesError, match="cannot serve metrics"), third:
            pass


def test_each_training_is_one_line(client, caplog):
    caplog.set_level(logging.INFO, "gates_server.trainings")
    for _ in range(2):
        client.train("xor", name="m", request_id='a "b"')
    client.train("xor", name="m", preset="perceptron")
    with pytest.raises(gates.InputError):
        client.train("xor", name="m", preset="two\nlines")
    results = [
        re.fullmatch(r"training name=m result=(\w+) .*", line)[1] for line in caplog.messages
    ]
    assert results == ["exact", "repeated", "inexact", "refused"]
    assert caplog.messages[0].endswith(r'request_id="a \"b\""')


def test_health_answers_when_every_other_thread_is_taken(server, stub, monkeypatch):
    held, release = [], threading.Event()
    monkeypatch.setattr(server.catalog, "describe", lambda *_: held.append(1) or release.wait())
    monkeypatch.setattr("gates_server.calls.log", logging.Logger("quiet", logging.CRITICAL))
    calls = [stub.GetModel.future(pb.GetModelRequest()) for _ in range(250)]
    try:
        wait_for(lambda: len(held) == 66 + 68 + 64)  # trainings, chores and the quick threads
        with grpc.insecure_channel(server.address) as channel:
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 20)
        assert health.status == health.SERVING
        assert not any(call.done() for call in calls)
    finally:
        release.set()


def test_bytes_that_are_no_message_are_bad_input(server):
    with grpc.insecure_channel(server.address) as channel:
        for method in ("Predict", "TrainStream"):
            call = channel.unary_stream(f"/gates.v1.GatesService/{method}")
            assert refusal(call, b"\xff")[:2] == ("INVALID_ARGUMENT", "BAD_INPUT")


def test_large_requests_share_a_bound(server, stub, monkeypatch):
    monkeypatch.setattr("gates_server.routes._MAX_HELD_BYTES", 3 * 2**20)
    large = pb.TrainRequest(name="m", table={"text": "xor" + " " * 2**21}, recipe=ENDLESS.recipe)
    holder = stub.Train.future(large)
    wait_for(lambda: server.trainings.slots.running)
    large.ClearField("recipe")
    assert refusal(stub.Train, large)[:2] == ("RESOURCE_EXHAUSTED", "SERVER_BUSY")
    holder.cancel()
    wait_for(lambda: not server.trainings.slots.running)
    assert stub.Train(large).model.exact


def test_every_setting_is_documented():
    manual = (ROOT / "docs/operations.md").read_text()
    flags = [f"`--{field.name.replace('_', '-')}`" for field in fields(Settings)]
    assert [flag for flag in flags if flag not in manual] == []
