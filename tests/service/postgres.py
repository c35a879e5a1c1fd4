"""A PostgreSQL cluster of our own, in a temporary folder and on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class Cluster:
    def __init__(self, folder):
        self._folder, self._numbers = folder, itertools.count()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self._port = free.getsockname()[1]
        # Like most in the field, it sorts text as people do, and not by bytes.
        locale = ("--locale=C", "--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en")
        self._run("initdb", "--no-sync", "--auth=trust", "--username=gates", *locale)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_store(self):
        """The URL of an empty schema."""
        url, name = f"postgresql://gates@127.0.0.1:{self._port}/postgres", f"s{next(self._numbers)}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [_find(program), *arguments, "--pgdata=data"],
            cwd=self._folder,
            user=_USER,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="gates-postgres-") as folder:
        if _USER:
            shutil.chown(folder, _USER)
        cluster = Cluster(folder)
        cluster.start()
        try:
            yield cluster
        finally:
            if Path(folder, "data/postmaster.pid").exists():
                cluster.crash()


def _find(program):
    """Debian keeps the server's programs off the PATH."""
    if found := shutil.which(program):
        return found
    return Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip(), program)
