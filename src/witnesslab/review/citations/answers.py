"""Answers with their numbered sources, from a table as a retrieval system writes it."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.review.citations.claims import TextClaim, split_claims
from witnesslab.review.item_files import hidden_cells, text_digest

MOST_ANSWER_CHARACTERS = 200_000

_SOURCE_COLUMNS = {str(number): f"source {number}" for number in range(51)}
_COLUMNS = [
    Column("answer", ("response", "output", "answer string", "answers")),
    Column("id", required=False),
    Column("question", ("query", "user input", "prompt"), required=False),
    Column(
        "sources",
        ("contexts", "retrieved contexts", "documents", "docs", "passages", "references"),
        required=False,
    ),
    *(Column(name, required=False) for name in _SOURCE_COLUMNS.values()),
]
_TEXT_FIELDS = ("text", "content", "page_content", "passage", "snippet")
_NUMBERED = re.compile(r"(?m)^\[(\d{1,3})\]:?")
_PYTHON_TEXT = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
_ADDRESS = re.compile(r"\A\s*https?://\S+[ \t]*(?:\r?\n|\Z)")


class CitedAnswer(msgspec.Struct, frozen=True):
    id: str
    group: str  # answers to one question form one cluster
    claims: list[TextClaim]
    sources: dict[str, str]  # number -> text, which is empty if only an address was given
    question: str
    hidden: dict[str, str]


def read_answers(path: Path, count_from: int | None = None) -> list[CitedAnswer]:
    """`count_from` is the number of the first source in a list; by default 1."""
    answers: dict[str, CitedAnswer] = {}
    for index, row in enumerate(read_table(path, _COLUMNS), 1):
        name = row.key("id") if row.has("id") else str(index)
        question = row.text("question").strip()
        for suffix, text, sources, hidden in _answers_in(row, count_from):
            if len(text) > MOST_ANSWER_CHARACTERS:
                raise row.error(f"the answer is over {MOST_ANSWER_CHARACTERS:,} characters.")
            claims = split_claims(text, 0 if "0" in sources else 1)
            if (
                count_from is None
                and "0" not in sources
                and any("0" in c.references for c in claims)
            ):
                raise row.error(
                    "cites [0]. Say where sources are counted from: --count-from 0 or 1."
                )
            group = text_digest([question]) if question else name
            answer = CitedAnswer(name + suffix, group, claims, sources, question, hidden)
            if answers.setdefault(answer.id, answer) is not answer:
                raise row.invalid(
                    "id", "which an earlier row has too. Give each answer its own id."
                )
    if not answers:
        raise InputError.at(path, None, "has no rows under its header.")
    return list(answers.values())


def source_text(entry: str) -> str:
    """A source without the `[n]` and the address that may head it."""
    return _ADDRESS.sub("", _NUMBERED.sub("", entry.strip(), count=1)).replace("\r\n", "\n").strip()


class ExpertClaim(msgspec.Struct):
    claim_string: str
    evidence: list[str]
    support: str | None = None


class ExpertAnswer(msgspec.Struct):
    answer_string: str
    attribution: list[str]
    claims: list[ExpertClaim]


def expert_answers(row: Row, column: str) -> dict[str, ExpertAnswer]:
    """A line of ExpertQA holds the answers of several systems, by name."""
    try:
        return msgspec.convert(row.raw(column), dict[str, ExpertAnswer])
    except msgspec.ValidationError as error:
        raise row.invalid(
            column, f"which is neither text nor ExpertQA's answers: {error}."
        ) from None


def _answers_in(
    row: Row, count_from: int | None
) -> Iterator[tuple[str, str, dict[str, str], dict[str, str]]]:
    if not isinstance(row.raw("answer"), dict):
        yield "", row.text("answer"), _sources(row, count_from), hidden_cells(row)
        return
    for system, answer in expert_answers(row, "answer").items():
        passages: dict[str, dict[str, None]] = {}
        for entry in [*answer.attribution, *(e for claim in answer.claims for e in claim.evidence)]:
            if number := _NUMBERED.match(entry):
                passages.setdefault(number[1], {})[source_text(entry)] = None
        sources = {number: "\n\n".join(filter(None, texts)) for number, texts in passages.items()}
        yield f"/{system}", answer.answer_string, sources, {"system": system}


def _sources(row: Row, count_from: int | None) -> dict[str, str]:
    if not row.has_column("sources"):
        present = {n: name for n, name in _SOURCE_COLUMNS.items() if row.has_column(name)}
        if not present:
            raise row.error('has no "sources" column, nor "source 1", "source 2" and so on.')
        return {n: source_text(row.text(name)) for n, name in present.items() if row.has(name)}
    entries = _entries(row)
    if isinstance(entries, dict):
        numbers, entries = (
            [_own_number(f"[{key.strip('[] ')}]") for key in entries],
            entries.values(),
        )
        if None in numbers:
            raise row.invalid("sources", "whose keys must be the numbers that the answer cites.")
    else:
        numbers = list(map(_own_number, entries))
        if None in numbers:
            first = 1 if count_from is None else count_from
            numbers = [str(first + index) for index in range(len(entries))]
    if len(set(numbers)) < len(numbers):
        raise row.invalid("sources", "in which two sources have the same number.")
    return {str(n): _entry_text(row, entry) for n, entry in zip(numbers, entries, strict=True)}


def _entries(row: Row) -> Any:
    cell = row.raw("sources")
    if isinstance(cell, list | dict):
        return cell
    text = row.text("sources").strip()
    if _NUMBERED.match(text):
        return re.split(r"\n(?=\[\d{1,3}\])", text)
    try:
        return msgspec.json.decode(text or "[]", type=list[Any] | dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return _python_list(row, text)


def _python_list(row: Row, text: str) -> Any:
    """A list as pandas writes it into a CSV file. An array's entries have no commas between."""
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        separated = _PYTHON_TEXT.sub(lambda found: found[1] + "," * bool(found[2]), text)
        entries = ast.literal_eval(separated)
        if isinstance(entries, dict):
            return {str(number): entry for number, entry in entries.items()}
        if isinstance(entries, list):
            return entries
    raise row.invalid("sources", "but it must be a list, or lines that start [1], [2].")


def _own_number(entry: object) -> str | None:
    """A long id is a database key, not the number that an answer cites."""
    text = f"[{entry.get('id')}]" if isinstance(entry, dict) else str(entry)
    return str(int(found[1])) if (found := _NUMBERED.match(text)) else None


def _entry_text(row: Row, entry: object) -> str:
    if isinstance(entry, str):
        return source_text(entry)
    if isinstance(entry, dict):
        text = next(
            (entry[name] for name in _TEXT_FIELDS if name in entry), "" if "url" in entry else None
        )
        if isinstance(text, str):
            return f"{entry.get('title') or ''}\n{text}".strip() if text.strip() else ""
    raise row.invalid("sources", 'but each source must be text, or an object with "text" or "url".')
