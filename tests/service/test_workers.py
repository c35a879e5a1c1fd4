import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import grpc
import psutil
import pytest

import gates
from gates.client import Client
from gates.errors import CancelledError, UnavailableError
from gates.v1 import gates_pb2 as pb
from gates.v1.gates_pb2_grpc import GatesServiceStub
from gates_server.workers.pool import Workers
from tests.service import worker_jobs as jobs
from tests.service.support import ENDLESS, ROOT, server_process, serving, wait_for

NEVER = threading.Event()


@pytest.fixture(scope="module")
def workers():
    with closing(Workers(1, niceness=1)) as workers:
        yield workers


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_worker_gives_way_and_survives_errors_and_cancels(workers):
    pid, ended = workers.run(jobs.pid, ended=NEVER), threading.Event()
    assert psutil.Process(pid).nice() == min(os.nice(0) + 1, 19)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        workers.run(jobs.bug, ended=NEVER)
    with pytest.raises(gates.LimitError, match="memory"):
        workers.run(jobs.hoard, 2**60, ended=NEVER)
    with pytest.raises(CancelledError, match="the training was cancelled"):
        workers.run(jobs.endless, ended=ended, progress=lambda _: ended.set())
    assert workers.run(jobs.pid, ended=NEVER) == pid


@pytest.mark.parametrize(
    ("job", "options", "error", "cause"),
    [
        (jobs.stuck, {}, CancelledError, "cancelled"),
        (jobs.stuck, {"ended": NEVER, "max_seconds": 0.2}, gates.LimitError, "0.2 seconds"),
        (jobs.hoard, {"ended": NEVER, "max_bytes": 2**28}, gates.LimitError, "256 MiB"),
        (jobs.die, {}, UnavailableError, "signal 9"),
    ],
)
def test_a_hopeless_job_dies_alone(workers, job, options, error, cause):
    process, ended = psutil.Process(workers.run(jobs.pid, ended=NEVER)), threading.Event()
    with pytest.raises(error, match=cause):
        workers.run(job, **{"ended": ended} | options, progress=lambda _: ended.set())
    assert not process.is_running()


def test_an_idle_worker_that_died_is_replaced_unseen(workers):
    process = psutil.Process(workers.run(jobs.pid, ended=NEVER))
    process.kill()
    wait_for(lambda: is_gone(process))
    time.sleep(0.1)  # for its last thread
    assert workers.run(jobs.pid, ended=NEVER) != process.pid


@pytest.mark.parametrize("backend", ["numpy", pytest.param("dl4j", marks=pytest.mark.full)])
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(tmp_path, how, backend):
    request = pb.TrainStreamRequest(request=ENDLESS)
    request.request.backend = backend
    flags = ("--store", tmp_path / "store.sqlite", "--drain-seconds=0.2")
    with server_process(*flags) as (process, address), grpc.insecure_channel(address) as channel:
        call = GatesServiceStub(channel).TrainStream(request)
        next(event for event in call if event.progress.steps)
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) == 2 + (backend == "dl4j")
        process.send_signal(how)
        assert process.wait(20) == (0 if how == signal.SIGTERM else -how)
        wait_for(lambda: all(map(is_gone, children)), 0 if how == signal.SIGTERM else 20)
        assert not re.search("Traceback|ERROR", process.log.read_text())


def test_a_worker_that_holds_the_interpreter_still_dies_with_its_parent():
    script = """if True:
        import threading
        from gates_server.workers.pool import Workers
        from tests.service.worker_jobs import stuck
        Workers(1, 0).run(stuck, ended=threading.Event(), progress=print)
    """
    command = [sys.executable, "-uc", script]
    with psutil.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline()
        [worker] = parent.children()
        parent.kill()
    wait_for(lambda: is_gone(worker))


def test_limits_on_cells_and_steps(tmp_path):
    with serving(tmp_path, max_cells=4, max_steps=10) as server, Client(server.address) as client:
        short = gates.Recipe(steps=10)
        assert client.train("xor", name="m", recipe=short).steps == 10
        for table, options, field in [
            ("adder:1", {}, "table"),
            ("xor", {"recipe": gates.Recipe(steps=11)}, "recipe.steps"),
            ("xor", {"preset": "dl4j-xor"}, "preset"),
            ("xor", {"recipe": short, "validation": "adder:1"}, "validation"),
        ]:
            with pytest.raises(gates.LimitError) as caught:
                client.train(table, name="m", **options)
            assert caught.value.field == field
