import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "gates",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("gates")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public benchmark tables."""
    if "GATES_CORPUS" not in os.environ:
        pytest.skip("GATES_CORPUS is not set")
    return Path(os.environ["GATES_CORPUS"]).resolve()


class Cli:
    """Runs the installed `gates` command in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, status=0, **options):
        command = [Path(sys.executable).with_name("gates"), *map(str, args)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
