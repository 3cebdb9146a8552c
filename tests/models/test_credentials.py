import logging
import traceback

import pytest
from aiohttp import web

from tests.models.exchanges import all_text, exchange_of, run
from tests.servers.chat import chat_server, completion, error
from witnesslab.models.config import model_config
from witnesslab.models.providers import provider_of
from witnesslab.records.errors import InputError

pytestmark = pytest.mark.usefixtures("no_waiting")

KEY = "Zq7planted3kW"
PLACES = {
    "environment": lambda url: url,
    "password": lambda url: url.replace("://", f"://me:{KEY}@"),
    "query": lambda url: f"{url}?key={KEY}",
    "path": lambda url: url.replace("/v1", f"/{KEY}/v1"),
}


def broken(call):
    call.request.transport.write(f"HTTP/1.1 {KEY}\r\n\r\n".encode())
    call.request.transport.abort()
    return web.Response()


ECHOES = {
    "refusal": lambda call: error(401, f"{KEY} is wrong for {call.request.url}"),
    "at the cut": lambda call: error(500, "x" * 582 + KEY),
    "reply": lambda call: completion(KEY, KEY, model=KEY),
    "wrong type": lambda call: {"choices": KEY},
    "broken HTTP": broken,
}


@pytest.mark.parametrize("echo", ECHOES)
@pytest.mark.parametrize("place", PLACES)
def test_a_key_reaches_the_server_and_nowhere_else(tmp_path, monkeypatch, caplog, place, echo):
    caplog.set_level(logging.DEBUG, "asyncio")
    if place in {"environment", "path"}:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chat_server(ECHOES[echo]) as server:
        try:
            shown = repr(run(exchange_of(tmp_path, 1), PLACES[place](server.url), max_attempts=1))
        except InputError as stop:
            shown = "".join(traceback.format_exception(stop))
    sent = server.calls[0].request
    assert KEY in f"{sent.url} {sent.headers}" or "Basic" in sent.headers["Authorization"]
    assert KEY[:6] not in shown + caplog.text + all_text(tmp_path)


def test_a_placeholder_key_does_not_alter_replies(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "placeholder")
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: "a placeholder") as server:
        run(exchange, server.url)
    assert exchange.responses()["r0"].text == "a placeholder"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "openrouter"])
def test_a_hosted_model_without_a_key_names_the_variable(provider):
    config = model_config(f"{provider}/m")
    with pytest.raises(InputError, match=f"Set {provider.upper()}_API_KEY"):
        provider_of(config).connect(config, 1)  # This only checks; it calls nothing.
