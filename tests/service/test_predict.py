import numpy as np
import pytest
from sqlalchemy import Engine, event

import gates
from gates.arrays import as_text
from gates.client import Client
from gates.queries import Standing, specified_cells, standings
from gates.v1 import gates_pb2 as pb
from gates.wire.bits import pack
from gates.wire.errors import NotFoundError
from gates.wire.prediction import most_rows
from tests.service.support import refusal, serving, wait_for
from tests.tables.helpers import workbook

UNTRAINED = gates.Recipe(steps=0)


def test_answers_come_in_kind(client, stub):
    client.train("0110,0001", name="m")
    expected = client.fetch_model("m").values(["01", "11"]).ravel().tolist()
    plain = stub.Predict(pb.PredictRequest(name="m", rows=["01", "11"]))
    assert plain == pb.PredictResponse(version=1, bits=["10", "01"])
    text = stub.Predict(pb.PredictRequest(name="m", rows=["01", "11"], include_values=True))
    assert text.values == pytest.approx(expected)
    rows = {"rows": 2, "columns": 2, "data": b"\x70"}
    packed = stub.Predict(pb.PredictRequest(name="m", packed_rows=rows, include_values=True))
    assert packed.packed_bits == pb.BitMatrix(rows=2, columns=2, data=b"\x90")
    assert np.frombuffer(packed.packed_values, "<f8").tolist() == text.values


def test_rows_come_by_name_or_in_a_file(client, stub, tmp_path):
    client.train("a & !b", name="m")
    book = workbook(Notes=[["x"]], Rows=[["id", "b", "a"], ["p", "N", "Y"], ["q", 1, 1]])
    named = [{"b": False, "a": True}, {"a": True, "b": True}]
    for given in [
        {"rows": ["b=0 a=1", "11"]},
        {"named_rows": [{"inputs": row} for row in named]},
        {"file": {"content": b"b,a\n0,1\n1,1\n"}},
        {"file": {"content": book, "format": "xlsx"}, "sheet": "Rows"},
    ]:
        assert stub.Predict(pb.PredictRequest(name="m", **given)).bits == ["1", "0"]
    for rows in [named, ["b=0 a=1", "11"], [{"a": "Y", "b": "N"}, "11"]]:
        assert client.predict("m", rows).tolist() == [[1], [0]]
    many = pb.PredictRequest(name="m", named_rows=[{"inputs": row} for row in named] * 1000)
    assert stub.Predict(many).bits == ["1", "0"] * 1000
    assert client.predict("m", "10").item() == client.predict("m", {"a": 1, "b": 0}).item() == 1
    (tmp_path / "rows.xlsx").write_bytes(book)
    assert client.run_file("m", tmp_path / "rows.xlsx", sheet=2).bits.tolist() == [[1], [0]]


@pytest.mark.parametrize("inputs", [3, 9, 30, 72])
def test_guesses_are_marked_as_the_library_marks_them(client, stub, inputs):
    random = np.random.default_rng(0)
    rows = np.unique(np.vstack([random.integers(0, 2, (40, inputs)), np.zeros(inputs)]), axis=0)
    listed = rows[::2]
    table = gates.TruthTable.from_arrays(listed, np.resize([0, 1, 1, -1, -1, -1], (len(listed), 2)))
    client.train(table, name="m")
    rows = random.permutation(rows).astype(np.uint8)
    expected, cells = standings(table, rows), specified_cells(table, rows)
    assert set(expected) == set(Standing)
    for form in (rows, as_text(rows)):
        prediction = client.run("m", form)
        assert prediction.standings == expected
        assert np.array_equal(prediction.marked_bits, cells)
    for row, standing, text in zip(as_text(rows), expected, as_text(cells), strict=True):
        guess = pb.Guess(row=0, absent=standing == "absent", bits=text)
        guesses = stub.Predict(pb.PredictRequest(name="m", rows=[row])).guesses
        assert list(guesses) == ([] if standing == "specified" else [guess])


@pytest.mark.parametrize("recipe", [None, gates.Recipe(steps=3)])
@pytest.mark.parametrize("inputs", [5, 24])
def test_every_route_gives_the_bits_that_were_verified(client, inputs, recipe):
    rows = np.unique(np.random.default_rng(0).integers(0, 2, (1500, inputs)), axis=0)
    table = gates.TruthTable.from_arrays(rows, rows[:, :3] ^ rows[:, 1:4])
    info = client.train(table, name="m", recipe=recipe)
    bits = client.predict("m", rows)
    assert (bits != table.cells).any(axis=1).sum() == info.wrong_rows
    assert np.array_equal(bits, client.fetch_model("m").predict(rows))
    singles = [client.predict("m", row)[0] for row in as_text(rows[:32])]
    assert np.array_equal(singles, bits[:32])


@pytest.mark.parametrize("weight", [0, 1e-9, 1e-3, -1e-3])
def test_one_row_on_the_threshold_is_decided_as_a_batch_is(client, weight):
    start = gates.Start("given", weights=[[[weight]] * 30])
    recipe = gates.Recipe(hidden=(), start=start, steps=0, dtype="float32")
    client.train(gates.TruthTable.from_arrays([[1] * 30], [1]), name="m", recipe=recipe)
    assert client.predict("m", "1" * 30) == client.predict("m", [[1] * 30]) == (weight > 1e-6)


def test_a_batch_on_several_threads_equals_its_parts():
    model = gates.train("adder:4")
    rows = np.random.default_rng(0).integers(0, 2, (200_001, 8))
    parts = [model.values(part) for part in np.array_split(rows, 100)]
    assert np.array_equal(model.values(rows), np.concatenate(parts))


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
        ({"rows": ["01"], "named_rows": [{}]}, "INVALID_ARGUMENT", "rows"),
        *[({"rows": [row]}, "INVALID_ARGUMENT", "rows") for row in ("", "1", "+1", "0١", "a=1")],
        ({"rows": ["01"], "sheet": "1"}, "INVALID_ARGUMENT", "sheet"),
        ({"named_rows": [{}]}, "INVALID_ARGUMENT", "named_rows"),
        ({"named_rows": [{"inputs": {"a": True, "z": True}}]}, "INVALID_ARGUMENT", "named_rows"),
        ({"file": {}}, "INVALID_ARGUMENT", "file.content"),
        ({"file": {"content": b"a,z\n0,1\n"}}, "INVALID_ARGUMENT", "file.content"),
        ({"file": {"content": b"0,1\n", "format": "doc"}}, "INVALID_ARGUMENT", "file.format"),
        ({"file": {"content": b"0,1\n"}, "sheet": "1"}, "INVALID_ARGUMENT", "sheet"),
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


@pytest.mark.parametrize("packed", [False, True])
def test_the_limit_leaves_room_for_guesses(client, stub, packed):
    client.train(
        gates.TruthTable.from_arrays([[1]], np.ones((1, 1024))), name="m", recipe=UNTRAINED
    )
    most = most_rows(1024, packed=packed, values=False)
    rows = {"packed_rows": pack(np.zeros((most, 1), bool))} if packed else {"rows": ["0"] * most}
    assert 0.99 * 2**22 < stub.Predict(pb.PredictRequest(name="m", **rows)).ByteSize() <= 2**22


def test_too_many_rows_are_refused_unread(client, stub, monkeypatch):
    client.train("xor", name="m")
    monkeypatch.delattr("gates.wire.prediction._has_names")
    request = pb.PredictRequest(name="m", rows=["01"] * 2**20)
    assert refusal(stub.Predict, request)[1:3] == ("LIMIT_EXCEEDED", "rows")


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


def test_a_tabulated_function_counts_in_the_caches_bytes(server, client):
    client.train(gates.TruthTable.from_arrays([[0] * 16], [[1]]), name="m", recipe=UNTRAINED)
    client.predict("m", "0" * 16)
    assert server.catalog.cache.size > 2**16 * (8 + 1)  # a float64 and a character for each row


def test_a_cached_model_needs_no_query(tmp_path):
    statements = []

    def record(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        with serving(tmp_path, refresh_seconds=3600) as server, Client(server.address) as client:
            client.train("xor", name="m")
            client.predict("m", ["01"])
            assert sum("gates_files.content" in statement for statement in statements) == 1
            with pytest.raises(NotFoundError):
                client.predict("other", ["01"])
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


def test_a_name_whose_version_went_unseen_falls_back(tmp_path, client):
    client.train("xor", name="m")
    client.train("and", name="m")
    with serving(tmp_path, refresh_seconds=3600) as second, Client(second.address) as other:
        assert other.run("m", ["11"]).version == 2
        second.catalog.cache._loaded.clear()  # as when other models push it out
        client.delete_model("m", version=2)
        assert other.run("m", ["11"]).version == 1


def test_the_cache_stays_within_its_bytes(tmp_path):
    with serving(tmp_path, cache_mib=1) as server, Client(server.address) as client:
        for name, units in zip("abcd", [15_000, 15_000, 15_000, 50_000], strict=True):
            client.train("xor", name=name, recipe=gates.Recipe(hidden=(units,), steps=0))
        for name in "abcda":
            expected = client.fetch_model(name).values(["01"])
            assert np.allclose(client.values(name, ["01"]), expected)
            assert 0 < server.catalog.cache.size <= 2**20
