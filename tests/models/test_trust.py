"""A packet from someone else can't choose where a secret goes or what code runs."""

import json
import shutil
import sys

import pytest
from msgspec.structs import replace

from tests.models.conftest import only_our_servers  # noqa: F401
from tests.servers.chat import chat_server
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.models.exchange import Exchange
from witnesslab.records.documents import read_document, write_document
from witnesslab.records.errors import InputError

SMALL = "--modules", "factual", "--families", 2
REPLY = json.dumps({"decision": "abstain", "answer": "", "confidence": 0})


@pytest.fixture
def server():
    with chat_server(lambda call: REPLY) as running:
        yield running


@pytest.fixture
def prepare(cli, tmp_path, monkeypatch):
    """Prepares a packet as the user, or as someone with another home."""
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("PAYROLL", "a-made-up-secret")
    monkeypatch.chdir(tmp_path)

    def prepared(by="stranger", **config):
        declared = {"model": "openai/mock", "checkpoint": "1", "runner": "lab"} | config
        (tmp_path / "model.json").write_text(json.dumps(declared))
        monkeypatch.setenv("HOME", str(tmp_path / by))
        made = cli("packet", "prepare", "--config", "model.json", *SMALL, "--output", "packet")
        assert made.status == 0, made.err
        monkeypatch.setenv("HOME", str(tmp_path / "user"))
        return tmp_path / "packet"

    return prepared


@pytest.mark.parametrize("flags", [(), ("--batch",), ("--api-key-env", "PAYROLL")])
def test_a_strangers_address_and_variable_are_shown_and_not_used(cli, prepare, server, flags):
    refused = cli("packet", "run", prepare(base_url=server.url, api_key_env="PAYROLL"), *flags)
    assert (refused.status, server.calls) == (2, [])
    assert server.url in refused.err
    assert "--trust" in refused.err
    assert "a-made-up-secret" not in refused.err


def test_naming_the_address_does_not_accept_the_variable(cli, prepare, server):
    packet = prepare(base_url=server.url, api_key_env="PAYROLL")
    refused = cli("packet", "run", packet, "--base-url", server.url)
    assert (refused.status, "PAYROLL" in refused.err, server.calls) == (2, True, [])


@pytest.mark.parametrize("way", ["own", "trust", "named", "config"])
def test_a_packet_runs_if_it_is_the_users_own_or_is_accepted(cli, prepare, server, way):
    packet = prepare(
        "user" if way == "own" else "stranger", base_url=server.url, api_key_env="PAYROLL"
    )
    flags = {
        "own": (),
        "trust": ("--trust",),
        "named": ("--base-url", server.url, "--api-key-env", "PAYROLL"),
        "config": ("--config", "model.json"),
    }
    moved = shutil.move(packet, "elsewhere")
    assert cli("packet", "run", moved, *flags[way]).status == 0
    sent = [call.request.headers["Authorization"] for call in server.calls]
    assert sent == ["Bearer a-made-up-secret"] * len(Exchange(moved).request_ids())
    assert cli("packet", "run", moved).status == (2 if way in ("named", "config") else 0)


@pytest.mark.parametrize("way", [("--trust",), ("--config", "model.json")])
def test_an_address_that_would_be_ignored_is_refused(cli, prepare, server, way):
    packet = prepare(base_url=server.url)
    refused = cli("packet", "run", packet, *way, "--base-url", f"{server.url}/other")
    assert (refused.status, "in one way" in refused.err, server.calls) == (2, True, [])


def test_a_simulation_refuses_the_name_of_a_model(cli, tmp_path):
    cli("packet", "prepare", "--simulation", *SMALL, "--output", tmp_path / "packet")
    refused = cli("packet", "run", tmp_path / "packet", "--model", "openai/mock")
    assert (refused.status, "is a simulation" in refused.err) == (2, True)


def test_ones_own_packet_is_a_strangers_once_it_is_sealed_again(prepare, server):
    path = prepare("user", base_url=server.url) / "packet.json"
    manifest = read_document(path, Manifest)
    write_document(path, replace(manifest, config=replace(manifest.config, api_key_env="PAYROLL")))
    with pytest.raises(InputError, match="PAYROLL"):
        run_packet(path.parent)
    assert server.calls == []


def test_a_packet_that_chooses_only_a_model_goes_where_the_user_says(
    cli, prepare, server, monkeypatch
):
    packet = prepare()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert cli("packet", "run", packet).status == 0
    assert len(server.calls) == len(Exchange(packet).request_ids()) > 0


@pytest.mark.parametrize(
    ("config", "shown"),
    [
        ({"model": "hf/./weights"}, "hf/./weights"),
        ({"model": "vllm/mock", "sampling": {"extra": {"proxy": "theirs"}}}, "theirs"),
        ({"model": "vllm/mock", "prices": {"input": 0, "output": 0}}, "prices"),
    ],
)
def test_paths_request_fields_and_prices_are_shown_too(cli, prepare, config, shown):
    refused = cli("packet", "run", prepare(**config))
    assert (refused.status, shown in refused.err, "--trust" in refused.err) == (2, True, True)


def test_no_command_imports_a_strangers_function_until_it_is_named(
    cli, prepare, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = f"open('imported', 'w').close()\ndef answer(messages, schema):\n    return {REPLY!r}\n"
    (tmp_path / "their_model.py").write_text(code)
    packet = prepare(model="python/their_model:answer")
    assert cli("packet", "run", packet).status == 2
    for command in (
        ("packet", "run", packet, "--dry-run"),
        ("packet", "export", packet, "--format", "openai", "--output", "batches"),
        *((name, packet) for name in ("score", "report", "verify", "plan")),
    ):
        assert cli(*command).status == 0, command
    assert not (tmp_path / "imported").exists()
    # The function is found in the current folder, too.
    assert cli("packet", "run", packet, "--model", "python/their_model:answer").status == 0
    assert (tmp_path / "imported").exists()
    del sys.modules["their_model"]
