"""Real servers for tests: in this process, or as the installed command."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from gates.v1 import gates_pb2 as pb
from gates_server.server import Server
from gates_server.settings import Settings

ROOT = Path(__file__).parents[2]
GATES_SERVER = Path(sys.executable).with_name("gates-server")
ENDLESS = pb.TrainRequest(name="endless", table={"text": "xor"}, recipe={"steps": 10**7})


def serving(folder, **settings):
    usual = {"listen": "127.0.0.1:0", "store": str(folder / "store.sqlite"), "drain_seconds": 0}
    return Server(Settings(**usual | settings))


@contextmanager
def server_process(*args, **options):
    """Gives the process and its address, once it is ready."""
    with tempfile.NamedTemporaryFile() as log:
        command = [GATES_SERVER, "--listen", "127.0.0.1:0", *map(str, args)]
        process = subprocess.Popen(command, stderr=log, **options)

        def address():
            text = Path(log.name).read_text()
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
