import sqlite3
from contextlib import closing

import grpc
import numpy as np
import pytest

import gates
from gates.backends import list_backends
from gates.client import Client
from gates.export import export_bytes
from gates.summary import summarise_table
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates.wire.errors import StoreError
from gates_server.workers.jobs import pack
from tests.service.support import refusal, serving

UNTRAINED = gates.Recipe(steps=0)


def test_pages_skip_nothing_when_models_go(client, stub):
    for name in "bab":
        client.train("xor", name=name)
    first = stub.ListModels(pb.ListModelsRequest(page_size=2))
    assert [(m.name, m.version, m.current) for m in first.models] == [
        ("a", 1, True),
        ("b", 1, False),
    ]
    client.delete_model("a")
    last = stub.ListModels(pb.ListModelsRequest(page_size=1, page_token=first.next_page_token))
    assert ([model.version for model in last.models], last.next_page_token) == ([2], "")


def test_a_long_list_is_whole(server, client):
    model = pack(gates.train("xor"))
    for _ in range(205):
        server.catalog.add("m", model, None, None)
    assert [model.version for model in client.list_models("m")] == list(range(1, 206))


def test_the_longest_names_fit_a_stock_client(client):
    names = [f"{index:𝕏>256}" for index in range(1024)]
    table = gates.TruthTable.from_arrays(
        np.eye(1024)[:2], np.eye(1024)[:2], inputs=names, outputs=names
    )
    for _ in range(3):
        client.train(table, name="m", recipe=UNTRAINED)
    assert [model.inputs for model in client.list_models()] == [table.inputs] * 3
    assert client.describe_table(table) == summarise_table(table)


def test_a_large_model_comes_in_pieces(client, stub):
    info = client.train("xor", name="m", recipe=gates.Recipe(hidden=(150_000,), steps=0))
    pieces = list(stub.DownloadModel(pb.DownloadModelRequest(name="m")))
    assert sum(len(piece.data) for piece in pieces) == pieces[0].total_bytes > 2**22
    assert client.fetch_model("m").parameter_count == info.parameter_count


def test_a_download_that_is_not_read_gives_up_its_slot(tmp_path, monkeypatch):
    monkeypatch.setattr("gates_server.server._MAX_CHORES", 1)
    monkeypatch.setattr("gates_server.service._SECONDS_FOR_A_PIECE", 1)
    with (
        serving(tmp_path) as server,
        Client(server.address, timeout=20) as client,
        grpc.insecure_channel(server.address, [("grpc.http2.bdp_probe", 0)]) as small_window,
    ):
        client.train("xor", name="m", recipe=gates.Recipe(hidden=(300_000,), steps=0))
        pieces = GatesServiceStub(small_window).DownloadModel(pb.DownloadModelRequest(name="m"))
        next(pieces)
        assert client.describe_table("xor").rows == 4
        with pytest.raises(grpc.RpcError, match="CANCELLED"):
            list(pieces)


def test_a_download_is_the_librarys_export(client, tmp_path):
    client.train("xor", name="m")
    client.download_model("m", tmp_path / "Gate.onnx")
    expected = export_bytes(client.fetch_model("m"), "onnx", "Gate")
    assert (tmp_path / "Gate.onnx").read_bytes() == expected


@pytest.mark.parametrize(
    ("method", "fields", "field"),
    [
        ("ListModels", {"page_token": "é"}, "page_token"),
        ("ListModels", {"page_size": -1}, "page_size"),
        ("DownloadModel", {"name": "m", "format": "pickle"}, "format"),
        ("PromoteModel", {"name": "m"}, "version"),
        ("DeleteModel", {"name": "m", "version": 0}, "version"),
        ("DeleteModel", {}, "name"),
        ("DescribeTable", {}, "table"),
    ],
)
def test_bad_input_names_its_field(client, stub, method, fields, field):
    client.train("xor", name="m")
    request = getattr(pb, f"{method}Request")(**fields)
    assert refusal(getattr(stub, method), request)[:3] == ("INVALID_ARGUMENT", "BAD_INPUT", field)
    assert client.get_model("m").version == 1


def test_a_model_from_a_newer_release_is_refused(server, client, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr("gates.model_file.FORMAT_VERSION", 99)
        server.catalog.add("m", pack(gates.train("xor")), None, None)
    with pytest.raises(StoreError, match=r"m@1.*newer Gates"):
        client.predict("m", ["01"])


def test_a_failed_write_stores_nothing_and_the_server_recovers(client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite", isolation_level=None)) as database:
        database.execute("ALTER TABLE gates_files RENAME TO away")
        with pytest.raises(StoreError):
            client.train("xor", name="m")
        database.execute("ALTER TABLE away RENAME TO gates_files")
    assert client.train("xor", name="m").version == 1


def test_backends_and_presets_are_the_librarys(client):
    assert client.list_backends() == list_backends()
    assert client.list_presets() == gates.PRESETS
