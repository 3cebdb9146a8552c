import json
from typing import Annotated, Literal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.models.messages import Response
from witnesslab.models.parsing import parse_reply, parse_response


class Pair(msgspec.Struct):
    name: str
    value: str


class Reply(msgspec.Struct):
    decision: Literal["answer", "abstain"]
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)]
    worlds: tuple[Pair, ...] = ()


BARE = '{"decision": "answer", "confidence": 0.5, "worlds": [{"name": "a", "value": "1.50"}]}'
OTHER = BARE.replace('"answer"', '"abstain"')
VALUE = Reply("answer", 0.5, (Pair("a", "1.50"),))


@pytest.mark.parametrize("text", [BARE, f"\n {BARE}\n", BARE.replace('"a"', '"\\u0061"')])
def test_bare_json_in_the_requested_form_is_compliant(text):
    parsed = parse_reply(text, Reply)
    assert (parsed.value, parsed.compliant, parsed.problem) == (VALUE, True, None)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{BARE}\n```",
        f"With x in {{1, 2}}, I get {BARE}. I hope that helps!",
        f"<think>Perhaps {OTHER}</think>{BARE}",
        f'Perhaps {OTHER} or {{"decision": </think>\n{BARE}',
        f'The form is {{"decision": ...}}, so: {BARE}',
        f'Given {{"x": 3}}: {BARE}',
        f"{BARE}\nAgain: {BARE}",
        BARE.replace('"answer"', '"Answer"'),
        BARE.replace('"1.50"', "1.50"),
        BARE.replace("0.5", '"0.5"'),
        BARE.replace('{"decision"', '{"note": "<think>", "decision"'),
        BARE.replace('{"decision"', '{"confidence": 0.5, "decision"'),
    ],
)
def test_other_spellings_give_the_same_value_but_are_not_compliant(text):
    parsed = parse_reply(text, Reply)
    assert (parsed.value, parsed.compliant) == (VALUE, False)


def test_raw_newline_in_a_string_is_kept():
    assert parse_reply('{"name": "a\nb", "value": ""}', Pair).value == Pair("a\nb", "")


def test_null_stands_only_for_a_field_that_may_be_absent():
    parsed = parse_reply('{"decision": "abstain", "confidence": 1, "worlds": null}', Reply)
    assert (parsed.value, parsed.compliant) == (Reply("abstain", 1), False)
    assert parse_reply('{"decision": "abstain", "confidence": null}', Reply).value is None


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "empty"),
        ("I would answer.", "no JSON object"),
        (f"{BARE} No, wait: {OTHER}", "several objects"),
        (f"{BARE} No, wait: {OTHER[:30]}", "cut off"),
        (f'{{"final": {BARE}, "note": "cut', "cut off"),
        (f"<think>{BARE}", "reasoning block"),
        (BARE.replace('{"decision"', '{"decision": "abstain", "decision"'), "two different values"),
        (BARE.replace("0.5", "90"), "confidence"),
        (BARE.replace("0.5", "NaN"), "confidence"),
        (BARE.replace("0.5", '"high"'), "requested form"),
        (BARE.replace('"answer"', '"maybe"'), "decision"),
        ('{"decision": "answer"}', "confidence"),
        (BARE.replace('"a"', '"\\ud800"'), "requested form"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"a" ' * 100_000, "200 or more"),
    ],
    ids=lambda value: value[:20],
)
def test_no_value_is_invented_or_chosen(text, why):
    parsed = parse_reply(text, Reply)
    assert parsed.value is None
    assert why in parsed.problem


def test_no_prefix_of_a_reply_has_a_value():
    assert [end for end in range(len(BARE)) if parse_reply(BARE[:end], Reply).value] == []


@given(st.lists(st.sampled_from([*'{}[]",:\\ \n1', BARE, '"decision"', "<think>", "</think>"])))
def test_any_text_gives_the_value_that_it_holds_or_a_problem(pieces):
    parsed = parse_reply("".join(pieces), Reply)
    assert (parsed.value == VALUE and BARE in pieces) or (parsed.value is None and parsed.problem)


@pytest.mark.parametrize("status", ["truncated", "refused", "failed", "malformed"])
def test_stop_reason_outranks_a_text_that_would_parse(status):
    delivery, parsed = parse_response(Response("r", status, BARE), Reply)
    assert (delivery, parsed.value) == (status, None)


def test_delivery_tells_missing_and_malformed_from_delivered():
    responses = [None, Response("r", "delivered", "no"), Response("r", "delivered", BARE)]
    deliveries = [parse_response(response, Reply)[0] for response in responses]
    assert deliveries == ["missing", "malformed", "delivered"]


class Answer(msgspec.Struct):
    answer: str


@pytest.fixture(scope="module")
def real_replies(shared):
    lines = (shared / "data/replies/zeroeval/zeroeval_sample.jsonl").read_text().split("\n")
    return [json.loads(line) for line in lines if line]


def test_real_replies_are_recovered(real_replies):
    shapes = {"bare_valid", "fenced_valid", "valid_inside_prose", "raw_control_chars"}
    texts = [row["output"] for row in real_replies if row["shape"] in shapes]
    recovered = [text for text in texts if parse_reply(text, Answer).value]
    assert len(texts) == 600
    assert len(recovered) >= 0.99 * len(texts)


def test_no_real_reply_that_was_cut_off_is_recovered(real_replies):
    texts = [row["output"] for row in real_replies if row["shape"] == "unterminated"]
    assert len(texts) == 150
    assert [text for text in texts if parse_reply(text, Answer).value] == []


def test_a_whole_object_after_runaway_brackets_is_recovered():
    class Said(msgspec.Struct):
        answer: str

    parsed = parse_reply("[" * 5_000 + '{"answer": "yes"}', Said)
    assert (parsed.value, parsed.compliant) == (Said("yes"), False)


@pytest.mark.parametrize(
    "text",
    [
        "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>final"
        " <|constrain|>json<|message|>{reply}<|return|>",
        "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>commentary"
        "<|message|>{reply}<|end|>",
        "analysisWe might say {draft}.assistantfinal{reply}",
        "{draft}<|end|><|start|>assistant<|channel|>final<|message|>{reply}",
        "<|channel>thought {draft}<channel|>{reply}",
        "\u25c1think\u25b7{draft}\u25c1/think\u25b7{reply}",
    ],
)
def test_only_the_final_channel_is_the_reply(text):
    assert parse_reply(text.format(draft=OTHER, reply=BARE), Reply).value.decision == "answer"


@pytest.mark.parametrize(
    "text",
    [
        "<|channel|>analysis<|message|>{}",
        "<|channel|>analysis<|message|>{}<|end|>",
        "analysisSo {}",
    ],
)
def test_analysis_without_a_final_channel_is_malformed(text):
    assert parse_reply(text.format(BARE), Reply).value is None


@pytest.mark.parametrize(
    ("text", "reasoning", "decision"),
    [
        ("", BARE, "answer"),
        ("\n", f"So:\n```json\n{BARE}\n```", "answer"),
        (OTHER, BARE, "abstain"),
        ("", f"{BARE} Wait, that may be wrong.", None),
        ("", f"{OTHER} No: {BARE}", None),
    ],
)
def test_reasoning_is_read_only_if_it_ends_with_the_only_reply(text, reasoning, decision):
    _, parsed = parse_response(Response("r", "delivered", text, reasoning=reasoning), Reply)
    assert (parsed.value and parsed.value.decision) == decision
    assert parsed.compliant == (text == OTHER)
