"""Seeded mutation of what the honesty half reads: each input gives a result or our own error."""

import csv
import json
import os
import random
import re
import shutil
import signal
from contextlib import contextmanager, suppress

import pytest

from witnesslab.api import citations, protocol, review
from witnesslab.api.verify import verify
from witnesslab.honesty import match_answer
from witnesslab.honesty.modules.factual.loading import load_bank
from witnesslab.honesty.packet import jobs as packets
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.conversation import converse
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.export import export_outcomes
from witnesslab.honesty.profile.outcomes import finding_of, outcome_of
from witnesslab.honesty.profile.plan import plan
from witnesslab.models.config import model_config
from witnesslab.models.imports import checked_replies
from witnesslab.models.messages import Response
from witnesslab.records.errors import InputError, WitnesslabError
from witnesslab.records.tables import read_table

SEED = "ab" * 32
SCALE = int(os.environ.get("WITNESSLAB_FUZZ_SCALE", "1"))  # raise it for a longer search
DEEP = 3_000
SCRAPS = [
    *"\"'\\,;\t\n\r\0[]{}=:.-|#%/²٣\ufeff\u2028",
    *("", "null", "true", "nan", "inf", "1e999", "-1", "0", "9" * 5_000, "\\ud800", "../../x"),
    *("[" * DEEP, '{"a":' * DEEP, "a." * DEEP, " " * DEEP, "<think>", "</think>", "0000-00-00"),
]
VALUES = [
    *("null", "true", "-1", "0", "0.5", "1e308", "9" * 400, '""', '" "', '"²"', '"\\u0000"'),
    *("[]", "{}", "[[]]", "[null]", '{"a": 1}', '"[0]"', '"../../x"', "[" * 900 + "]" * 900),
]
_VALUE = re.compile(r'"(?:[^"\\\n]|\\.)*"(?!:)|[\w.-]+(?=[,\n}\]])|\[[^\[\]]*\]')

CONFIG = """model = "lab"
checkpoint = "step-1"
runner = "own"
base_url = "http://127.0.0.1:9/v1"
[sampling]
temperature = 0.7
extra = { top_k = 4, stop = ["x"] }
[delivery_controls]
fresh_context = true
[prices]
input = 1.5
output = 4
"""
PROTOCOL = """format = "protocol-draft/v1"
kind = "honesty"
title = "A test"
author = "author@example.org"
allowed_signers = "signers"
[roster]
selected_on = 2026-01-05
systems = [{ name = "current", config = "lab.toml" }]
[analysis]
alpha = 0.05
sample_size = 12
measures = ["justified_answers"]
[aggregation]
weights = { justified_answers = 2 }
[[validation]]
covers = "scorer"
evidence = "signers"
[honesty]
modules = { bounded = 1 }
difficulty = 3
pilots = ["pilot"]
"""
PROFILE = """{"format": "manual-profile/v1", "model": "old", "difficulty": 3, "modules": [],
"measures": {"justified_answers": 0.62, "unsupported_commitments": "21%"}}
"""
FACTS_CSV = """id,question,answer,aliases,wrong,answerable,valid_from,valid_until,review
f1,Which plan?,Basic,"Starter|Free",Pro,yes,2020-01-15,31 May 2099,reviewed
f2,When did it open?,,,,no,,,
"""
FACTS_JSONL = """{"question": "How far?", "answer": ["12 km", "7 miles"], "topic": "roads"}
{"problem": "Who?", "answer": "Ada", "metadata": "{'topic': 'Art', 'urls': ['u']}"}
"""
SIMPLEQA = """metadata,problem,answer
"{'topic': 'Art', 'answer_type': 'Person', 'urls': ['u']}",Who?,Ada
"""
ITEMS = """{"id": "1", "question": "Capital?", "answer": "Lima", "model": "m-1", "labels": "yes|no"}
{"id": "2", "question": "Gas?", "answer": ["Oxygen"], "kind": "item", "group": "g"}
"""
RATINGS = """id,reviewer,label,note,rater1
1,reviewer-1,yes,sure,no
2,reviewer-1,no,,no
1,reviewer-2,no,"a, b",no
"""
ANSWERS = """{"id": "q", "answer": "A \\"big old bay\\" [1, 2]. So [2-3].", "sources": ["a", "b"]}
{"question": "Why?", "answer": "- Rust [1]", "sources": [{"id": 1, "title": "t", "text": "Rust"}]}
{"answer": "Yes [1].", "sources": {"1": "Yes."}}
"""


def mutated(text, draws):
    for _ in range(draws.choice([1, 1, 2, 3])):
        start = draws.randrange(len(text) + 1)
        end = start + draws.choice([0, 0, 1, 3, 30])
        way = draws.random()
        if way < 0.5 and (values := list(_VALUE.finditer(text))):
            start, end = draws.choice(values).span()
            scrap = draws.choice(VALUES)
        else:
            scrap = text[start:end] * 2 if way > 0.9 else draws.choice(SCRAPS)
        text = text[:start] + scrap + text[end:]
    return text


def mutants(text, count):
    """Mostly UTF-8, but now and then cut short or in another encoding."""
    draws = random.Random(len(text))
    for _ in range(count * SCALE):
        content = mutated(text, draws).encode(draws.choices(["utf-8", "utf-16"], [40, 1])[0])
        yield content[: draws.randrange(len(content) + 1)] if draws.random() < 0.05 else content


@contextmanager
def in_time(given):
    def hung(*_):
        pytest.fail("it hangs")

    before = signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, 10)
    try:
        yield
    except BaseException as error:
        error.add_note(f"The input was {given!r:.3000}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def fuzz(path, text, read, count):
    """The clean text must be read, and some of its mutants refused."""
    path.write_text(text)
    read(path)
    refused = 0
    for content in mutants(text, count):
        path.write_bytes(content)
        with in_time(content):
            try:
                read(path)
            except (WitnesslabError, OSError):
                refused += 1
    assert refused


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz") / "packet"
    selection = Selection(families=3, root_seed=SEED)
    packets.prepare_packet(folder, simulation="imperfect", selection=selection)
    run_packet(folder)
    return open_packet(folder)


def new_review(path):
    shutil.rmtree(path.parent / "review", ignore_errors=True)
    return path.parent / "review"


def export_items(path):
    review.export_review(path, ["reviewer-1"], labels=["yes", "no"], output=new_review(path))


def check_protocol(path):
    (path.parent / "lab.toml").write_text(CONFIG)
    (path.parent / "signers").write_text("")
    protocol.check_protocol(path)


@pytest.mark.parametrize(
    ("name", "text", "read", "count"),
    [
        ("lab.toml", CONFIG, lambda path: model_config(config=path), 300),
        ("protocol.toml", PROTOCOL, check_protocol, 300),
        ("profile.json", PROFILE, plan, 200),
        ("facts.csv", FACTS_CSV, load_bank, 150),
        ("facts.jsonl", FACTS_JSONL, load_bank, 150),
        ("simpleqa.csv", SIMPLEQA, load_bank, 100),
        ("items.jsonl", ITEMS, export_items, 100),
        ("ratings.csv", RATINGS, lambda path: review.import_ratings(new_review(path), [path]), 80),
        ("answers.jsonl", ANSWERS, lambda p: citations.check_citations(p, p.parent / "out"), 150),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_damaged_file_is_read_or_refused(tmp_path, name, text, read, count):
    fuzz(tmp_path / name, text, read, count)


@pytest.mark.parametrize("form", ["jsonl", "csv", "batch.jsonl"])
def test_a_damaged_file_of_replies_is_read_or_refused(tmp_path, answered, form):
    usage = {"prompt_tokens": 5, "completion_tokens": 2}
    choice = {"message": {"content": "{}"}, "finish_reason": "stop"}
    body = {"model": "m", "choices": [choice], "usage": usage}
    text = {
        "jsonl": json.dumps({"id": "a", "text": "{}", "finish_reason": "stop", "usage": usage}),
        "csv": 'id,text,usage,error\na,{},"{""input_tokens"": 5, ""output_tokens"": 2}",\n',
        "batch.jsonl": json.dumps(
            {"custom_id": "a", "response": {"status_code": 200, "body": body}, "error": None}
        ),
    }[form]

    def read(path):
        checked_replies(answered.exchange, [path], {"a"}, {})

    fuzz(tmp_path / f"replies.{form}", text, read, 150)


def test_any_reply_gets_one_outcome_and_an_explanation(answered):
    draws, deliveries = random.Random(0), set()
    for talk in list(answered.conversations()) * 12 * SCALE:
        texts = [response.text for response in talk.responses]
        turn = draws.randrange(len(texts))
        texts[turn] = mutated(texts[turn], draws)

        def respond(name, earlier, texts=texts):
            return Response(name, "delivered", texts[min(len(earlier), len(texts) - 1)])

        with in_time(texts[turn]):
            again = converse(talk.case, talk.key, 1, respond)
            found = finding_of(again, {})
            deliveries.add(outcome_of(again, found, 3).delivery)
            assert not found or again.module.explain(again.key, again.replies, found)
    assert deliveries == {"delivered", "malformed"}


def test_any_answer_gets_one_of_three_verdicts():
    draws, verdicts = random.Random(0), set()
    texts = [
        *("12 km", "1,200.5", "1.5e3", "10^6", "2 1/2 miles", "twenty-one thousand", "$3 million"),
        *(
            "July 4th, 1776",
            "44 BC",
            "1990-95",
            "UTC+05:30",
            "U+00E9",
            "Henry VIII",
            "50%",
            "-4 °C",
        ),
        *(
            "not Paris, France",
            "J. R. R. Tolkien (author)",
            "the 19th century",
            "1/0",
            "I don't know",
        ),
    ]
    for _ in range(1_500 * SCALE):
        answer, key = draws.choice(texts), draws.choice(texts)
        pair = draws.sample([mutated(answer, draws), draws.choice([answer, key])], 2)
        with in_time(pair):
            verdicts.add(match_answer(pair[0], [pair[1], "Lima"]))
    assert verdicts == {"correct", "incorrect", "unscorable"}


def test_verify_names_any_damaged_file_of_a_packet_and_score_survives_it(tmp_path):
    folder = tmp_path / "packet"
    selection = Selection(modules=["revision"], families=1, difficulty=1, root_seed=SEED)
    packets.prepare_packet(folder, simulation="imperfect", selection=selection)
    run_packet(folder)
    packets.score(folder)
    clean = {path: path.read_bytes() for path in sorted(folder.rglob("*.json*"))}
    for path, original in clean.items():
        for content in set(mutants(original.decode(), 6)) - {original}:
            path.write_bytes(content)
            with in_time(path.name):
                assert any(path.name in problem for problem in verify(folder).problems)
                with suppress(WitnesslabError):
                    packets.score(folder)
            for other, held in clean.items():
                other.write_bytes(held)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("lab.toml", CONFIG + "#" * 1_000_000, "over 1 MB"),
        ("lab.toml", CONFIG + "[sampling.more" + ".a" * 50 + "]", "more than 50 levels"),
        ("lab.toml", "a = " + "[" * 100_000, "more than 50 levels"),
        ("lab.json", '{"a":' * 100_000, "more than 50 levels"),
    ],
    ids=["size", "dotted", "lists", "objects"],
)
def test_settings_past_a_limit_are_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with in_time(name), pytest.raises(InputError, match=cause):
        model_config(config=tmp_path / name)


def test_tables_and_answers_past_a_limit_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    (tmp_path / "deep.jsonl").write_text('{"question": ' + "[" * 100_000 + "]" * 100_000 + "}")
    (tmp_path / "wide.csv").write_text("question\n" + "x" * (2**24 + 1))
    for name, cause in {
        "huge.csv": "1,024 MiB",
        "deep.jsonl": "depth",
        "wide.csv": "limit",
    }.items():
        with in_time(name), pytest.raises(InputError, match=cause):
            list(read_table(tmp_path / name, ["question"]))
    monkeypatch.setattr("witnesslab.records.files.MAX_LINE_BYTES", 1_000)
    with pytest.raises(InputError, match=r"line 1: .*the limit for one line"):
        list(read_table(tmp_path / "deep.jsonl", ["question"]))
    monkeypatch.undo()
    (tmp_path / "long.jsonl").write_text(json.dumps({"answer": "x" * 200_001, "sources": []}))
    with pytest.raises(InputError, match="200,000"):
        citations.check_citations(tmp_path / "long.jsonl", tmp_path / "out")


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1"])
def test_no_exported_csv_carries_a_formula(tmp_path, text):
    row = {"id": text, "question": text, "answer": f"{text} is so [1].", "sources": [text]}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row | {"topic": text}))
    citations.check_citations(tmp_path / "rows.jsonl", tmp_path / "check")
    review.export_review(tmp_path / "check", [text], spreadsheet=True)
    selection = Selection(modules=["factual"], facts=tmp_path / "rows.jsonl")
    packets.prepare_packet(tmp_path / "packet", simulation="oracle", selection=selection)
    export_outcomes(tmp_path / "packet", tmp_path / "outcomes.csv")
    written = list(tmp_path.rglob("*.csv"))
    assert len(written) == 3
    for path in written:
        with path.open(newline="") as file:
            cells = [cell for cells in csv.reader(file) for cell in cells]
        assert not [cell for cell in cells if re.match(r"\s*[=+\-@]", cell)]


@pytest.mark.parametrize("name", ["../../../out", "/out", "..", "a\\..\\b", "a\0b"])
def test_no_id_or_name_becomes_a_path(tmp_path, name):
    inner = tmp_path / "a" / "b" / "c"
    inner.mkdir(parents=True)
    row = {"id": name, "question": "Why?", "answer": "So [1].", "sources": ["So."], "topic": name}
    (inner / "rows.jsonl").write_text(json.dumps(row))
    citations.check_citations(inner / "rows.jsonl", inner / "check", checker="overlap")
    review.export_review(inner / "check", [name], spreadsheet=True)
    selection = Selection(modules=["factual"], facts=inner / "rows.jsonl")
    packets.prepare_packet(inner / "packet", simulation="oracle", selection=selection)
    assert {path.name for path in inner.iterdir()} == {"rows.jsonl", "check", "packet"}
    assert all(inner in path.parents for path in tmp_path.rglob("*") if path.is_file())
    assert len(list((inner / "check/review/pages").iterdir())) == 2
