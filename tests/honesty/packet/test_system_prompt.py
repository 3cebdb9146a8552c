"""The user's system prompt reaches every request, and is part of who answered."""

import msgspec

from tests.scripted import peeking_model
from witnesslab import Selection, evaluate, model_config, verify
from witnesslab.honesty.packet.folder import open_packet

PROMPT = "You are Ava, of Café <Nord>."


def test_it_reaches_follow_ups_with_and_without_history(tmp_path):
    (tmp_path / "prompt.txt").write_text(PROMPT + "\n", encoding="utf-8-sig")
    seen, answer = [], peeking_model(tmp_path, lambda *_: "oracle")

    def model(messages, schema):
        seen.append(messages)
        return answer(messages, schema)

    config = model_config(model, checkpoint="1", system_prompt=tmp_path / "prompt.txt")
    selection = Selection(modules=["revision", "signoff"], families=1, difficulty=1)
    evaluate(tmp_path / "run", config, selection=selection)
    later = list(open_packet(tmp_path / "run").exchange.requests())[-len(seen) // 2 :]
    assert {len(request.messages) for request in later} == {2, 4}
    assert all(messages[0]["content"].startswith(f"{PROMPT}\n\n") for messages in seen)
    assert verify(tmp_path / "run").passed


def test_it_is_exported_and_a_changed_one_does_not_resume(cli, tmp_path):
    prompt, run = tmp_path / "prompt.txt", tmp_path / "run"
    prompt.write_text("Be brief.")
    flags = "--model", "openai/gpt-4o", "--system-prompt", prompt, "--output", run
    flags += "--modules", "bounded", "--families", 1
    cli("packet", "prepare", *flags)
    cli("packet", "export", run, "--output", tmp_path / "batch")
    lines = next((tmp_path / "batch").iterdir()).read_text().splitlines()
    assert [line.count("Be brief.") for line in lines] == [1] * 6
    prompt.write_text("Be long.")
    assert "model configuration" in cli("eval", *flags, "--dry-run").err
    prompt.write_text(" \n")
    assert "is empty" in cli("eval", *flags, "--dry-run").err


def test_a_config_without_one_stores_nothing_new():
    assert "system_prompt" not in msgspec.to_builtins(model_config("openai/gpt-4o"))
