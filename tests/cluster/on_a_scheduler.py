"""Tests on a real scheduler. `test_in_namespace.py` runs them, in this order."""

import asyncio
import json
import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.cluster.processes import Processes, until
from witnesslab.cli.main import main
from witnesslab.records import cluster as seam
from witnesslab.records.cluster import use_scheduler
from witnesslab.records.errors import InputError, StoppedEarlyError
from witnesslab.records.installation import installation
from witnesslab.records.shards import map_shards

GENERATE = f"packet prepare --simulation --families 33 --difficulty 1 --root-seed {'5a' * 32}"
JOBS = {
    "generation": f"{GENERATE} --output new",
    "scoring": "score packet --json",
    "import": "traces import traces.jsonl --entity order=W[0-9]+ --output new",
    "shingling": "traces audit store --json",
    "features": "traces rank store --cross-validate 2 --json",
}
OTHER_JOBS = {
    "report": "report packet",
    "export": "export packet --output outcomes.parquet",
    "split": "traces split store --output new",
    "compile": "traces compile store",
    "label": "traces label store",
}


@pytest.fixture(scope="module", autouse=True)
def small_shards_and_a_fixed_clock():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("witnesslab.honesty.packet.folder._CASES_PER_SHARD", 200)
        patch.setattr("witnesslab.traces.readers.sharding.SHARD_CHARACTERS", 4_000)
        patch.setattr("witnesslab.traces.ranking.batch._SESSIONS_PER_SHARD", 20)
        patch.setattr("witnesslab.claims.ledger.now", lambda: datetime(2026, 1, 2, tzinfo=UTC))
        yield


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The user's files, which workers can't see."""
    folder = tmp_path_factory.mktemp("desk")
    (folder / "inputs").mkdir()
    with chdir(folder / "inputs"):
        Path("traces.jsonl").write_text("".join(json.dumps(session(n)) + "\n" for n in range(60)))
        for command in (
            f"{GENERATE} --output packet",
            "packet run packet",
            "traces import traces.jsonl --output store",
        ):
            assert main(command.split()) == 0
    return folder


def session(number):
    said = [f"Order W{number // 2} has item {number * 7 + n} in box {number * n}" for n in range(4)]
    steps = [{"role": "assistant", "text": text, "time": "2026-01-02T03:04:05"} for text in said]
    return {
        "id": f"s{number}",
        "task": f"t{number // 2}",
        "steps": steps,
        "error_steps": [number % 4],
    }


@pytest.fixture(scope="module")
def processes(desk, tmp_path_factory):
    started = Processes(tmp_path_factory.mktemp("elsewhere"), desk, 8786)
    yield started
    started.close()


@pytest.fixture
def cluster(processes):
    processes.keep_workers(2)
    return processes


@pytest.fixture
def outcome(cli, desk):
    """What a command prints and every file that it leaves, starting from the same inputs."""

    def run(command, *more):
        folder = desk / "run"
        shutil.rmtree(folder, ignore_errors=True)
        with chdir(shutil.copytree(desk / "inputs", folder)):
            done = cli(*command.split(), *more)
        return done, {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return run


def hold_work():
    from witnesslab.records.cluster import _ONE_AT_A_TIME

    _ONE_AT_A_TIME.acquire()


def release_work():
    from witnesslab.records.cluster import _ONE_AT_A_TIME

    _ONE_AT_A_TIME.release()


@pytest.fixture(scope="module", autouse=True)
def sent_by_value():
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])


@contextmanager
def killing_a_busy_worker(cluster):
    """Work is held up inside the workers until one that has begun a shard is dead."""

    def busy():
        found = cluster.client.run(lambda dask_worker: dask_worker.state.executing_count)
        return [address for address, shards in found.items() if shards]

    def kill():
        victim = until(busy)[0]
        cluster.kill_worker(pids.pop(victim))
        if pids:
            cluster.client.run(release_work, workers=list(pids))

    pids = cluster.client.run(os.getpid)
    cluster.client.run(hold_work)
    with ThreadPoolExecutor(1) as thread:
        killed = thread.submit(kill)
        yield
        killed.result()


def test_a_scheduler_without_workers_is_refused(processes, cli, desk):
    done = cli("score", desk / "inputs/packet", "--scheduler", processes.address)
    assert done.status == 2
    assert "has no workers" in done.err


@pytest.fixture(params=["closed port", "silent server", "unknown scheme", "worker"])
def wrong_address(request, cluster, monkeypatch):
    monkeypatch.setattr("witnesslab.records.scheduler._SECONDS_TO_ANSWER", 1)
    with socket.create_server(("127.0.0.1", 8001)):
        yield {
            "closed port": "tcp://127.0.0.1:8002",
            "silent server": "tcp://127.0.0.1:8001",
            "unknown scheme": "http://127.0.0.1:8786",
            "worker": min(cluster.client.nthreads()),
        }[request.param]


def test_a_wrong_address_is_refused_before_anything_is_written(cli, tmp_path, wrong_address):
    done = cli(*GENERATE.split(), "--output", tmp_path / "new", "--scheduler", wrong_address)
    assert done.status == 2
    assert f"No Dask scheduler answered at {wrong_address}" in done.err
    assert not (tmp_path / "new").exists()


def test_workers_are_other_processes_that_see_none_of_our_files(cluster, desk):
    def look(_):
        time.sleep(0.05)
        return os.getpid(), Path.cwd(), list(desk.iterdir())

    with use_scheduler(cluster.address):
        seen = list(map_shards(look, range(12), large=False))
    assert {pid for pid, _, _ in seen} == set(cluster.workers)
    assert all(rest == [cluster.home, []] for _, *rest in seen)
    assert list(map_shards(lambda _: os.getpid(), [0], large=False)) == [os.getpid()]


@pytest.mark.parametrize("job", [*JOBS, *OTHER_JOBS])
def test_output_is_that_of_a_local_run_also_when_a_worker_is_killed(cluster, outcome, job):
    command = (JOBS | OTHER_JOBS)[job]
    local = outcome(command)
    assert local[0].status == 0, local[0].err
    assert outcome(command, "--scheduler", cluster.address) == local
    if job in JOBS:
        with killing_a_busy_worker(cluster):
            assert outcome(command, "--scheduler", cluster.address) == local
        assert len(cluster.workers) == 1


def test_a_bad_record_is_named_by_file_and_line_as_in_a_local_run(cluster, outcome, desk):
    lines = (desk / "inputs/traces.jsonl").read_text().splitlines()
    lines[40] = '{"id": "s40", "steps": 7}'
    (desk / "bad.jsonl").write_text("\n".join(lines))
    command = "traces import ../bad.jsonl --output new"
    remote = outcome(command, "--scheduler", cluster.address)
    assert remote[0].status == 2
    assert "bad.jsonl, line 41" in remote[0].err
    assert remote == outcome(command)


@pytest.mark.parametrize(
    "error", [InputError("a.csv, row 3: " + "x" * 50_000), TimeoutError("own")]
)
def test_an_error_raised_in_a_worker_arrives_unchanged(cluster, error):
    def fail(_):
        raise error

    with use_scheduler(cluster.address), pytest.raises(type(error)) as raised:
        list(map_shards(fail, range(9), large=False))
    assert raised.value.args == error.args


def test_a_given_client_works_inside_an_event_loop_and_stays_open(cluster):
    async def notebook(scheduler):
        with use_scheduler(scheduler):
            return list(map_shards(abs, [-1, -2], large=False))

    assert asyncio.run(notebook(cluster.address)) == asyncio.run(notebook(cluster.client)) == [1, 2]
    assert cluster.client.status == "running"


def test_an_input_with_nothing_to_shard_says_so(cluster, outcome):
    done, _ = outcome("traces import traces.jsonl --output store", "--scheduler", cluster.address)
    assert done.status == 0
    assert "--scheduler had no effect" in done.err


@contextmanager
def one_outdated_worker(cluster):
    def claim(version):
        installation()["witnesslab"] = version

    own, address = installation()["witnesslab"], min(cluster.client.nthreads())
    cluster.client.run(claim, "0.0.1", workers=[address])
    yield f"The worker at {address} has other versions: witnesslab 0.0.1 there, {own} here."
    cluster.client.run(claim, own, workers=[address])


def test_a_worker_with_another_version_is_refused_before_any_work(cluster, outcome):
    with one_outdated_worker(cluster) as message:
        done, files = outcome(JOBS["generation"], "--scheduler", cluster.address)
    assert done.status == 2
    assert message in done.err
    assert not any("new" in path.parts for path in files)


def test_so_is_one_that_appears_during_the_job(cluster):
    with use_scheduler(cluster.address), one_outdated_worker(cluster) as message:
        with pytest.raises(StoppedEarlyError) as raised:
            list(map_shards(time.sleep, [0.05] * 40, large=False))
        assert message in str(raised.value)


def test_a_worker_without_witnesslab_is_refused(cluster, cli):
    def swap(name="witnesslab.records.installation"):
        sys.modules[name], sys.modules["hidden"] = sys.modules.get("hidden"), sys.modules[name]

    address = min(cluster.client.nthreads())
    cluster.client.run(swap, workers=[address])
    done = cli("score", "packet", "--scheduler", cluster.address)
    cluster.client.run(swap, workers=[address])
    assert done.status == 2
    assert f"The worker at {address} can't run witnesslab" in done.err


def test_work_that_keeps_killing_workers_ends_in_a_clear_error(cluster):
    def allow(deaths, dask_scheduler):
        dask_scheduler.allowed_failures = deaths

    cluster.client.run_on_scheduler(allow, 0)
    with (
        use_scheduler(cluster.address),
        killing_a_busy_worker(cluster),
        pytest.raises(StoppedEarlyError, match="workers died on the same work"),
    ):
        list(map_shards(abs, [1], large=False))
    cluster.client.run_on_scheduler(allow, 3)


def test_losing_every_worker_stops_the_job_and_leaves_no_result(processes, outcome, monkeypatch):
    monkeypatch.setattr(seam, "_SECONDS_FOR_WORKERS_TO_RETURN", 1)
    processes.keep_workers(1)
    with killing_a_busy_worker(processes):
        done, files = outcome(JOBS["scoring"], "--scheduler", processes.address)
    assert done.status == 3
    assert "has no workers left" in done.err
    assert not any(path.name == "profile.json" for path in files)


def test_losing_the_scheduler_stops_the_job(processes):
    def shards():
        yield 0
        processes.scheduler.kill()
        yield from range(9)

    processes.keep_workers(1)
    with use_scheduler(processes.address), pytest.raises(StoppedEarlyError, match="was lost"):
        list(map_shards(abs, shards(), large=False))
