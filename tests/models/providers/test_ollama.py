import pytest

from tests.models.exchanges import SCHEMA, exchange_of, run
from tests.servers.chat import chat_server
from witnesslab.models.config import Sampling
from witnesslab.models.messages import Usage
from witnesslab.records.errors import InputError

REPLY = {
    "model": "smol",
    "message": {"role": "assistant", "content": "{", "thinking": "Hm."},
    "done": True,
    "done_reason": "length",
    "prompt_eval_count": 10,
    "eval_count": 3,
}


def test_settings_reach_ollama_and_it_may_not_cut_the_prompt(tmp_path):
    exchange = exchange_of(tmp_path, 1)
    sampling = Sampling(max_tokens=3, temperature=0, extra={"options": {"num_ctx": 8192}})
    with chat_server(lambda call: REPLY) as server:
        run(exchange, server.url, "ollama/smol", sampling)
    (call,), response = server.calls, exchange.responses()["r0"]
    assert (call.request.path, call.body["format"]) == ("/api/chat", SCHEMA)
    assert call.body["options"] == {"num_predict": 3, "temperature": 0, "num_ctx": 8192}
    assert [call.body[name] for name in ("truncate", "shift", "stream")] == [False] * 3
    assert (response.status, response.text, response.usage) == ("truncated", "{", Usage(10, 3))


def test_a_schema_that_the_cloud_would_ignore_is_refused(tmp_path):
    with chat_server() as server, pytest.raises(InputError, match="structured_output = false"):
        run(exchange_of(tmp_path, 1), server.url, "ollama/gpt-oss:120b-cloud")
