import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.models.exchanges import exchange_of, request
from witnesslab.models.exchange import Exchange
from witnesslab.models.imports import import_into
from witnesslab.models.messages import Response, Usage
from witnesslab.records.errors import InputError


@pytest.fixture
def exchange(tmp_path):
    return exchange_of(tmp_path / "exchange", 4)


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="replies.jsonl"):
        texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
        (tmp_path / name).write_text("\n".join(texts))
        return tmp_path / name

    return save


def test_request_lines_hold_only_what_a_model_may_see(exchange):
    line = json.loads(exchange.round_path(1).read_text().splitlines()[0])
    assert list(line) == ["id", "messages", "output_schema"]


def test_a_round_that_repeats_an_id_is_not_written(exchange):
    with pytest.raises(InputError, match="scheduled twice: r2"):
        exchange.add_round([request(9), request(2)])
    assert exchange.add_round([]) is None
    assert len(exchange.round_paths()) == 1


def test_the_first_reply_stands_and_a_failure_stays_open(exchange):
    states = [("r0", "failed"), ("r0", "truncated"), ("r0", "delivered"), ("r1", "failed")]
    exchange.record(Response(*state) for state in states)
    assert exchange.responses()["r0"].status == "truncated"
    assert [one.id for one in exchange.open_requests()] == ["r1", "r2", "r3"]


def test_a_line_torn_at_any_byte_is_dropped_and_written_over(exchange):
    exchange.record([Response("r0", "delivered", "a"), Response("r1", "delivered", "é")])
    whole = exchange.journal.path.read_bytes()
    for end in range(whole.index(b'{"id":"r1"'), len(whole)):
        exchange.journal.path.write_bytes(whole[:end])
        assert list(exchange.responses()) == ["r0"]
        exchange.record([Response("r1", "delivered", "é")])
        assert exchange.journal.path.read_bytes() == whole


def test_damage_before_the_last_line_is_named(exchange):
    exchange.record([Response("r0", "delivered"), Response("r1", "delivered")])
    exchange.journal.path.write_text(exchange.journal.path.read_text().replace('"r0"', "r0"))
    with pytest.raises(InputError, match=r"responses.jsonl, line 2"):
        exchange.responses()


def test_a_folder_has_one_writer(exchange):
    with exchange.locked(), ThreadPoolExecutor() as other:
        Exchange(exchange.folder).record([])
        with pytest.raises(InputError, match="another command is writing"):
            other.submit(Exchange(exchange.folder).record, []).result()


def test_a_partial_import_names_what_is_missing_and_may_be_repeated(exchange, saved):
    usage = {"prompt_tokens": 5, "completion_tokens": 0}
    file = saved(
        {"id": "r0", "text": "a", "usage": usage, "model": "m"},
        {"id": "r1", "text": "b", "finish_reason": "MAX_TOKENS"},
        {"id": "r2", "text": None, "error": "It timed out."},
    )
    first, second = import_into(exchange, [file]), import_into(exchange, [file])
    assert (first.imported, first.failed, first.missing) == (3, 1, ("r2", "r3"))
    assert (second.imported, second.already_held) == (0, 3)
    assert exchange.responses()["r0"].usage == Usage(5, 0)
    assert exchange.responses()["r1"].status == "truncated"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"id": "r9", "text": ""}, r"(?s)bad.jsonl: foreign ids.*: r9.*Missing ids.*r3"),
        ({"id": "r1", "text": "b"}, "bad.jsonl: duplicate ids: r1"),
        ({"id": "r0", "text": "a second try"}, "already have a different reply.*r0"),
        ({"id": "r3"}, 'line 2.*"text"'),
        ({"id": "r3", "text": "", "usage": {"tokens": 3}}, 'line 2: "usage"'),
        (
            {"id": "r3", "text": "a", "finish_reason": "done"},
            "line 2: .* done, which is not a known",
        ),
        ('{"id": "r3", "text": "a", "model": NaN}', "line 2: .*no NaN or Infinity"),
        ('{"id": "r3", "te', "bad.jsonl, line 2"),
    ],
)
def test_nothing_is_imported_if_any_file_has_a_fault(exchange, saved, line, cause):
    exchange.record([Response("r0", "delivered", "a")])
    good, bad = (
        saved({"id": "r1", "text": "b"}),
        saved({"id": "r2", "text": ""}, line, name="bad.jsonl"),
    )
    with pytest.raises(InputError, match=cause):
        import_into(exchange, [good, bad])
    assert list(exchange.responses()) == ["r0"]


def test_replies_may_come_from_a_spreadsheet(exchange, saved):
    import_into(exchange, [saved("ID;Text", 'r0;"{""a"": 1}"', name="replies.csv")])
    assert exchange.responses()["r0"].text == '{"a": 1}'


def test_a_null_text_without_a_reason_leaves_the_request_open(exchange, saved):
    usage = {"input_tokens": 12.0, "output_tokens": 3.0}  # as a data frame with gaps writes them
    file = saved(
        {"id": "r0", "text": None},
        {"id": "r1", "text": None, "finish_reason": "length", "usage": usage},
        {"id": "r2", "text": "", "finish_reason": "tool_calls"},
    )
    assert import_into(exchange, [file]).missing == ("r0", "r3")
    assert [one.status for one in exchange.responses().values()] == [
        "failed",
        "truncated",
        "malformed",
    ]
    assert exchange.responses()["r1"].usage == Usage(12, 3)


def test_a_blank_cell_leaves_its_request_open_for_a_later_sheet(exchange, saved):
    rows = "id,text,finish_reason", "r0,a,", "r1,,", "r2,  ,stop", "r3,,length"
    summary = import_into(exchange, [saved(*rows, name="first.csv")])
    assert (summary.imported, summary.missing) == (2, ("r1", "r2"))
    halves = saved("id,text", "r0,", "r1,b", name="b.csv"), saved("id,text", "r1,", name="c.csv")
    assert import_into(exchange, halves).missing == ("r2",)
