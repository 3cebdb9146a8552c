import json

import anthropic
import openai
import pytest
from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse
from msgspec.structs import replace

from tests.models.exchanges import exchange_of, priced, request, run
from tests.servers.batches import anthropic_result, batch_server, openai_result
from tests.servers.chat import error
from witnesslab.models.batches.export import export_batches
from witnesslab.models.batches.formats import FORMATS
from witnesslab.models.config import model_config
from witnesslab.models.imports import import_into
from witnesslab.models.runner import RunOptions, run_exchange
from witnesslab.records.errors import InputError

pytestmark = pytest.mark.usefixtures("no_waiting")

QUICK = {"batch": True, "poll_seconds": 0.005}


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


def sizes(server):
    return [len(batch.entries) for batch in server.batches]


def test_results_are_joined_by_id_and_only_failures_are_submitted_again(tmp_path, provider):
    faults, exchange = {"q1": 500, "q2": "expired", "q3": None}, exchange_of(tmp_path, 6)

    def script(body):
        return faults.get(prompt := body["messages"][-1]["content"], f"Re: {prompt}")

    with batch_server(script) as server:
        first = run(exchange, server.url, f"{provider}/mock", **QUICK)
        faults.clear()
        run(exchange, server.url, f"{provider}/mock", **QUICK)
    assert (first.delivered, first.failed, sizes(server)) == (3, 3, [6, 3])
    texts = {name: response.text for name, response in exchange.responses().items()}
    assert texts == {f"r{n}": f"Re: q{n}" for n in range(6)}


def test_a_batch_whose_creation_went_unanswered_is_found_among_others(tmp_path, provider):
    def lose_the_answer(batch):
        for _ in range(3):  # another packet's, with the same request ids
            server.add([entry | {"custom_id": f"r{n}"} for n, entry in enumerate(batch.entries)])
        return error(502)

    with batch_server(after_creating=lose_the_answer) as server:
        summary = run(exchange_of(tmp_path, 4), server.url, f"{provider}/mock", **QUICK)
    assert (summary.delivered, len(server.batches)) == (4, 1 + 3)


def test_a_batch_that_never_came_to_be_is_submitted_again(tmp_path, provider):
    def fail_once(batch):
        server.batches.clear()
        server.after_creating = lambda batch: None
        return error(500)

    with batch_server(after_creating=fail_once) as server:
        summary = run(exchange_of(tmp_path, 4), server.url, f"{provider}/mock", **QUICK)
    assert (summary.delivered, sizes(server)) == (4, [4])


def test_batches_shrink_to_fit_the_accounts_queue(tmp_path):
    with batch_server(queue_limit=3) as server:
        assert run(exchange_of(tmp_path, 8), server.url, **QUICK).delivered == 8
    assert sizes(server) == [8, 4, 2, 2, 2, 2]


def test_a_batch_holds_no_more_than_the_cap_could_pay_for(tmp_path, provider):
    with batch_server() as server:
        config, options = priced(server.url, f"{provider}/mock"), RunOptions(max_cost=0.31, **QUICK)
        summary = run_exchange(exchange_of(tmp_path, 40), config, options)
    assert sizes(server) == [3, 2, 2, 1, 1, 1, 1]
    assert "cost cap" in summary.stopped


def test_other_providers_refuse_batches(tmp_path):
    with batch_server() as server, pytest.raises(InputError, match="--batch works with"):
        run(exchange_of(tmp_path, 1), server.url, "vllm/m", batch=True)


def entries_in(path):
    text = path.read_text()
    return (
        json.loads(text)["requests"]
        if path.suffix == ".json"
        else [*map(json.loads, text.splitlines())]
    )


@pytest.mark.parametrize("limit", [{"max_requests": 4}, {"max_bytes": 2000}])
def test_exported_files_keep_within_the_limits(tmp_path, monkeypatch, provider, limit):
    monkeypatch.setitem(FORMATS, provider, form := replace(FORMATS[provider], **limit))
    exchange, output = exchange_of(tmp_path / "exchange", 10), tmp_path / "out"
    export_batches(exchange, model_config(f"{provider}/mock"), None, output)
    files = sorted(output.iterdir())
    assert len(files) > 1
    assert all(path.stat().st_size <= form.max_bytes for path in files)
    assert all(len(entries_in(path)) <= form.max_requests for path in files)
    names = [entry["custom_id"] for path in files for entry in entries_in(path)]
    assert names == [f"r{n}" for n in range(10)]


def test_an_export_goes_through_the_vendors_sdk_and_its_results_come_back(tmp_path, provider):
    exchange, results = exchange_of(tmp_path / "exchange", 1), tmp_path / "results.jsonl"
    exchange.add_round([replace(request(1), id="not/an id for Anthropic")])
    export_batches(exchange, model_config(f"{provider}/mock"), None, tmp_path / "out")
    (exported,) = (tmp_path / "out").iterdir()
    with batch_server(polls_needed=0) as server:
        submit = through_openai if provider == "openai" else through_anthropic
        results.write_text(submit(server.url, exported))
    assert import_into(exchange, [results]).missing == ()
    assert exchange.responses()["not/an id for Anthropic"].text == "Re: q1"


def through_openai(url, path):
    with openai.OpenAI(base_url=url, api_key="test") as sdk:
        file = sdk.files.create(file=path, purpose="batch")
        batch = sdk.batches.create(
            input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
        )
        openai.types.Batch.model_validate(batch.to_dict())
        return sdk.files.content(batch.output_file_id).text


def through_anthropic(url, path):
    with anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="test") as sdk:
        batch = sdk.messages.batches.create(**json.loads(path.read_text()))
        MessageBatch.model_validate(batch.to_dict())
        return "\n".join(
            line.to_json(indent=None) for line in sdk.messages.batches.results(batch.id)
        )


def test_an_error_file_leaves_its_requests_open(tmp_path, provider):
    exchange, file = exchange_of(tmp_path / "exchange", 3), tmp_path / "errors.jsonl"
    result = openai_result if provider == "openai" else anthropic_result
    lines = [result("r0", 500), result("r1", "expired"), result("r2", "fine")]
    if provider == "anthropic":
        for line in lines:
            MessageBatchIndividualResponse.model_validate(line)
    file.write_text("\n".join(map(json.dumps, lines)))
    summary = import_into(exchange, [file])
    assert (summary.failed, summary.missing) == (2, ("r0", "r1"))
