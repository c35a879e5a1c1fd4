"""Real servers for tests: in this process, or as the installed command."""

import atexit
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from gates.v1 import gates_pb2 as pb
from gates_server.server import Server
from gates_server.settings import Settings
from gates_server.workers.pool import Workers

ROOT = Path(__file__).parents[2]
GATES_SERVER = Path(sys.executable).with_name("gates-server")
ENDLESS = pb.TrainRequest(name="endless", table={"text": "xor"}, recipe={"steps": 10**7})


@cache
def shared_workers():
    """A worker takes a second to start, so the servers in this process share theirs."""
    workers = Workers(2, niceness=0)
    atexit.register(workers.close)
    return workers


def serving(folder, **settings):
    usual = {
        "listen": "127.0.0.1:0",
        "metrics_listen": "off",
        "store": str(folder / "store.sqlite"),
        "drain_seconds": 0,
    }
    return Server(Settings(**usual | settings), shared_workers())


@contextmanager
def server_process(*args, **options):
    """Gives the process, with the path of its `log`, and its address, once it is ready."""
    with tempfile.NamedTemporaryFile() as log:
        command = [GATES_SERVER, "--listen", "127.0.0.1:0", "--niceness", "0", *map(str, args)]
        process = subprocess.Popen(command, stderr=log, **options)
        process.log = Path(log.name)

        def address():
            text = process.log.read_text()
            assert process.poll() is None, text
            return re.search(r"listening on (\S+)", text)

        try:
            yield process, wait_for(address, 120)[1]
        finally:
            process.kill()
            process.wait()


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def refusal(method, request):
    """The status's name, the ErrorInfo's reason and field, and the message."""
    with pytest.raises(grpc.RpcError) as caught:
        list(method(request))
    status, info = rpc_status.from_call(caught.value), ErrorInfo()
    assert status.details[0].Unpack(info)
    return caught.value.code().name, info.reason, info.metadata.get("field"), status.message
