import json
from typing import get_args

import openai
import pytest
from openai.types.responses import Response
from openai.types.responses.response import IncompleteDetails
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from openai.types.shared import ResponsesModel

from tests.models.exchanges import SCHEMA, exchange_of, run
from tests.models.providers.test_wire import SYSTEM, USER, require_fit, response_to, seen
from tests.servers.chat import chat_server, error
from tests.servers.streams import response, response_events, streamed
from witnesslab.models.batches.export import export_batches
from witnesslab.models.config import Sampling, model_config
from witnesslab.models.imports import import_into
from witnesslab.models.messages import Usage
from witnesslab.models.providers.compatible import OPENAI
from witnesslab.records.errors import InputError

MODEL = "openai-responses/m"


def test_the_request_equals_the_one_that_the_sdk_sends(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    sampling = Sampling(reasoning_effort="high", extra={"text": {"verbosity": "low"}})
    form = {"type": "json_schema", "name": "reply", "strict": True, "schema": SCHEMA}
    with (
        chat_server(lambda call: streamed(call, response_events("a"))) as server,
        openai.OpenAI(base_url=server.url) as sdk,
    ):
        run(exchange_of(tmp_path, 1), server.url, "openai/gpt-5.5-pro", sampling)
        *_, last = sdk.responses.create(
            model="gpt-5.5-pro",
            input=[SYSTEM, USER],
            text={"format": form, "verbosity": "low"},
            reasoning={"effort": "high"},
            max_output_tokens=64_000,
            store=False,
            stream=True,
        )
    ours, theirs = (seen(call, "Authorization") for call in server.calls)
    assert (ours, last.response.output_text) == (theirs, "a")
    require_fit(server.calls[0].body, ResponseCreateParamsStreaming)


def test_the_models_that_the_sdk_lists_only_for_responses_go_there():
    def path(name, effort=None):
        config = model_config(f"openai/{name}", sampling=Sampling(reasoning_effort=effort))
        return OPENAI.wire_for(config).path

    only_there = get_args(get_args(ResponsesModel)[-1])
    assert {path(name) for name in only_there} == {"/responses"} == {path("gpt-6.2-sol", "max")}
    assert {path(name) for name in ("gpt-6.2-sol", "gpt-4o", "lab-pro")} == {"/chat/completions"}


STOPS = {
    "max_output_tokens": "truncated",
    "reasoning_deadline_exceeded": "truncated",
    "content_filter": "refused",
}


@pytest.mark.parametrize(
    "reason", get_args(get_args(IncompleteDetails.__annotations__["reason"])[0])
)
def test_no_incomplete_response_is_an_answer(tmp_path, reason):
    reply = response("a", status="incomplete", incomplete_details={"reason": reason})
    Response.model_validate(reply)
    assert response_to(reply, tmp_path, MODEL).status == STOPS.get(reason, "malformed")


def test_a_refusal_is_refused(tmp_path):
    reply = response("", part={"type": "refusal", "refusal": "No."})
    Response.model_validate(reply)
    refused = response_to(reply, tmp_path, MODEL)
    assert (refused.status, refused.text) == ("refused", "No.")


def test_commentary_is_not_the_answer_and_cached_tokens_are_counted(tmp_path):
    reply = response("a")
    reply["output"].insert(1, response("Let me see.")["output"][1] | {"phase": "commentary"})
    reply["usage"]["input_tokens_details"] = {"cached_tokens": 60, "cache_write_tokens": 30}
    reply["usage"]["output_tokens_details"] = {"reasoning_tokens": 15}
    Response.model_validate(reply)
    kept = response_to(reply, tmp_path, MODEL)
    assert (kept.text, kept.reasoning, kept.usage) == (
        "a",
        "Let me see.",
        Usage(100, 20, 15, 60, 30),
    )


@pytest.mark.usefixtures("no_waiting")
def test_a_failed_response_stays_open(tmp_path):
    reply = response("", status="failed", error={"code": "server_error", "message": "Oops."})
    Response.model_validate(reply)
    assert response_to(reply, tmp_path, MODEL).status == "failed"


def test_a_model_that_needs_responses_says_how_to_name_it(tmp_path):
    refusal = "This model is only supported in v1/responses and not in v1/chat/completions."
    with (
        chat_server(lambda call: error(404, refusal)) as server,
        pytest.raises(InputError, match="openai-responses/NAME"),
    ):
        run(exchange_of(tmp_path, 1), server.url)


@pytest.mark.parametrize("model", [MODEL, "openai/gpt-5.5-pro"])
def test_a_batch_goes_to_responses_and_its_results_are_read(tmp_path, model):
    exchange = exchange_of(tmp_path / "run", 1)
    export_batches(exchange, model_config(model), None, tmp_path / "out")
    entry = json.loads((tmp_path / "out/openai-batch-1.jsonl").read_text())
    assert (entry["url"], "stream" in entry["body"]) == ("/v1/responses", False)
    result = {"custom_id": "r0", "response": {"status_code": 200, "body": response("a")}}
    (tmp_path / "results.jsonl").write_text(json.dumps(result))
    import_into(exchange, [tmp_path / "results.jsonl"])
    assert exchange.responses()["r0"].text == "a"
