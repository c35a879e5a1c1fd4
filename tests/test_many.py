import os
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

import gates
from gates import InputError, TruthTable
from gates.backends.numpy import NumpyBackend
from gates.many import train_each

TABLES = ["xor", "adder:3", "seven-segment", "parity:6", "mux:2"]


def assert_same_weights(models, tables, **options):
    for model, table in zip(models, tables, strict=True):
        alone = gates.train(table, **options)
        assert model.table == alone.table
        assert np.array_equal(model.network.parameters(), alone.network.parameters())


def test_models_come_in_order_and_as_train_makes_them():
    tables = [TruthTable.from_arrays(None, list(map(int, f"{n:08b}"))) for n in range(256)]
    assert_same_weights(gates.train_many(iter(tables), seed=3), tables, seed=3)
    assert gates.train_many([]) == []


def test_one_bad_table_spoils_nothing():
    good, unread, refused = gates.train_many(
        ["decoder:2", "011", "xor"], preset="softmax-regression"
    )
    assert good.exact
    assert isinstance(unread, InputError)
    assert "softmax" in str(refused)


def test_a_table_that_kills_its_worker_spoils_nothing():
    class Fatal(NumpyBackend):
        def trainer(self, network, *rest):
            if network.widths[0] == 4:
                os._exit(1)
            return super().trainer(network, *rest)

    first, killed, last = gates.train_many(
        ["xor", "adder:2", "and"], backend=Fatal(), preset="dl4j-xor"
    )
    assert first.layers == last.layers == [2, 4, 1]
    assert isinstance(killed, gates.UnavailableError)


def test_a_wrong_option_is_refused_at_once():
    with pytest.raises(TypeError, match="sead"):
        gates.train_many(TABLES, sead=1)


def test_a_second_run_skips_only_what_is_done_for_the_same_table(tmp_path):
    files = [tmp_path / "gate.truth", tmp_path / "other" / "gate.truth", tmp_path / "or.truth"]
    files[1].parent.mkdir()
    for file, text in zip(files, ["0110", "1000", "1110"], strict=True):
        file.write_text(text)

    def skipped(**options):
        outcomes = train_each(files, out=tmp_path / "models", **options)
        return [outcome.skipped for outcome in sorted(outcomes, key=lambda o: o.index)]

    assert skipped() == [False, False, False]
    assert len(list((tmp_path / "models").iterdir())) == 3
    files[2].write_text("0001")
    assert skipped() == [True, True, False]
    assert gates.load_model(tmp_path / "models" / "or.gates").table == gates.read_table(files[2])
    assert skipped(seed=1) == [False, False, False]


def test_what_the_budget_cut_short_is_not_done(tmp_path):
    [rushed] = gates.train_many(["multiplier:4"], out=tmp_path, time_budget=1e-9)
    [again] = gates.train_many(["multiplier:4"], out=tmp_path)
    assert (rushed.origin.cut_short, again.origin.cut_short) == (True, False)
    assert rushed.patched_rows > again.patched_rows == 0


def test_expressions_that_spell_alike_get_files_of_their_own(tmp_path):
    for expression in ("a&b", "a|b"):
        gates.train_many([expression], out=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_cancel_ends_the_workers():
    cancel = threading.Event()
    outcomes = train_each(["xor", *["multiplier:10"] * 8], cancel=cancel)
    assert next(outcomes).result.exact
    workers = [child for child in psutil.Process().children() if "Loky" in str(child.cmdline())]
    cancel.set()
    with pytest.raises(gates.CancelledError):
        list(outcomes)
    assert workers
    assert not any(worker.is_running() for worker in workers)


def test_it_works_from_a_script_with_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import gates\nprint([m.exact for m in gates.train_many(['xor', 'and'])])")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[True, True]\n", "")


@pytest.mark.full
def test_dask_gives_the_same_weights_though_a_worker_is_killed(cli, tmp_path):
    from distributed import Client, LocalCluster

    tables = [f"multiplier:{size}" for size in (3, 4, 5)] * 16
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as dask,
    ):
        workers = set(dask.run(os.getpid).values())
        models = {}
        for outcome in train_each(tables, executor=dask.get_executor(pure=False), seed=5):
            models[outcome.index] = outcome.result
            if len(models) == 4:
                os.kill(min(workers), 9)
        assert min(workers) not in dask.run(os.getpid, on_error="ignore").values()
        report = cli.json("train", *TABLES, "--scheduler", cluster.scheduler_address)
    assert_same_weights([models[index] for index in range(len(tables))], tables, seed=5)
    assert report["exact"]
