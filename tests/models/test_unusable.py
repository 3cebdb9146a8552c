import random

import msgspec
import pytest

from tests.models.exchanges import exchange_of, priced, request, run
from tests.servers.chat import chat_server, completion, error
from witnesslab.models.config import model_config
from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Response
from witnesslab.models.runner import RunOptions, run_exchange
from witnesslab.models.unusable import UnusableReplies, unless_of_type


class Reply(msgspec.Struct):
    answer: str


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(completion("{", "length"), "--max-tokens"), ("Certainly!", "no JSON object")],
)
def test_a_run_of_unusable_replies_stops_until_the_user_says_to_go_on(tmp_path, reply, cause):
    def again(**options):
        options = RunOptions(concurrency=1, **options)
        return run_exchange(exchange, config, options, problem_of=unless_of_type(Reply))

    exchange = exchange_of(tmp_path, 120)
    with chat_server(lambda call: reply) as server:
        config = model_config("openai/mock", base_url=server.url)
        first, second = again(), again()
        assert len(server.calls) == 16
        assert again(keep_going=True).complete
    assert cause in first.stopped
    assert "--keep-going" in second.stopped
    assert len(server.calls) == 120


@pytest.mark.parametrize(("share", "least", "most"), [(0.3, 0, 2), (0.75, 200, 200)])
def test_bad_luck_stops_few_runs_and_a_real_majority_stops_all(share, least, most):
    def stops():
        counted = UnusableReplies(None)
        for _ in range(200):
            counted.add(Response("r", "truncated" if rng.random() < share else "delivered"))
            if counted.reason_to_stop():
                return True
        return False

    rng = random.Random(0)
    assert least <= sum(stops() for _ in range(200)) <= most


def test_an_evaluation_of_a_model_that_only_chats_exits_3_with_the_cause(cli, tmp_path):
    with chat_server(lambda call: "Certainly!") as server:
        model = ("--model", "openai/mock", "--base-url", server.url, "--concurrency", 2)
        command = ("eval", *model, "--modules", "bounded", "--families", 8, "--output", tmp_path)
        stopped, paid_for = cli(*command), len(server.calls)
        assert cli(*command, "--keep-going").status == 0
    assert (stopped.status, "malformed" in stopped.err) == (3, True)
    assert paid_for <= 18 < len(server.calls)


@pytest.mark.parametrize(
    ("prompt", "seen", "status"),
    [
        ("The crate is in bin K7. " * 2000, 4096, "failed"),
        ("箱は倉庫にあります。" * 3000, 4096, "failed"),
        ("The crate is in bin K7. " * 2000, 14_000, "delivered"),
        ("Rule:" + " " * 90_000 + "-" * 90_000, 3000, "delivered"),
        ("The crate is in bin K7. " * 2000, 0, "delivered"),
    ],
    ids=["cut", "cut Japanese", "whole", "padding", "no count"],
)
def test_an_answer_to_a_prompt_that_the_server_cut_is_no_reply(tmp_path, prompt, seen, status):
    exchange, usage = Exchange(tmp_path), {"prompt_tokens": seen, "completion_tokens": 20}
    exchange.add_round([request(0, prompt)])
    with chat_server(lambda call: completion("ok", usage=usage)) as server:
        summary = run_exchange(exchange, priced(server.url))
    assert (exchange.responses()["r0"].status, len(server.calls)) == (status, 1)
    assert summary.cost == pytest.approx(0.02)
    assert ("larger context" in (summary.last_error or "")) == (status == "failed")


@pytest.mark.parametrize(
    ("words", "context", "kept", "status"),
    [
        (4200, 4096, 4096, "failed"),
        (2200, 2048, 2047, "failed"),
        (4096, 8192, 8192, "delivered"),
        (4096, 4100, None, "delivered"),
    ],
    ids=["cut by 2%", "cut to one less", "whole by chance", "a server that refuses"],
)
def test_a_slight_cut_is_told_from_a_prompt_that_just_has_that_length(
    tmp_path, words, context, kept, status
):
    def script(call):
        sent = len(call.prompt.split())
        if sent > context and kept is None:
            return error(400, "This model's maximum context length is 4100 tokens.")
        seen = sent if sent <= context else kept
        return completion("ok", usage={"prompt_tokens": seen, "completion_tokens": 20})

    exchange = Exchange(tmp_path)
    exchange.add_round([request(0, "bin " * words)])
    with chat_server(script) as server:
        summary = run_exchange(exchange, priced(server.url), RunOptions(max_cost=50))
    assert (exchange.responses()["r0"].status, len(server.calls)) == (status, 2)
    assert summary.lost_calls == 1  # the longer prompt may be billed too


def test_refusals_are_results_and_stop_no_run(tmp_path):
    with chat_server(lambda call: completion(None, refusal="No.")) as server:
        assert run(exchange_of(tmp_path, 40), server.url, concurrency=1).refused == 40


def test_a_model_that_starts_well_and_then_only_chats_is_stopped_too():
    counted = UnusableReplies(unless_of_type(Reply))
    for text in ['{"answer": "yes"}'] * 300 + ["Certainly!"] * 500:
        counted.add(Response("r", "delivered", text))
    assert "malformed" in counted.reason_to_stop()
