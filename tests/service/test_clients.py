"""The example clients, each built from proto/ by the commands in the docs, on a live server."""

import re
import shutil
import subprocess

import pytest

from gates.wire import DEFAULT_ADDRESS
from tests.service.support import ROOT, wait_for

# What each client must print, in this order.
SCENARIOS = [
    r"train: version 1, exact true",
    r"(progress: \w+\n)*progress: verifying\nstream: version 2",
    r"predict: 0 1 1 0",
    r"bad request: INVALID_ARGUMENT, rows: row 1 is .012.; .*",
    r"deadline: DEADLINE_EXCEEDED",
]
BESIDES = {
    "java": ["details: BAD_INPUT in rows", "dl4j: 0 1 1 0"],
    "go": ["details: BAD_INPUT in rows"],
    "node": [],
}


@pytest.mark.full
@pytest.mark.parametrize("language", BESIDES)
def test_a_client_goes_through_every_scenario(server, client, tmp_path, language):
    built = shutil.ignore_patterns("build", "target", "node_modules")
    for folder in ("proto", f"examples/clients/{language}"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    page = (ROOT / "docs/clients.md").read_text()
    [script] = re.findall(rf"```sh\n(cd examples/clients/{language}\n.*?)```", page, re.DOTALL)
    command = ["sh", "-ec", script.replace(DEFAULT_ADDRESS, server.address)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]

    lines = re.sub(r"\x1b\[\d*m", "", done.stdout).splitlines()  # Maven resets the colour
    assert set(BESIDES[language]) <= set(lines)
    common = "\n".join(line for line in lines if line not in BESIDES[language])
    assert re.search("\n".join(SCENARIOS), common), done.stdout
    wait_for(lambda: not server.trainings.slots.running)
    assert [model.version for model in client.list_models(f"{language}-xor")] == [1, 2]
