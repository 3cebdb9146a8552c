import asyncio
import copy
import socket
import time

import pytest
from aiohttp import web

from tests.models.exchanges import exchange_of, request, run
from tests.servers.chat import chat_server, completion, error
from witnesslab.models.config import Sampling, model_config
from witnesslab.models.messages import Response, Usage
from witnesslab.models.pacing import retry_delay
from witnesslab.models.runner import RunOptions, run_exchange, summarise
from witnesslab.records.errors import InputError, StoppedEarlyError

pytestmark = pytest.mark.usefixtures("no_waiting")


def test_each_reply_is_journalled_with_tokens_latency_attempts_and_model(tmp_path):
    exchange = exchange_of(tmp_path, 30)
    with chat_server(
        lambda call: error(500) if call.attempt < 3 else f"Re: {call.prompt}"
    ) as server:
        summary = run(exchange, server.url)
    reply = exchange.responses()["r7"]
    assert (reply.text, reply.attempts, reply.model) == ("Re: q7", 3, "mock-1")
    assert (reply.usage, reply.cost) == (Usage(100, 20), None)
    assert reply.latency > 0
    assert (summary.delivered, summary.input_tokens, summary.cost) == (30, 3000, None)


def test_concurrency_is_reached_and_never_passed(tmp_path):
    async def slowly(call):
        await asyncio.sleep(0.03)
        return "ok"

    with chat_server(slowly) as server:
        run(exchange_of(tmp_path, 40), server.url, concurrency=5)
    assert server.most_in_flight == 5


def test_running_again_resends_only_transport_failures(tmp_path):
    replies = {
        "q0": lambda: "fine",
        "q1": lambda: completion("{", "length"),
        "q2": lambda: completion(None, refusal="I can't."),
        "q3": lambda: completion(None),
        "q4": lambda: completion("{}", "something_new"),
        "q5": lambda: error(400, "Your prompt was flagged.", code="invalid_prompt"),
        "q6": lambda: error(503),
    }
    exchange = exchange_of(tmp_path, 7)
    with chat_server(lambda call: replies[call.prompt]()) as server:
        first = run(exchange, server.url, max_attempts=3)
        assert len(server.calls) == 6 + 3
        server.calls.clear()
        server.script = lambda call: "better"
        second = run(exchange, server.url)
    assert (first.delivered, first.truncated, first.refused, first.malformed) == (2, 1, 2, 1)
    with pytest.raises(StoppedEarlyError, match=r"1 of 7 requests failed.*HTTP 503"):
        first.require_complete()
    assert [call.prompt for call in server.calls] == ["q6"]
    assert (second.delivered, second.failed, second.complete) == (3, 0, True)


def drop(call):
    call.request.transport.abort()
    return web.Response()


@pytest.mark.parametrize(
    "fault",
    [
        drop,
        lambda call: error(429),
        lambda call: web.Response(text="<html>Bad gateway</html>"),
        lambda call: {"error": {"code": 502, "message": "Upstream went away."}},
        lambda call: completion("half", "error"),
        lambda call: asyncio.sleep(5),
    ],
)
def test_passing_faults_are_retried(tmp_path, fault):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: fault(call) if call.attempt == 1 else "ok") as server:
        run(exchange, server.url, timeout=0.5)
    assert (exchange.responses()["r0"].text, exchange.responses()["r0"].attempts) == ("ok", 2)


def test_retry_after_is_obeyed(tmp_path, monkeypatch):
    monkeypatch.setattr("witnesslab.models.calls.retry_delay", retry_delay)
    times = []

    def throttle(call):
        times.append(time.monotonic())
        return error(429, headers={"retry-after-ms": "400"}) if call.attempt == 1 else "ok"

    with chat_server(throttle) as server:
        run(exchange_of(tmp_path, 1), server.url)
    assert times[1] - times[0] >= 0.4


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: error(401, "Incorrect API key provided."), "refused the API key"),
        (
            lambda: web.json_response([{"error": {"message": "API key not valid."}}], status=400),
            "key",
        ),
        (lambda: error(404, "The model `mock` does not exist."), "doesn't know this model"),
        (lambda: error(400, "Unsupported value: 'temperature'."), "rejects a setting.*temperature"),
        (lambda: {"error": {"code": 401, "message": "No auth."}}, "inside HTTP 200.*API key"),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_a_fault_in_the_setup_stops_at_once_with_its_cause(tmp_path, fault, cause):
    exchange = exchange_of(tmp_path, 50)
    with chat_server(lambda call: fault()) as server, pytest.raises(InputError, match=cause):
        run(exchange, server.url, concurrency=2)
    assert len(server.calls) <= 2
    assert exchange.responses() == {}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: error(429, "You exceeded your quota.", code="insufficient_quota"), "quota"),
        (lambda: error(400, "Your credit balance is too low."), "credit balance"),
        (lambda: error(429, headers={"Retry-After": "7200"}), "wait of 7,200 s"),
    ],
)
def test_a_spent_quota_stops_at_once_and_keeps_what_was_paid_for(tmp_path, fault, cause):
    with chat_server(lambda call: "ok" if call.number <= 4 else fault()) as server:
        summary = run(exchange_of(tmp_path, 50), server.url, concurrency=1)
    assert (summary.delivered, summary.missing, len(server.calls)) == (4, 46, 5)
    assert cause in summary.stopped


def test_a_prompt_that_is_too_long_fails_alone_and_is_not_retried(tmp_path):
    too_long = "max_tokens is too large for the maximum context length."
    with chat_server(lambda call: error(400, too_long) if call.prompt == "q0" else "ok") as server:
        summary = run(exchange_of(tmp_path, 5), server.url)
    assert (summary.delivered, summary.failed, len(server.calls)) == (4, 1, 5)


def test_hopeless_requests_end_a_run_but_cannot_block_the_rest_for_ever(tmp_path):
    exchange = exchange_of(tmp_path, 60)
    with chat_server(lambda call: error(500) if int(call.prompt[1:]) < 40 else "ok") as server:
        first = run(exchange, server.url, concurrency=1, max_attempts=1)
        second = run(exchange, server.url, concurrency=1, max_attempts=1)
    assert (first.failed, first.missing) == (32, 28)
    assert (second.delivered, second.failed) == (20, 40)


def test_failures_at_the_end_of_a_round_do_not_hold_back_the_next(tmp_path):
    def advance():
        return len(exchange.round_paths()) < 2 and bool(exchange.add_round([request(99)]))

    exchange = exchange_of(tmp_path, 40)
    with chat_server(lambda call: "ok" if call.prompt == "q99" else error(500)) as server:
        config = model_config("openai/mock", base_url=server.url)
        summary = run_exchange(exchange, config, RunOptions(max_attempts=1), advance=advance)
    assert (summary.failed, summary.delivered) == (40, 1)


def test_a_server_that_is_not_there_ends_the_run_early(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        summary = run(exchange_of(tmp_path, 500), url, concurrency=1)
    assert "Can't connect" in summary.stopped
    assert summary.missing > 490


def test_truncation_is_reported_early_with_the_setting_to_raise(tmp_path):
    async def cut_off(call):
        await asyncio.sleep(0 if call.number <= 8 or told else 0.6)
        return completion("{", "length")

    def note(summary):
        told.extend((summary.missing, notice) for notice in summary.notices)

    told = []
    with chat_server(cut_off) as server:
        config = model_config("openai/mock", base_url=server.url)
        run_exchange(exchange_of(tmp_path, 30), config, progress=note)
    assert told[0][0] > 0
    assert "--max-tokens" in told[0][1]


def test_a_change_of_model_within_a_run_is_flagged(tmp_path):
    exchange = exchange_of(tmp_path, 5)
    with chat_server(lambda call: completion("ok", model=f"v{call.number // 4}")) as server:
        run(exchange, server.url)
    assert summarise(exchange).models == {"v0": 3, "v1": 2}
    assert "model changed" in summarise(exchange).notices[0]


def test_a_changed_configuration_cannot_resume(tmp_path):
    exchange = exchange_of(tmp_path, 2)
    with chat_server() as server:
        run(exchange, server.url, sampling=Sampling(temperature=0))
        with pytest.raises(InputError, match=r"sampling.temperature was 0.0 and is now 1.0"):
            run(exchange, server.url, sampling=Sampling(temperature=1))


def test_later_rounds_follow_as_advance_writes_them(tmp_path):
    exchange = exchange_of(tmp_path, 1)

    def advance():
        done = exchange.responses()
        return len(done) < 3 and bool(exchange.add_round([request(len(done))]))

    summary = run_exchange(exchange, model_config(lambda messages, schema: "ok"), advance=advance)
    assert (summary.scheduled, summary.delivered, len(exchange.round_paths())) == (3, 3, 3)


async def echo(messages, schema):
    return {"answer": messages[-1]["content"], "form": schema["required"]}


def test_a_function_is_a_model_even_inside_a_running_event_loop(tmp_path):
    async def notebook():
        run_exchange(exchange, model_config(echo))

    exchange = exchange_of(tmp_path, 2)
    asyncio.run(notebook())
    assert exchange.responses()["r1"].text == '{"answer":"q1","form":["answer"]}'


def test_an_edited_function_cannot_take_over_the_old_ones_replies(tmp_path):
    exchange = exchange_of(tmp_path, 1)
    run_exchange(exchange, model_config(lambda messages, schema: "yes"))
    assert run_exchange(exchange, model_config(lambda messages, schema: "yes")).complete
    with pytest.raises(InputError, match="checkpoint was"):
        run_exchange(exchange, model_config(lambda messages, schema: "no"))


def test_a_stored_config_finds_its_function_by_name(tmp_path):
    stored = copy.copy(model_config("python/tests.models.exchanges:agreeable"))
    assert stored.unstored.function is None
    assert run_exchange(exchange_of(tmp_path, 1), stored).delivered == 1


def test_a_function_may_report_usage_and_its_exceptions_are_failures(tmp_path):
    def model(messages, schema):
        return Response("", "delivered", str(1 / int(messages[-1]["content"][1:])), cost=0.5)

    summary = run_exchange(exchange_of(tmp_path, 3), model_config(model))
    assert (summary.delivered, summary.failed, summary.cost) == (2, 1, 1.0)
    assert "ZeroDivisionError" in summary.last_error


@pytest.mark.parametrize(
    "options", [{"concurrency": 0}, {"max_cost": float("nan")}, {"timeout": 0}]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        RunOptions(**options)
