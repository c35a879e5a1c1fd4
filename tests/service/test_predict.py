from itertools import product

import numpy as np
import pytest
from sqlalchemy import Engine, event

import gates
from gates.client import Client
from gates.v1 import gates_pb2 as pb
from gates.wire.errors import NotFoundError
from tests.service.support import refusal, serving, wait_for

UNTRAINED = gates.Recipe(steps=0)


def test_answers_come_in_kind(client, stub):
    client.train("0110,0001", name="m")
    expected = client.fetch_model("m").values(["01", "11"]).ravel().tolist()
    plain = stub.Predict(pb.PredictRequest(name="m", rows=["01", "11"]))
    assert plain == pb.PredictResponse(version=1, bits=["10", "01"])
    text = stub.Predict(pb.PredictRequest(name="m", rows=["01", "11"], include_values=True))
    assert text.values == expected
    rows = {"rows": 2, "columns": 2, "data": b"\x70"}
    packed = stub.Predict(pb.PredictRequest(name="m", packed_rows=rows, include_values=True))
    assert packed.packed_bits == pb.BitMatrix(rows=2, columns=2, data=b"\x90")
    assert np.frombuffer(packed.packed_values, "<f8").tolist() == expected


@pytest.mark.parametrize("rows", [[], np.zeros((0, 2), int)])
def test_no_rows_give_no_answers(client, rows):
    client.train("xor", name="m")
    assert client.predict("m", rows).shape == client.values("m", rows).shape == (0, 1)


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({}, "INVALID_ARGUMENT", "rows"),
        ({"rows": ["01"], "packed_rows": {}}, "INVALID_ARGUMENT", "rows"),
        ({"rows": ["01", "0x"]}, "INVALID_ARGUMENT", "rows"),
        (
            {"packed_rows": {"rows": 1, "columns": 3, "data": b"0"}},
            "INVALID_ARGUMENT",
            "packed_rows",
        ),
        (
            {"packed_rows": {"rows": 9, "columns": 2, "data": b"0"}},
            "INVALID_ARGUMENT",
            "packed_rows",
        ),
        ({"rows": ["01"], "backend": "abacus"}, "INVALID_ARGUMENT", "backend"),
        ({"rows": ["01"], "version": -1}, "INVALID_ARGUMENT", "version"),
        ({"rows": ["01"], "version": 2}, "NOT_FOUND", "version"),
        ({"rows": ["01"], "name": "other"}, "NOT_FOUND", "name"),
    ],
)
def test_bad_input_names_its_field(client, stub, fields, status, field):
    client.train("xor", name="m")
    found, _, blamed, _ = refusal(stub.Predict, pb.PredictRequest(**{"name": "m"} | fields))
    assert (found, blamed) == (status, field)


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize("packed", [False, True])
def test_a_refused_batch_says_how_many_rows_a_stock_client_can_take(client, stub, packed, values):
    client.train(gates.TruthTable.from_arrays(None, np.ones((2, 1024))), name="m", recipe=UNTRAINED)

    def request(count):
        matrix = {"rows": count, "columns": 1, "data": bytes(-(-count // 8))}
        rows = {"packed_rows": matrix} if packed else {"rows": ["0"] * count}
        return pb.PredictRequest(name="m", include_values=values, **rows)

    _, reason, _, message = refusal(stub.Predict, request(40_000))
    assert reason == "LIMIT_EXCEEDED"
    most = int(message.partition("at most ")[2].split()[0].replace(",", ""))
    assert 0.99 * 2**22 < stub.Predict(request(most)).ByteSize() <= 2**22


def test_the_client_splits_a_large_batch(client):
    random = np.random.default_rng(0)
    table = gates.TruthTable.from_arrays(None, random.integers(0, 2, (8, 1024)))
    client.train(table, name="m", recipe=UNTRAINED)
    model, rows = client.fetch_model("m"), random.integers(0, 2, (1500, 3))
    assert np.allclose(client.values("m", rows), model.values(rows), rtol=1e-12)
    assert np.array_equal(client.predict("m", ["011"] * 5000), model.predict(["011"] * 5000))


def test_a_bare_name_follows_every_change_at_once(tmp_path):
    with serving(tmp_path, refresh_seconds=3600) as server, Client(server.address) as client:

        def answer(version=None):
            prediction = client.run("m", ["11"], version=version)
            return prediction.version, prediction.bits.item()

        client.train("0110", name="m")
        assert answer() == (1, 0)
        client.train("0001", name="m")
        assert (answer(), answer(1)) == ((2, 1), (1, 0))
        client.promote_model("m", 1)
        assert answer() == (1, 0)
        assert client.delete_model("m", version=1) == (1, 2)
        assert answer() == (2, 1)
        with pytest.raises(NotFoundError):
            answer(1)
        client.delete_model("m")
        with pytest.raises(NotFoundError):
            answer()
        assert server.catalog.cache.size == 0


def test_a_repeated_row_gets_the_answer_to_its_own_request(client):
    client.train("xor", name="a")
    client.train("and", name="b")
    models = {name: client.fetch_model(name) for name in "ab"}
    for name, row in product("abab", ["01", "11"]):
        assert np.array_equal(client.predict(name, [row]), models[name].predict([row]))
        assert np.array_equal(client.values(name, [row]), models[name].values([row]))


def test_a_cached_model_needs_no_query(tmp_path):
    statements = []

    def record(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        with serving(tmp_path, refresh_seconds=3600) as server, Client(server.address) as client:
            client.train("xor", name="m")
            client.predict("m", ["01"])
            before = len(statements)
            client.predict("m", ["10"])
            assert len(statements) == before > 0
    finally:
        event.remove(Engine, "before_cursor_execute", record)


def test_a_second_server_on_the_store_catches_up(tmp_path, client):
    client.train("xor", name="m")
    with serving(tmp_path, refresh_seconds=0.05) as second, Client(second.address) as other:
        assert other.run("m", ["11"]).version == 1
        client.train("xor", name="m")
        wait_for(lambda: other.run("m", ["11"]).version == 2)


def test_the_cache_stays_within_its_bytes(tmp_path):
    with serving(tmp_path, cache_mib=1) as server, Client(server.address) as client:
        for name, units in zip("abcd", [15_000, 15_000, 15_000, 50_000], strict=True):
            client.train("xor", name=name, recipe=gates.Recipe(hidden=(units,), steps=0))
        for name in "abcda":
            expected = client.fetch_model(name).values(["01"])
            assert np.allclose(client.values(name, ["01"]), expected)
            assert 0 < server.catalog.cache.size <= 2**20
