"""The package in examples/backend, installed as a user's own would be."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gates.client import Client
from tests.service.support import server_process

EXAMPLE = Path(__file__).parents[2] / "examples" / "backend"

pytestmark = pytest.mark.full  # building it fetches its build backend


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--target", target, EXAMPLE]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return os.environ | {"PYTHONPATH": str(target)}


def test_a_server_finds_it_and_trains_with_it(environment, tmp_path):
    with (
        server_process("--store", tmp_path / "store.sqlite", env=environment) as (_, address),
        Client(address, timeout=120) as client,
    ):
        assert "scalar" in [backend.name for backend in client.list_backends()]
        client.train("xor", name="xor", preset="numpy-backprop", backend="scalar")
        model = client.fetch_model("xor")
        assert (model.exact, model.backend) == (True, "scalar")
        assert client.predict("xor", ["01", "11"], backend="scalar").tolist() == [[1], [0]]


def test_what_it_lacks_is_refused_by_name(environment, cli):
    done = cli("train", "xor", "--preset=dl4j-xor", "--backend=scalar", status=2, env=environment)
    assert "the scalar backend has no hardtanh, nll-2016" in done.stderr


def test_it_passes_the_conformance_kit(environment, tmp_path):
    (tmp_path / "test_scalar.py").write_text((EXAMPLE / "test_scalar.py").read_text())
    subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, check=True)
