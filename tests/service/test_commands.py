import os
import socket
import subprocess
import sys
from datetime import datetime

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import gates
from gates.client import Client
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates_server.server import Server
from tests.service.support import ENDLESS, GATES_SERVER, server_process, serving


def test_a_models_life_on_the_command_line(cli, server, tmp_path):
    there = ("--server", server.address)
    trained = cli.json("train", "xor", *there, "--name", "m", "--out", "copy.gates")
    assert (trained["exact"], trained["name"], trained["version"]) == (True, "m", 1)
    predicted = cli.json("predict", "m", "01", "11", *there)
    assert predicted["bits"] == ["1", "0"]
    assert (
        predicted["values"]
        == gates.load_model(tmp_path / "copy.gates").values(["01", "11"]).tolist()
    )

    held = cli("train", "xor", "--preset", "perceptron", *there, "--name", "m", status=1)
    assert "does not take over the name m, because it is not exact" in held.stdout
    assert "m now means m@2" in cli("models", *there, "promote", "m@2").stdout
    listed = cli.json("models", *there)["models"]
    assert [(model["version"], model["current"]) for model in listed] == [(1, False), (2, True)]
    assert datetime.fromisoformat(listed[0]["create_time"]).tzinfo

    cli("models", "fetch", "m@1", *there)
    assert gates.load_model(tmp_path / "m.gates").exact
    assert "m.gates exists" in cli("models", "fetch", "m", *there, status=2).stderr
    assert "m means m@1" in cli("models", "delete", "m@2", *there).stdout
    assert cli("models", "list", "m", *there).stdout.splitlines()[1].startswith("m@1 ")
    assert "no version 2" in cli("predict", "m@2", "01", *there, status=2).stderr
    assert "NAME@VERSION" in cli("models", "delete", "m@", *there, status=2).stderr
    assert "--name" in cli("train", "xor", *there, status=2).stderr


def test_a_server_that_is_not_there_gets_one_message(cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        [message] = cli("models", "--server", address, status=2).stderr.splitlines()
    assert f"no answer from {address}" in message


def test_an_answered_training_survives_a_kill(tmp_path):
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path), "HOME": str(tmp_path)}
    environment.pop("GATES_STORE", None)
    with server_process(env=environment) as (process, address), Client(address) as client:
        client.train("xor", name="m")
        process.kill()
    [store] = tmp_path.rglob("gates/store.sqlite")
    with serving(store.parent) as server, Client(server.address) as client:
        assert client.predict("m", ["01", "11"]).tolist() == [[1], [0]]


def test_sigterm_lets_short_work_finish_and_stops_the_rest(tmp_path):
    settings = {"GATES_STORE": str(tmp_path / "store.sqlite"), "GATES_DRAIN_SECONDS": "2"}
    short = pb.TrainRequest(
        name="short", table=ENDLESS.table, recipe=ENDLESS.recipe, time_budget=0.5
    )
    with (
        server_process(env=os.environ | settings) as (process, address),
        grpc.insecure_channel(address) as channel,
    ):
        stream = GatesServiceStub(channel).TrainStream
        calls = [stream(pb.TrainStreamRequest(request=request)) for request in (ENDLESS, short)]
        assert all(next(call).HasField("progress") for call in calls)
        process.terminate()
        assert list(calls[1])[-1].model.version == 1
        assert process.wait(20) == 0
    with serving(tmp_path) as server, Client(server.address) as client:
        assert [model.name for model in client.list_models()] == ["short"]


def test_a_port_is_never_shared(server, tmp_path):
    command = [GATES_SERVER, "--listen", server.address, "--store", tmp_path / "second.sqlite"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert f"error: cannot listen on {server.address}" in done.stderr


@pytest.mark.parametrize("address", ["50051", ":50051", "127.0.0.1:70000"])
def test_an_address_needs_a_host_and_a_port(tmp_path, address):
    with pytest.raises(gates.InputError, match="HOST:PORT"), serving(tmp_path, listen=address):
        pass


def test_health_waits_for_the_warm_up(tmp_path, monkeypatch):
    server, seen = serving(tmp_path), []

    def check():
        with grpc.insecure_channel(server.address) as channel:
            for service in ("", "gates.v1.GatesService"):
                request = health_pb2.HealthCheckRequest(service=service)
                seen.append(health_pb2_grpc.HealthStub(channel).Check(request).status)

    monkeypatch.setattr(f"{Server.__module__}._warm_up", check)
    with server:
        check()
    statuses = health_pb2.HealthCheckResponse
    assert seen == [statuses.NOT_SERVING] * 2 + [statuses.SERVING] * 2


def test_reflection_lists_the_services(server):
    with grpc.insecure_channel(server.address) as channel:
        services = set(ProtoReflectionDescriptorDatabase(channel).get_services())
    assert {"gates.v1.GatesService", "grpc.health.v1.Health"} <= services


def test_local_work_never_imports_grpc():
    script = "import sys, gates.cli.commands.train, gates.summary; sys.exit('grpc' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
