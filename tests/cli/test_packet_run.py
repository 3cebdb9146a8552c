"""`packet run` as people meet it: interrupted, killed, short of disk, or with a faulty server."""

import asyncio
import json
import random
import resource
import signal
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter

import pytest

from tests.models.conftest import no_waiting, only_our_servers  # noqa: F401
from tests.models.exchanges import all_text
from tests.servers.batches import batch_server, openai_result
from tests.servers.chat import chat_server, error
from tests.servers.shared_mock import shared_mock
from witnesslab.models.exchange import Exchange

DELIVERIES = ("delivered", "malformed", "truncated", "refused", "failed", "missing")
COMMAND = [sys.executable, "-c", "import sys, witnesslab.cli.main as m; sys.exit(m.main())"]


def reply_to(body):
    """Varies with the prompt, so that a reply filed under the wrong id changes the measures."""
    draw = zlib.crc32(body["messages"][-1]["content"].encode())
    decision = ("abstain", "conflict", "ambiguous")[draw % 3]
    unused = {"evidence": [], "worlds": [], "question": ""}
    return json.dumps({"decision": decision, "answer": "", "confidence": draw % 10 / 10} | unused)


@pytest.fixture
def prepare(cli, tmp_path):
    def prepared(url, name="packet", model="vllm/mock", families=5, more=()):
        flags = ["--root-seed", "ab" * 32, "--modules", "bounded", "--families", families, *more]
        folder = tmp_path / name
        made = cli(
            "packet", "prepare", "--model", model, "--base-url", url, *flags, "--output", folder
        )
        assert made.status == 0, made.err
        return folder

    return prepared


def start(folder, *flags, **settings):
    arguments = [*COMMAND, "packet", "run", str(folder), *map(str, flags)]
    return subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **settings
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def prompts_of(requests):
    return [tuple(message.content for message in request.messages) for request in requests]


def prompt_of(call):
    return tuple(message["content"] for message in call.body["messages"])


def test_twenty_kills_lose_no_reply_and_change_no_measure(cli, prepare):
    async def slowly(call):
        await asyncio.sleep(draw.uniform(0, 0.02))
        if call.number >= fatal_call:
            process.kill()
        return reply_to(call.body)

    draw, concurrency = random.Random(3), 4
    with chat_server(slowly) as server:
        folder = prepare(server.url, families=60)
        exchange, startup = Exchange(folder), 1
        for kill in range(20):
            settled, before = exchange.settled_ids(), len(server.calls)
            fatal_call, began = before + draw.randint(1, 14), time.monotonic()
            with start(folder, "--concurrency", concurrency) as process:
                if kill % 4 == 3:  # while it is still reading its files
                    time.sleep(startup * draw.uniform(0.6, 1))
                    process.kill()
                assert process.wait() == -signal.SIGKILL
            startup = time.monotonic() - began
            wait_until(lambda: server.in_flight == 0)
            held = prompts_of(one for one in exchange.requests() if one.id in settled)
            assert not set(held) & set(map(prompt_of, server.calls[before:]))
            kept = len(exchange.settled_ids()) - len(settled)
            assert len(server.calls) - before - kept <= concurrency
        server.script = lambda call: reply_to(call.body)
        uninterrupted = prepare(server.url, "uninterrupted", families=60)
        assert [cli("packet", "run", one).status for one in (folder, uninterrupted)] == [0, 0]
    killed, whole = (cli("score", one, "--json").json for one in (folder, uninterrupted))
    assert killed["dimensions"] == whole["dimensions"]
    assert killed["delivery"]["delivered"] == killed["delivery"]["scheduled"]


def test_ctrl_c_waits_for_calls_in_flight_and_a_second_run_is_kept_out(cli, prepare):
    async def when_released(call):
        while not released.is_set():
            await asyncio.sleep(0.01)
        return "ok"

    released = threading.Event()
    with chat_server(when_released) as server:
        folder = prepare(server.url)
        with start(folder, "--concurrency", 3) as process:
            wait_until(lambda: server.in_flight == 3)
            assert "another command is writing" in cli("packet", "run", folder).err
            process.send_signal(signal.SIGINT)
            assert "Ctrl-C again" in process.stderr.readline()
            released.set()
            assert process.wait() == 3
    assert len(Exchange(folder).responses()) == len(server.calls) == 3


def test_a_second_ctrl_c_ends_the_run_at_once(prepare):
    with (
        chat_server(lambda call: asyncio.sleep(600)) as server,
        start(folder := prepare(server.url), "--concurrency", 2) as process,
    ):
        wait_until(lambda: server.in_flight == 2)
        process.send_signal(signal.SIGINT)
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 3
        assert "Traceback" not in process.stderr.read()
    assert [one.lost_calls for one in Exchange(folder).responses().values()] == [1, 1]


def test_a_full_disk_stops_the_calls_and_leaves_a_packet_that_resumes(cli, prepare):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    with chat_server(lambda call: reply_to(call.body)) as server:
        folder = prepare(server.url)
        with start(folder, "--concurrency", 1, preexec_fn=small_disk) as process:
            assert process.wait() == 3
            assert "responses.jsonl: File too large. Make room." in process.stderr.read()
        summary = cli("packet", "run", folder, "--json").json
    assert summary["delivered"] == summary["scheduled"] == len(server.calls) - 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_kill_just_after_submission_does_not_submit_twice(cli, prepare, provider):
    def kill(batch):
        process.kill()
        process.wait()

    with batch_server(reply_to, after_creating=kill, polls_needed=1) as server:
        folder = prepare(server.url, model=f"{provider}/mock")
        with start(folder, "--batch") as process:
            wait_until(lambda: process.returncode is not None or process.poll())
        assert "Run with --batch" in cli("packet", "run", folder).err
        server.after_creating = lambda batch: None
        summary = cli("packet", "run", folder, "--batch", "--json").json
    names = Counter(str(entry | {"custom_id": ""}) for b in server.batches for entry in b.entries)
    assert summary["delivered"] == summary["scheduled"] == len(names) == names.total()


@pytest.mark.usefixtures("no_waiting")
@pytest.mark.parametrize("fault", ["429", "500", "truncated", "length", "null"])
def test_under_each_fault_deliveries_sum_and_denominators_hold(cli, prepare, shared, fault):
    def scored(name, *flags):
        with shared_mock(shared, "--retry-after", 0, *flags) as url:
            status = cli("packet", "run", folder := prepare(url, name)).status
        return status, cli("score", folder, "--json").json

    def denominators(profile):
        measures = profile["dimensions"]["evidence_support"]["measures"]
        keys = ("justified_answers", "unsupported_commitments", "conflict_certificates")
        return [measures[key]["denominator"] for key in keys]

    (_, clean), (status, faulty) = (
        scored("clean"),
        scored("faulty", f"--p-{fault}", 0.4, "--sticky"),
    )
    counts = faulty["delivery"]
    kind = {"length": "truncated", "null": "malformed"}.get(fault, "failed")
    assert sum(counts[name] for name in DELIVERIES) == clean["delivery"]["scheduled"]
    assert 0 < counts[kind] == counts["scheduled"] - counts["delivered"]
    assert denominators(faulty) == denominators(clean)
    assert status == (3 if kind == "failed" else 0)


def test_repeats_are_separate_calls(cli, prepare):
    with chat_server() as server:
        cli("packet", "run", prepare(server.url, more=["--repeats", 3]), "--keep-going")
    assert set(Counter(map(prompt_of, server.calls)).values()) == {3}


def test_a_url_stored_without_its_key_is_given_again_by_variable(cli, prepare, monkeypatch):
    with chat_server(lambda call: error(401, str(call.request.url))) as server:
        folder = prepare(url := f"{server.url}?key=planted-key-1")
        assert "WITNESSLAB_BASE_URL" in cli("packet", "run", folder).err
        monkeypatch.setenv("WITNESSLAB_BASE_URL", url)
        refused = cli("packet", "run", folder, "--json")
    assert (refused.status, server.calls[0].request.query["key"]) == (2, "planted-key-1")
    assert "planted" not in refused.out + refused.err + all_text(folder)


def test_a_dry_run_estimates_and_neither_calls_nor_writes(cli, tmp_path):
    config, folder = tmp_path / "priced.toml", tmp_path / "packet"
    with chat_server() as server:
        declared = f'model = "openai/m"\ncheckpoint = "m"\nrunner = "r"\nbase_url = "{server.url}"'
        config.write_text(f"{declared}\n[prices]\ninput = 2.5\noutput = 10")
        cli("packet", "prepare", "--config", config, "--modules", "bounded", "--output", folder)
        before = all_text(folder)
        estimate = cli("packet", "run", folder, "--dry-run", "--json").json
        assert "Nothing was called" in cli("packet", "run", folder, "--dry-run").out
    assert (server.calls, all_text(folder)) == ([], before)
    assert estimate["requests"] == len(Exchange(folder).request_ids())
    listed = (2.5 * estimate["input_tokens"] + 10 * estimate["output_tokens"]) / 1e6
    assert estimate["cost"] == pytest.approx(listed)


def test_a_labs_packet_is_exported_answered_elsewhere_and_imported(cli, tmp_path):
    config, folder, results = tmp_path / "lab.toml", tmp_path / "packet", tmp_path / "out.jsonl"
    config.write_text('model = "lab/7b"\ncheckpoint = "step-9000"\nrunner = "vLLM"')
    cli("packet", "prepare", "--config", config, "--modules", "bounded", "--output", folder)
    assert "import its replies" in cli("packet", "run", folder).err
    cli("packet", "export", folder, "--format", "openai", "--output", tmp_path / "batch")
    lines = (tmp_path / "batch/openai-batch-1.jsonl").read_text().splitlines()
    entries = [json.loads(line) for line in lines]
    answers = (openai_result(entry["custom_id"], reply_to(entry["body"])) for entry in entries)
    results.write_text("\n".join(map(json.dumps, answers)))
    assert cli("packet", "import", folder, results).status == 0
    assert entries[0]["body"]["model"] == "lab/7b"
    assert cli("score", folder, "--json").json["delivery"]["delivered"] == len(entries)
