import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import numba
import numpy as np
import pytest
from distributed import Client, LocalCluster
from made_logs import events, made_log
from sklearn.base import clone

import playprint
from playprint import parallel
from playprint.errors import collect_warnings, warn
from playprint.jit import kernel
from playprint.parallel import Workers


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        # By default a cluster drops a killed worker whose restart takes 15 s, as under load it can.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_results_keep_their_order_and_warnings_reach_the_caller():
    def task(offset, number):
        warn(f"parity {number % 2}")
        return offset + number

    seen = []
    with collect_warnings() as notes:
        pool = Workers(3, report=lambda *step: seen.append(step))
        assert list(pool.map(task, 100, range(20), "Adding")) == list(range(100, 120))
    assert notes == ["parity 0", "parity 1"]
    assert seen == [("Adding", done, 20) for done in range(21)]


def test_a_cluster_gives_the_local_results(client, cli, tmp_path):
    log, unknown = made_log(60), made_log(60, seed=1, prefix="new")
    remote = clone(playprint.PlayerClassifier(scheduler=client)).fit(log)
    assert (
        remote.explain(unknown).to_dict()
        == playprint.PlayerClassifier().fit(log).explain(unknown).to_dict()
    )
    assert playprint.similar(log, scheduler=client).to_dict() == playprint.similar(log).to_dict()

    events(60).write_csv(tmp_path / "log.csv")
    before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    address = client.scheduler.address
    cli(
        "actions",
        "distances",
        tmp_path / "log.csv",
        "-o",
        tmp_path / "d.npy",
        "--scheduler",
        address,
    )
    np.testing.assert_array_equal(np.load(tmp_path / "d.npy"), playprint.player_distances(log))
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > before


def test_killing_the_workers_midway_changes_nothing(client):
    log, victims = made_log(200), list(client.run(os.getpid).values())

    def kill(stage, done, total):
        while done == 3 and victims:
            os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    found = playprint.player_distances(log, scheduler=client, progress=kill)
    assert not victims
    np.testing.assert_array_equal(found, playprint.player_distances(log))


def test_a_cluster_that_loses_its_last_worker_is_an_error_and_no_hang(monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.1)
    monkeypatch.setattr(parallel, "_WORKER_SECONDS", 0.1)
    with (
        LocalCluster(n_workers=0, processes=False, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
        pytest.raises(playprint.InputError, match="has no workers"),
    ):
        list(Workers(client=client).map(max, 1, [2]))


def test_a_last_worker_that_dies_with_a_finished_result_is_an_error_and_no_hang(monkeypatch):
    class Fatal:
        def __init__(self, *_):
            pass

        def __reduce__(self):  # as the result is fetched
            os._exit(1)

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        line = ["-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        worker = subprocess.Popen([sys.executable, *line, "--host", "127.0.0.1", "--no-dashboard"])
        try:
            client.wait_for_workers(1, timeout=120)
            monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.1)
            monkeypatch.setattr(parallel, "_WORKER_SECONDS", 0.1)
            with pytest.raises(playprint.InputError, match="has no workers"):
                list(Workers(client=client).map(Fatal, 1, [2]))
        finally:
            worker.kill()
            worker.wait()


def test_an_adaptive_cluster_gets_the_tasks_that_start_its_workers():
    log = made_log()
    with (
        LocalCluster(n_workers=0, processes=False, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        found = playprint.player_distances(log, scheduler=client)
        with pytest.raises(ZeroDivisionError):
            list(Workers(client=client).map(divmod, 1, [0]))
    np.testing.assert_array_equal(found, playprint.player_distances(log))


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(playprint.InputError, match=f"No Dask scheduler answers at {address}"):
            playprint.player_distances([["a"]], scheduler=address)


def everything(log):
    scores = playprint.evaluate(log, method=["auto", "haar-dtw"], cv=2).to_dict()
    return scores, playprint.cluster(log, n_clusters=3).to_dict()


def test_calls_work_from_several_threads():
    log = made_log()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(everything, [log] * 3)) == [everything(log)] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_calls_work_after_a_fork():
    log = made_log()
    expected = everything(log)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(everything, [log]).get(120) == expected


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_kernel_that_would_run_for_hours(tmp_path):
    events(2, length=1_000_000).write_csv(tmp_path / "log.csv")
    code = """
import os, signal, threading
from playprint.cli import main
from playprint.distances.measure import Measure
warp = Measure._warp
def interrupted(*arguments):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    return warp(*arguments)
Measure._warp = interrupted
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    arguments = [
        "actions",
        "distances",
        "log.csv",
        "-o",
        "d.npy",
        "--method",
        "dtw",
        "--mode",
        "joint",
    ]
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, timeout=60
    )
    assert done.returncode == 130
    assert b"Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_kernels_run_where_no_cache_folder_is_writable(monkeypatch):
    def double(number):
        return 2 * number

    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    assert kernel(double)(21) == 42


@pytest.mark.parametrize("threads", [1, 2])
def test_reading_ahead_keeps_order_warnings_and_errors(threads):
    def items(count):
        yield from range(count)
        warn("at the end")
        if count == 7:
            raise playprint.InputError("cut")

    with collect_warnings() as notes, parallel.read_ahead(items(100), threads) as ahead:
        assert list(ahead) == list(range(100))
    assert notes == ["at the end"]
    with (
        pytest.raises(playprint.InputError, match="cut"),
        parallel.read_ahead(items(7), threads) as ahead,
    ):
        list(ahead)
    endless = iter(range(10**9))
    with parallel.read_ahead(endless, threads) as ahead:
        assert next(ahead) == 0
    assert next(endless) <= 32


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_work_begun_meanwhile_gives_its_value_warnings_and_error_when_asked(n_jobs):
    def work(pool):
        warn("late")
        return sum(pool.map(pow, 2, range(4)))

    with collect_warnings(silent=True) as notes, Workers(n_jobs).meanwhile(work) as value:
        warn("early")
        assert value() == 15
    assert notes == ["early", "late"]
    with Workers(n_jobs).meanwhile(lambda _: 1 / 0) as value, pytest.raises(ZeroDivisionError):
        value()
