import grpc
import pytest

from gates.client import Client
from gates.v1.gates_pb2_grpc import GatesServiceStub
from tests.service.postgres import running_postgres
from tests.service.support import serving


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def location(request, tmp_path):
    """Of an empty store, of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "new folder" / "store.sqlite")
    return request.getfixturevalue("postgres").new_store()


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.address, timeout=120) as client:
        yield client


@pytest.fixture
def stub(server):
    """A stock client, with every default."""
    with grpc.insecure_channel(server.address) as channel:
        yield GatesServiceStub(channel)
