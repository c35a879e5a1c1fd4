"""Gates as a user installs it: outside the checkout, with only its declared dependencies."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    run(UV, "venv", "--python", sys.executable, "venv", cwd=folder)
    pins = ROOT / "constraints.txt"
    run(UV, "pip", "install", "--python", "venv", "--constraint", pins, requirement, cwd=folder)
    return folder / "venv" / "bin"


def test_the_wheel_works(tmp_path):
    run(UV, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"gates", "gates_server"}
    programs = install(wheel, tmp_path)

    def gates(*args):
        return json.loads(run(programs / "gates", *args, "--json", cwd=tmp_path))

    (tmp_path / "xor.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert gates("train", "xor.csv", "--out", "xor.gates")["exact"]
    for export in ("xor.onnx", "Xor.java"):
        gates("export", "xor.gates", export)
    gates("explain", "xor.gates", "--html", "xor.html")
    assert gates("parity", "a ^ b")["passed"]

    serve = [programs / "gates-server", "--listen", "127.0.0.1:0", "--store", "store.db"]
    with subprocess.Popen(serve, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"listening on (\S+)", line) for line in server.stderr)
            there = ("--server", next(filter(None, addresses))[1])
            assert gates("train", "xor", "--name", "xor", *there)["exact"]
            assert gates("predict", "xor", "01", "11", *there)["bits"] == ["1", "0"]
        finally:
            server.terminate()


def test_a_git_url_works(tmp_path):
    programs = install(f"git+{ROOT.as_uri()}", tmp_path)
    assert "Exact" in run(programs / "gates", "train", "xor", "--preset", "dl4j-xor", cwd=tmp_path)
    assert "--listen" in run(programs / "gates-server", "--help", cwd=tmp_path)
