"""The contract of the store, which every kind of `location` keeps."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gates.errors import GatesError
from gates.wire.errors import ConflictError, NotFoundError, StoreError
from gates_server.store import NewVersion, Store


@pytest.fixture
def store(location):
    with closing(Store(location)) as store:
        yield store


def new(name="m", exact=True, columns=b"ab", file=b"file", request_id=None, request=b"request"):
    return NewVersion(name, exact, columns, b"summary", file, request_id, request)


def test_versions_count_up_and_outlive_the_connection(store, location):
    assert [store.add(new(file=file)).version for file in (b"\0one", b"two")] == [1, 2]
    assert store.add(new("M")).version == 1
    with closing(Store(location)) as reopened:
        assert reopened.get("m") == ("m", 2, True, b"summary")
        assert reopened.get("m", 1) == ("m", 1, False, b"summary")
        assert reopened.read_file("m", 1) == b"\0one"


@pytest.mark.parametrize("change", [{"exact": False}, {"columns": b"ba"}])
def test_a_doubtful_version_waits_to_be_promoted(store, change):
    store.add(new())
    assert not store.add(new(**change)).current
    assert store.get("m").version == 1
    assert store.promote("m", 2).current
    assert store.get("m").version == 2


def test_the_first_version_is_current_even_if_inexact(store):
    assert store.add(new(exact=False)).current
    assert not store.add(new(exact=False)).current
    assert store.add(new()).current


def test_columns_are_compared_with_the_current_version(store):
    store.add(new())
    store.add(new(columns=b"other"))
    assert not store.add(new(columns=b"other")).current
    assert store.add(new()).current


def test_deleting_the_current_version_returns_to_the_one_before(store):
    for _ in range(3):
        store.add(new())
    store.promote("m", 1)
    store.add(new(exact=False))
    assert store.add(new()) == ("m", 5, True, b"summary")
    assert [store.delete("m", version) for version in (5, 2, 1, 3)] == [
        (1, 1),
        (1, 1),
        (1, 3),
        (1, None),
    ]
    with pytest.raises(NotFoundError, match="no current version"):
        store.get("m")
    assert not store.add(new(exact=False)).current


def test_numbers_are_never_used_again(store):
    store.add(new())
    store.add(new())
    assert store.delete("m") == (2, None)
    with pytest.raises(NotFoundError, match="no model named"):
        store.read_file("m", 2)
    assert store.add(new(exact=False)) == ("m", 3, True, b"summary")


@pytest.mark.parametrize("method", ["get", "read_file", "promote", "delete"])
@pytest.mark.parametrize(("name", "field"), [("other", "name"), ("m", "version")])
def test_what_is_missing_is_named(store, method, name, field):
    store.add(new())
    with pytest.raises(NotFoundError) as caught:
        getattr(store, method)(name, 2)
    assert caught.value.field == field
    assert store.get("m").version == 1


def test_a_request_id_makes_one_version(store):
    with ThreadPoolExecutor(8) as threads:
        made = set(threads.map(store.add, [new(request_id="id")] * 16))
    assert made == {store.made_by("id", b"request")} == set(store.entries(None, None, 10))
    with pytest.raises(ConflictError):
        store.add(new("other", request_id="id", request=b"different"))
    assert store.add(new()).version == 2


def test_concurrent_writers_get_distinct_versions(store, location):
    with closing(Store(location)) as second, ThreadPoolExecutor(8) as threads:
        entries = list(threads.map(lambda writer: writer.add(new()), [store, second] * 16))
    assert sorted(entry.version for entry in entries) == list(range(1, 33))
    assert store.get("m").version == 32


def test_servers_may_all_start_at_once_on_an_empty_store(location):
    def start(_):
        with closing(Store(location)) as store:
            return store.add(new()).version

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(start, range(8))) == list(range(1, 9))


def test_names_are_ordered_by_their_bytes(store):
    names = ["a", "B", "a-b", "a.c", "a_a", "ab"]
    for name in names:
        store.add(new(name))
    assert [entry.name for entry in store.entries(None, ("B", 1), 9)] == sorted(names)[1:]


def test_entries_come_in_order_from_any_place(store):
    for name in "baba":
        store.add(new(name))

    def keys(*args):
        return [entry[:2] for entry in store.entries(*args)]

    assert keys(None, None, 3) == [("a", 1), ("a", 2), ("b", 1)]
    assert keys(None, ("a", 1), 2) == [("a", 2), ("b", 1)]
    assert keys("a", ("a", 1), 9) == [("a", 2)]


def test_a_newer_store_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "CREATE TABLE gates_schema (version INT); INSERT INTO gates_schema VALUES (2)"
        )
    before = path.read_bytes()
    with pytest.raises(StoreError, match="schema 2, from a newer Gates"):
        Store(str(path))
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_another_kind_of_file_is_refused_untouched(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database\n" * 20)
    with pytest.raises(StoreError, match=r"notes\.txt: file is not a database"):
        Store(str(path))
    assert path.read_text() == "not a database\n" * 20


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("oracle://user:secret@/gates", "must begin with postgresql://"),
        ("dbname=gates password=secret", "as a URL"),
        ("postgresql:/user:secret@/gates", "as a URL"),
        ("postgresql://user:top@secret@/gates", "%40"),
        ("postgres://user:secret@/gates?password=secret&host={}", "cannot open postgresql://user"),
    ],
)
def test_a_password_stays_out_of_errors(tmp_path, monkeypatch, url, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GatesError, match=cause) as caught:
        Store(url.format(tmp_path))
    assert "secret" not in str(caught.value)
