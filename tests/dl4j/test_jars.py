import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import gates
from gates.backends.dl4j import jars
from gates.backends.dl4j.download import fetch_jars
from gates.backends.dl4j.process import Worker

PLATFORM = jars.this_platform()
GSON = "gson-2.8.0.jar"


@pytest.fixture(scope="module")
def real():
    return {path.name: path for path in jars.classpath()}


@pytest.fixture
def folder(real, tmp_path, monkeypatch):
    """GATES_JARS, with every jar but one."""
    folder = tmp_path / "jars"
    folder.mkdir()
    for name in real.keys() - {GSON}:
        (folder / name).symlink_to(real[name])
    monkeypatch.setenv("GATES_JARS", str(folder))
    return folder


@pytest.fixture
def mirror(real):
    """A Maven repository. Set its `spoil` to change what it sends."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            if self.path != f"/maven/com/google/code/gson/gson/2.8.0/{GSON}":
                return self.send_error(404)
            data = real[GSON].read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            return self.wfile.write(server.spoil(data))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.spoil = [], lambda data: data
        server.url = f"http://127.0.0.1:{server.server_port}/maven"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("platform", jars.PLATFORMS)
def test_each_platform_has_its_native_jars(platform):
    native = {jar.artifact for jar in jars.pinned(platform) if jar.platform == platform}
    assert native == {"nd4j-native", "nd4j-native-preset", "openblas", "javacpp"}


@pytest.mark.full
def test_the_list_is_what_maven_makes_of_the_pom():
    pin = Path(__file__).parents[2] / "jars" / "pin.py"
    subprocess.run([sys.executable, pin, "--check", PLATFORM], check=True)


def test_the_command_fetches_only_what_is_missing_and_is_then_quiet(cli, folder, mirror):
    assert "Fetched 1 jar " in cli("jars", "--mirror", mirror.url).stdout
    mirror.paths.clear()
    again = cli("jars", "--mirror", mirror.url)
    assert (again.stdout, again.stderr, mirror.paths) == ("", "", [])
    printed = cli("jars", "--classpath", "--mirror", mirror.url).stdout
    assert printed.strip().split(os.pathsep) == list(map(str, jars.classpath()))


def test_a_damaged_jar_is_never_loaded_and_is_replaced(real, folder, mirror):
    (folder / GSON).write_bytes(real[GSON].read_bytes()[:-1] + b"!")
    with pytest.raises(gates.UnavailableError, match=rf"{GSON} .*SHA-256.*gates jars"):
        Worker()
    seen = []
    [fetched] = fetch_jars(folder, PLATFORM, mirror.url, lambda *report: seen.append(report))
    assert seen[-1] == (GSON, fetched.size, fetched.size)
    assert folder / GSON in jars.classpath()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda data: data[:1000], "connection failed"), (lambda data: data[::-1], "SHA-256")],
)
def test_a_bad_download_leaves_nothing_and_the_next_one_heals(folder, mirror, spoil, message):
    mirror.spoil = spoil
    with pytest.raises(gates.UnavailableError, match=message):
        fetch_jars(folder, PLATFORM, mirror.url)
    assert not list(folder.rglob(GSON))
    # What a download that was killed outright would have left.
    left = folder / ".partial/com/google/code/gson/gson/2.8.0" / GSON
    left.parent.mkdir(parents=True)
    left.write_bytes(b"PK")
    mirror.spoil = lambda data: data
    fetch_jars(folder, PLATFORM, mirror.url)
    assert folder / GSON in jars.classpath()


def test_a_failure_does_not_show_the_mirrors_password(folder, mirror):
    with pytest.raises(gates.UnavailableError, match="lacks it") as caught:
        fetch_jars(folder, PLATFORM, mirror.url.replace("//", "//me:secret@") + "/elsewhere")
    assert "secret" not in str(caught.value)


def test_without_the_jars_numpy_works_and_dl4j_says_what_it_lacks(cli, folder, mirror, monkeypatch):
    monkeypatch.setenv("GATES_MAVEN_MIRROR", mirror.url)
    listed = {backend["name"]: backend for backend in cli.json("backends")["backends"]}
    assert listed["numpy"]["ready"]
    assert "lacks 1 of its 35 jars; run `gates jars`" in listed["dl4j"]["missing"]
    cli("train", "xor", "--preset", "dl4j-xor")
    assert "gates jars" in cli("train", "xor", "--backend", "dl4j", status=2).stderr
    assert not mirror.paths
    assert json.loads(cli("jars", "--json").stdout)["fetched"] == [GSON]
