"""Servers that share a store, or lose it."""

import socket
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from gates.client import Client
from gates.errors import UnavailableError
from gates.wire.errors import DeadlineError, NotFoundError, StoreError
from tests.service.support import serving

REFRESH = 0.2


@contextmanager
def replica(folder, location):
    with ExitStack() as stack:
        server = stack.enter_context(serving(folder, store=location, refresh_seconds=REFRESH))
        yield stack.enter_context(Client(server.address, timeout=60))


def after_the_delay(client, version=None):
    time.sleep(REFRESH)
    return client.predict("m", ["11"], version=version).item()


def test_what_one_server_changes_the_other_sees(tmp_path, location):
    with replica(tmp_path, location) as one, replica(tmp_path, location) as other:
        one.train("xor", name="m")
        assert other.predict("m", ["11"]).item() == 0
        one.train("and", name="m")
        assert after_the_delay(other) == 1
        one.promote_model("m", 1)
        assert (after_the_delay(other), after_the_delay(other, 2)) == (0, 1)
        one.delete_model("m", version=2)
        with pytest.raises(NotFoundError):
            after_the_delay(other, 2)
        first = one.train("or", name="n", request_id="once")
        assert other.train("or", name="n", request_id="once") == first


def test_a_restored_backup_may_reuse_a_number(tmp_path):
    path = tmp_path / "store.sqlite"
    with (
        replica(tmp_path, str(path)) as client,
        closing(sqlite3.connect(path)) as store,
        closing(sqlite3.connect(":memory:")) as backup,
    ):
        store.backup(backup)
        client.train("xor", name="m")
        assert client.predict("m", ["11"]).item() == 0
        backup.backup(store)
        assert client.train("and", name="m").version == 1
        assert client.predict("m", ["11"]).item() == 1


@pytest.mark.full
def test_a_client_keeps_looking_for_a_server_that_went():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Client(f"127.0.0.1:{listener.getsockname()[1]}", timeout=0.1) as client,
    ):
        with pytest.raises((DeadlineError, UnavailableError)):
            client.list_presets()
        listener.settimeout(3)  # by gRPC's own default, the last waits would be 4 s and more
        for _ in range(6):
            listener.accept()[0].close()


@pytest.mark.full
def test_a_lost_database_is_reported_until_it_is_back(tmp_path, postgres):
    with replica(tmp_path, postgres.new_store()) as client:
        client.train("xor", name="m")
        postgres.crash()
        try:
            with pytest.raises(StoreError, match="the store failed"):
                client.train("and", name="m")
            with pytest.raises(StoreError):
                after_the_delay(client)
        finally:
            postgres.start()
        assert after_the_delay(client) == 0
        assert client.train("and", name="m").version == 2
